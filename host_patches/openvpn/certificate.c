#include "certificate.h"

#include <limits.h>
#include <mbedtls/oid.h>
#include <stdlib.h>

#include "pynq_ecc_stock.h"
#include "x509_names.h"

#define OID_PRIVATE_EXTENSION(number) MBEDTLS_OID_PKIX "\x01" number
#define OID_ADDRESS_BLOCKS OID_PRIVATE_EXTENSION("\x07")
#define OID_AUTONOMOUS_SYSTEMS OID_PRIVATE_EXTENSION("\x08")
#define OID_PROXY OID_PRIVATE_EXTENSION("\x0E")
#define OID_NO_OCSP_CHECK MBEDTLS_OID_PKIX "\x30\x01\x05"

static int leave_for_later(void* context, const mbedtls_x509_crt* crt, const mbedtls_x509_buf* oid,
                           int is_critical, const unsigned char* start, const unsigned char* end) {
  (void)context, (void)crt, (void)oid, (void)is_critical, (void)start, (void)end;
  return 0;
}

int certificate_append(mbedtls_x509_crt* chain, const uint8_t* data, size_t length) {
  der contents;
  if (!der_unwrap((der){data, length}, DER_SEQUENCE, &contents)) {
    return MBEDTLS_ERR_X509_INVALID_FORMAT;
  }
  return mbedtls_x509_crt_parse_der_with_ext_cb(chain, data, length, 1, leave_for_later, NULL);
}

bool authority_key_decode(authority_key* decoded, der value) {
  der fields, names = {0};
  if (!der_unwrap(value, DER_SEQUENCE, &fields)) return false;
  der_take(&fields, DER_PRIMITIVE(0), &decoded->key);
  der_take(&fields, DER_CONSTRUCTED(1), &names);
  der_take_integer(&fields, DER_PRIMITIVE(2), &decoded->serial);
  for (general_name name; general_name_take(&names, &name);) {
    if (name.kind == NAME_DIRECTORY && decoded->issuer.p == NULL) decoded->issuer = name.value;
  }
  return fields.len == 0 && names.len == 0;
}

bool authority_key_fits(const authority_key* wanted, const certificate* issuer) {
  return (!wanted->key.p || !issuer->key_id.p || der_equal(wanted->key, issuer->key_id)) &&
         (!wanted->serial.p || der_equal(wanted->serial, issuer->serial)) &&
         (!wanted->issuer.p || dn_equal(wanted->issuer, issuer->issuer));
}

bool point_name_take(der* fields, point_name* name) {
  der choice;
  *name = (point_name){0};
  if (!der_take(fields, DER_CONSTRUCTED(0), &choice)) return true;
  if (der_unwrap(choice, DER_CONSTRUCTED(0), &name->full)) {
    return general_names_are_valid(name->full);
  }
  return der_unwrap(choice, DER_CONSTRUCTED(1), &name->relative) && rdn_is_valid(name->relative);
}

bool distribution_point_take(der* points, distribution_point* point) {
  der rest = *points, fields;
  uint8_t reasons;
  *point = (distribution_point){0};
  if (!der_take(&rest, DER_SEQUENCE, &fields) || !point_name_take(&fields, &point->name)) {
    return false;
  }
  point->has_reasons = der_take_bits(&fields, DER_PRIMITIVE(1), &reasons);
  der_take(&fields, DER_CONSTRUCTED(2), &point->crl_issuers);
  const bool says_where = point->name.full.p || point->name.relative.p || point->crl_issuers.len;
  if (fields.len != 0 || !says_where || !general_names_are_valid(point->crl_issuers)) return false;
  *points = rest;
  return true;
}

static bool decode_distribution_points(certificate* decoded, der value) {
  if (!der_unwrap(value, DER_SEQUENCE, &decoded->distribution_points)) return false;
  der points = decoded->distribution_points;
  for (distribution_point point; distribution_point_take(&points, &point);) continue;
  return points.len == 0;
}

static bool decode_basic_constraints(certificate* decoded, der value) {
  der fields, length;
  if (!der_unwrap(value, DER_SEQUENCE, &fields)) return false;
  decoded->has_basic_constraints = true;
  der_take_boolean(&fields, MBEDTLS_ASN1_BOOLEAN, &decoded->is_ca);
  if (der_take_integer(&fields, MBEDTLS_ASN1_INTEGER, &length)) {
    if (length.p[0] >= 0x80) return false;
    if (length.len == 1) decoded->longest_path = length.p[0]; /* more exceeds any path here */
  }
  return fields.len == 0;
}

/* As in OpenSSL, anyExtendedKeyUsage stands for neither purpose. */
static bool decode_purposes(certificate* decoded, der value) {
  der purposes;
  if (!der_unwrap(value, DER_SEQUENCE, &purposes)) return false;
  decoded->is_for_clients = decoded->is_for_servers = false;
  for (der oid; der_take_oid(&purposes, &oid);) {
    decoded->is_for_clients |= der_equal(oid, DER(MBEDTLS_OID_CLIENT_AUTH));
    decoded->is_for_servers |= der_equal(oid, DER(MBEDTLS_OID_SERVER_AUTH));
  }
  return purposes.len == 0;
}

static bool subtrees_are_valid(der subtrees) {
  for (der fields, distance; der_take(&subtrees, DER_SEQUENCE, &fields);) {
    general_name base;
    if (!general_name_take(&fields, &base)) return false;
    der_take_integer(&fields, DER_PRIMITIVE(0), &distance);
    der_take_integer(&fields, DER_PRIMITIVE(1), &distance);
    if (fields.len != 0) return false;
  }
  return subtrees.len == 0;
}

static bool decode_name_constraints(certificate* decoded, der value) {
  der fields;
  if (!der_unwrap(value, DER_SEQUENCE, &fields)) return false;
  der_take(&fields, DER_CONSTRUCTED(0), &decoded->permitted);
  der_take(&fields, DER_CONSTRUCTED(1), &decoded->excluded);
  return fields.len == 0 && subtrees_are_valid(decoded->permitted) &&
         subtrees_are_valid(decoded->excluded);
}

static bool decode_bits(der value, uint8_t* bits) {
  return der_take_bits(&value, MBEDTLS_ASN1_BIT_STRING, bits) && value.len == 0;
}

static void note_if_critical(certificate* decoded, const der_extension* extension) {
  if (extension->is_critical) decoded->unsupported = "it has an unknown critical extension";
}

static bool decode_other_extension(certificate* decoded, const der_extension* extension) {
  const der oid = extension->oid;
  if (der_equal(oid, DER(MBEDTLS_OID_NS_CERT_TYPE))) {
    decoded->has_netscape_type = true;
    return decode_bits(extension->value, &decoded->netscape_type);
  }
  if (der_equal(oid, DER(OID_PROXY))) {
    decoded->unsupported = "it is a proxy certificate";
  } else if (der_equal(oid, DER(OID_ADDRESS_BLOCKS)) ||
             der_equal(oid, DER(OID_AUTONOMOUS_SYSTEMS))) {
    decoded->unsupported = "this build cannot check RFC 3779's resources: " PYNQ_ECC_USE_PROVIDER;
  } else if (!der_equal(oid, DER(OID_NO_OCSP_CHECK))) {
    note_if_critical(decoded, extension);
  }
  return true;
}

/* mbedTLS has refused a repeat of each extension that it knows, which leaves two to us. */
static bool decode_extension(certificate* decoded, const der_extension* extension) {
  const der value = extension->value;
  switch (extension->number) {
    case EXTENSION_BASIC_CONSTRAINTS:
      return decode_basic_constraints(decoded, value);
    case EXTENSION_KEY_USAGE:
      decoded->has_key_usage = true;
      return decode_bits(value, &decoded->key_usage) && decoded->key_usage != 0;
    case EXTENSION_PURPOSES:
      return decode_purposes(decoded, value);
    case EXTENSION_SUBJECT_KEY:
      note_if_critical(decoded, extension);
      return der_unwrap(value, MBEDTLS_ASN1_OCTET_STRING, &decoded->key_id);
    case EXTENSION_AUTHORITY_KEY:
      note_if_critical(decoded, extension);
      return authority_key_decode(&decoded->authority, value);
    case EXTENSION_ALTERNATIVE_NAMES:
      return der_unwrap(value, DER_SEQUENCE, &decoded->alternative_names) &&
             general_names_are_valid(decoded->alternative_names);
    case EXTENSION_NAME_CONSTRAINTS:
      if (decoded->has_name_constraints) return false;
      decoded->has_name_constraints = true;
      return decode_name_constraints(decoded, value);
    case EXTENSION_DISTRIBUTION_POINTS:
      return !decoded->distribution_points.p && decode_distribution_points(decoded, value);
    case EXTENSION_POLICIES:
    case EXTENSION_POLICY_MAPPINGS:
    case EXTENSION_POLICY_CONSTRAINTS:
    case EXTENSION_INHIBIT_ANY_POLICY:
      return true; /* OpenVPN does not turn on OpenSSL's checking of policies */
    default:
      return decode_other_extension(decoded, extension);
  }
}

static bool decode_extensions(certificate* decoded) {
  if (decoded->crt->v3_ext.p == NULL) return true;
  der list;
  if (!der_unwrap(DER_OF(decoded->crt->v3_ext), DER_SEQUENCE, &list)) return false;
  for (der_extension extension; der_take_extension(&list, &extension);) {
    if (!decode_extension(decoded, &extension)) return false;
  }
  return list.len == 0;
}

/* No signature covers what is around the signed fields, so it must have only one encoding. */
static bool wrapper_is_strict(const mbedtls_x509_crt* crt, der signed_algorithm) {
  der outer, algorithm, skipped;
  int tag;
  return der_unwrap(DER_OF(crt->raw), DER_SEQUENCE, &outer) &&
         der_take(&outer, DER_SEQUENCE, &skipped) && der_take(&outer, DER_SEQUENCE, &algorithm) &&
         der_unwrap(outer, MBEDTLS_ASN1_BIT_STRING, &skipped) &&
         der_equal(algorithm, signed_algorithm) && der_take_oid(&algorithm, &skipped) &&
         (algorithm.len == 0 || der_take_any(&algorithm, &tag, &skipped));
}

/* These are read again because mbedTLS lets encodings pass that OpenSSL does not. */
static bool decode_fields(certificate* decoded) {
  der fields, skipped, validity, key, algorithm, oid;
  if (!der_unwrap(DER_OF(decoded->crt->tbs), DER_SEQUENCE, &fields)) return false;
  der_take(&fields, DER_CONSTRUCTED(0), &skipped);
  if (!(der_take_integer(&fields, MBEDTLS_ASN1_INTEGER, &decoded->serial) &&
        der_take(&fields, DER_SEQUENCE, &algorithm) && wrapper_is_strict(decoded->crt, algorithm) &&
        der_take(&fields, DER_SEQUENCE, &decoded->issuer) && dn_is_valid(decoded->issuer) &&
        der_take(&fields, DER_SEQUENCE, &validity) &&
        der_take_time(&validity, &decoded->not_before) &&
        der_take_time(&validity, &decoded->not_after) &&
        der_take(&fields, DER_SEQUENCE, &decoded->subject) && dn_is_valid(decoded->subject) &&
        der_take(&fields, DER_SEQUENCE, &key) && der_take(&key, DER_SEQUENCE, &algorithm) &&
        der_take_oid(&algorithm, &oid))) {
    return false;
  }
  if (algorithm.len > 0 && algorithm.p[0] == DER_SEQUENCE) {
    decoded->unsupported = "its key spells out a curve's parameters in place of the curve's name";
  }
  return true;
}

static bool decode(certificate* decoded, mbedtls_x509_crt* crt) {
  *decoded = (certificate){
      .crt = crt,
      .longest_path = INT_MAX,
      .key_usage = UINT8_MAX,
      .netscape_type = UINT8_MAX,
      .is_for_clients = true,
      .is_for_servers = true,
  };
  if (!decode_fields(decoded) || !decode_extensions(decoded)) return false;
  decoded->is_self_issued = dn_equal(decoded->subject, decoded->issuer);
  decoded->is_self_signed =
      decoded->is_self_issued && certificate_may_have_issued(decoded, decoded);
  return true;
}

certificate* certificate_decode_all(mbedtls_x509_crt* chain, size_t* count) {
  *count = 0;
  for (const mbedtls_x509_crt* each = chain; each != NULL; each = each->next) ++*count;
  certificate* const decoded = calloc(*count, sizeof *decoded);
  for (size_t i = 0; decoded != NULL && i < *count; i++, chain = chain->next) {
    if (!decode(&decoded[i], chain)) {
      free(decoded);
      return NULL;
    }
  }
  return decoded;
}

bool certificate_may_have_issued(const certificate* issuer, const certificate* subject) {
  return dn_equal(issuer->subject, subject->issuer) &&
         authority_key_fits(&subject->authority, issuer) &&
         mbedtls_pk_can_do(&issuer->crt->pk, subject->crt->sig_pk);
}
