#include "crl.h"

#include <stdlib.h>
#include <string.h>

#include "x509_names.h"

#define REMOVE_FROM_CRL 8
#define SHORTEST_ENTRY 20 /* bytes: a serial of one, a UTCTime, and three headers */

/* In mbedTLS's library/x509_internal.h, which is not installed. It alone reads RSA-PSS's options.
 */
int mbedtls_x509_get_sig_alg(const mbedtls_x509_buf* oid, const mbedtls_x509_buf* parameters,
                             mbedtls_md_type_t* digest, mbedtls_pk_type_t* scheme, void** options);

static int compare_entries(const void* first, const void* second) {
  const crl_entry *a = first, *b = second;
  if (a->serial.len != b->serial.len) return a->serial.len < b->serial.len ? -1 : 1;
  const int order = memcmp(a->serial.p, b->serial.p, a->serial.len);
  return order != 0 ? order : a->is_released - b->is_released;
}

static bool decode_entry(crl* list, der fields, crl_entry* entry) {
  der extensions = {0}, reason;
  der_time since;
  if (!der_take_integer(&fields, MBEDTLS_ASN1_INTEGER, &entry->serial) ||
      !der_take_time(&fields, &since)) {
    return false;
  }
  der_take(&fields, DER_SEQUENCE, &extensions);
  int reasons = 0;
  for (der_extension extension; der_take_extension(&extensions, &extension);) {
    if (extension.number == EXTENSION_REASON) {
      if (!der_unwrap(extension.value, MBEDTLS_ASN1_ENUMERATED, &reason) || reasons++) return false;
      entry->is_released = reason.len == 1 && reason.p[0] == REMOVE_FROM_CRL;
    }
    if (extension.number == EXTENSION_CERTIFICATE_ISSUER) {
      list->names_other_issuers = true;
    } else if (extension.is_critical) {
      list->has_unknown_critical_extension = true;
    }
  }
  /* Such a release may be of another issuer's serial, so it is not believed. */
  if (list->names_other_issuers) entry->is_released = false;
  return fields.len == 0 && extensions.len == 0;
}

static bool decode_entries(crl* list, der entries) {
  list->entries = calloc(entries.len / SHORTEST_ENTRY + 1, sizeof *list->entries);
  if (list->entries == NULL) return false;
  for (der fields; der_take(&entries, DER_SEQUENCE, &fields);) {
    if (!decode_entry(list, fields, &list->entries[list->entry_count++])) return false;
  }
  qsort(list->entries, list->entry_count, sizeof *list->entries, compare_entries);
  return entries.len == 0;
}

static bool decode_issuing_point(crl* list, der value) {
  der fields;
  uint8_t reasons;
  if (!der_unwrap(value, DER_SEQUENCE, &fields) || !point_name_take(&fields, &list->point)) {
    return false;
  }
  der_take_boolean(&fields, DER_PRIMITIVE(1), &list->only_leaves);
  der_take_boolean(&fields, DER_PRIMITIVE(2), &list->only_cas);
  list->only_some_reasons = der_take_bits(&fields, DER_PRIMITIVE(3), &reasons);
  der_take_boolean(&fields, DER_PRIMITIVE(4), &list->is_indirect);
  der_take_boolean(&fields, DER_PRIMITIVE(5), &list->only_attributes);
  return fields.len == 0 && list->only_leaves + list->only_cas + list->only_attributes <= 1;
}

static bool decode_extensions(crl* list, der wrapped) {
  der extensions;
  if (!der_unwrap(wrapped, DER_SEQUENCE, &extensions)) return false;
  int points = 0, keys = 0;
  for (der_extension extension; der_take_extension(&extensions, &extension);) {
    if (extension.number == EXTENSION_ISSUING_POINT) {
      if (points++ || !decode_issuing_point(list, extension.value)) return false;
    } else if (extension.number == EXTENSION_AUTHORITY_KEY) {
      if (keys++ || !authority_key_decode(&list->authority, extension.value)) return false;
    } else if (extension.number == EXTENSION_DELTA_CRL) {
      list->is_delta = true;
    } else if (extension.is_critical) {
      list->has_unknown_critical_extension = true;
    }
  }
  return extensions.len == 0;
}

static void decode_algorithm(signature* signed_part, der algorithm) {
  der oid, value = {0};
  int tag = 0;
  if (!der_take_oid(&algorithm, &oid)) return;
  der_take_any(&algorithm, &tag, &value);
  const mbedtls_x509_buf name = {MBEDTLS_ASN1_OID, oid.len, (uint8_t*)oid.p};
  const mbedtls_x509_buf parameters = {tag, value.len, (uint8_t*)value.p};
  if (algorithm.len != 0 ||
      mbedtls_x509_get_sig_alg(&name, &parameters, &signed_part->digest, &signed_part->scheme,
                               &signed_part->options) != 0) {
    signed_part->scheme = MBEDTLS_PK_NONE;
  }
}

static bool decode(crl* list, der whole) {
  der outer, fields, algorithm, inner_algorithm, bits, version, entries = {0}, extensions;
  if (!der_unwrap(whole, DER_SEQUENCE, &outer)) return false;
  const uint8_t* const start = outer.p;
  if (!der_take(&outer, DER_SEQUENCE, &fields)) return false;
  list->signed_part.message = (der){start, (size_t)(outer.p - start)};
  if (!der_take(&outer, DER_SEQUENCE, &algorithm) ||
      !der_unwrap(outer, MBEDTLS_ASN1_BIT_STRING, &bits) || bits.len == 0 || bits.p[0] != 0) {
    return false;
  }
  list->signed_part.value = (der){bits.p + 1, bits.len - 1};
  decode_algorithm(&list->signed_part, algorithm);

  der_take_integer(&fields, MBEDTLS_ASN1_INTEGER, &version);
  if (!der_take(&fields, DER_SEQUENCE, &inner_algorithm) ||
      !der_equal(algorithm, inner_algorithm) || !der_take(&fields, DER_SEQUENCE, &list->issuer) ||
      !dn_is_valid(list->issuer) || !der_take_time(&fields, &list->this_update)) {
    return false;
  }
  if (!der_take_time(&fields, &list->next_update)) list->next_update = INT64_MAX;
  der_take(&fields, DER_SEQUENCE, &entries);
  if (der_take(&fields, DER_CONSTRUCTED(0), &extensions) && !decode_extensions(list, extensions)) {
    return false;
  }
  return fields.len == 0 && decode_entries(list, entries);
}

crl* crl_decode(const uint8_t* data, size_t length) {
  crl* const list = calloc(1, sizeof *list + length);
  if (list == NULL) return NULL;
  memcpy(list->data, data, length);
  if (decode(list, (der){list->data, length})) return list;
  crl_free(list);
  return NULL;
}

void crl_free(crl* list) {
  free(list->entries);
  free(list->signed_part.options);
  free(list->known_signer);
  free(list);
}

bool crl_has(const crl* list, crl_entry entry) {
  return bsearch(&entry, list->entries, list->entry_count, sizeof entry, compare_entries) != NULL;
}

bool crl_is_signed_by(crl* list, const certificate* signer) {
  const der key = DER_OF(signer->crt->pk_raw);
  if (der_equal(key, (der){list->known_signer, list->known_signer_size})) return true;
  if (!signature_verifies(&list->signed_part, signer)) return false;
  free(list->known_signer);
  list->known_signer = malloc(key.len);
  list->known_signer_size = list->known_signer ? key.len : 0;
  if (list->known_signer) memcpy(list->known_signer, key.p, key.len);
  return true;
}
