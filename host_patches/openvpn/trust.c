/* Load `ca`, `cert`, `extra-certs` and `crl-verify`, and refuse what a build on OpenSSL refuses. */
#include <stdlib.h>
#include <string.h>

#include "crl.h"
#include "path_building.h"
#include "pem.h"
#include "pynq_ecc_stock.h"
#include "x509_names.h"

void pynq_ecc_set_profile(pynq_ecc_trust* trust, const char* profile) {
  static const char* const by_level[] = {"insecure", "legacy", "preferred", "suiteb"};
  trust->level = 1;
  for (int level = 0; profile != NULL && level < 4; level++) {
    if (strcmp(profile, by_level[level]) == 0) trust->level = level;
  }
  trust->is_suite_b = trust->level == 3;
}

typedef struct {
  mbedtls_x509_crt* chain;
  bool is_ca, is_server;
  int certificates, crls;
  /* OpenSSL pairs the certificates and CRLs of `ca`, and a server needs a certificate in each pair.
   */
  bool pair_has_certificate, pair_has_crl;
} loading;

static const char LONE_CRL[] =
    "it holds a CRL where a certificate belongs: move CRLs to crl-verify";

static const char* add_certificate(void* context, pem_kind kind, der data) {
  loading* const file = context;
  if (kind == PEM_CRL) {
    if (file->pair_has_crl) {
      if (file->is_server && !file->pair_has_certificate) return LONE_CRL;
      file->pair_has_certificate = false;
    }
    file->pair_has_crl = true;
    file->crls++;
    return NULL;
  }
  if (file->pair_has_certificate) file->pair_has_crl = false;
  file->pair_has_certificate = true;
  der settings = data, contents;
  if (kind == PEM_TRUSTED_CERTIFICATE && der_take(&settings, DER_SEQUENCE, &contents)) {
    if (file->is_ca && settings.len != 0) {
      return "this build cannot apply the settings of a TRUSTED CERTIFICATE: drop them with "
             "`openssl x509 -in FILE`, or " PYNQ_ECC_USE_PROVIDER;
    }
    data.len -= settings.len;
  }
  file->certificates++;
  const int error = certificate_append(file->chain, data.p, data.len);
  if (error == 0) return NULL;
  const char* const explanation = pynq_ecc_explain_error(error);
  return explanation ? explanation : "a certificate in it is " PYNQ_ECC_MALFORMED;
}

static const char* load(loading* file, const char* source, bool is_inline) {
  const char* const error = pem_read(source, is_inline, add_certificate, file);
  if (error || file->certificates > 0) return error;
  return "it holds no certificate in PEM: if it is DER, convert it with `openssl x509 -in FILE`";
}

const char* pynq_ecc_load_certificates(mbedtls_x509_crt* chain, const char* source,
                                       bool is_inline) {
  return load(&(loading){.chain = chain}, source, is_inline);
}

static bool has_namesakes(const certificate* all, size_t count) {
  for (size_t i = 0; i < count; i++) {
    for (size_t j = 0; j < i; j++) {
      if (dn_equal(all[i].subject, all[j].subject)) return true;
    }
  }
  return false;
}

const char* pynq_ecc_load_authorities(pynq_ecc_trust* trust, mbedtls_x509_crt* chain,
                                      const char* source, bool is_inline, bool is_server) {
  loading file = {.chain = chain, .is_ca = true, .is_server = is_server};
  const char* const error = load(&file, source, is_inline);
  if (error) return error;
  if (is_server && !file.pair_has_certificate) return LONE_CRL;
  size_t count;
  trust->authorities = certificate_decode_all(chain, &count);
  if (trust->authorities == NULL) return "a certificate in it is " PYNQ_ECC_MALFORMED;
  trust->authority_count = count;
  trust->crls_in_ca = file.crls;
  if (is_server && has_namesakes(trust->authorities, count)) {
    return "two of its certificates have the same subject, which stock OpenVPN refuses too: "
           "remove one";
  }
  return NULL;
}

/* Stock OpenVPN means to drop the CRLs of `ca` when it loads `crl-verify`, but of several it keeps
 * some, and those revoke. */
const char* pynq_ecc_explain_crls_in_ca(const pynq_ecc_trust* trust) {
  if (trust->crls_in_ca < 2) return NULL;
  return "it holds several CRLs, of which stock OpenVPN applies only some: move CRLs to "
         "crl-verify, or " PYNQ_ECC_USE_PROVIDER;
}

static void free_crls(pynq_ecc_trust* trust) {
  while (trust->crls != NULL) {
    crl* const list = trust->crls;
    trust->crls = list->next;
    crl_free(list);
  }
}

static const char* add_crl(void* context, pem_kind kind, der data) {
  pynq_ecc_trust* const trust = context;
  if (kind != PEM_CRL) return NULL;
  crl* const list = crl_decode(data.p, data.len);
  if (list == NULL) return "a CRL in it is " PYNQ_ECC_MALFORMED;
  list->next = trust->crls;
  trust->crls = list;
  return NULL;
}

const char* pynq_ecc_load_crls(pynq_ecc_trust* trust, const char* source, bool is_inline) {
  free_crls(trust);
  const char* const error = pem_read(source, is_inline, add_crl, trust);
  if (error) free_crls(trust);
  if (error || trust->crls != NULL) return error;
  return "it holds no CRL in PEM: if it is DER, convert it with `openssl crl -in FILE`";
}

void pynq_ecc_free_trust(pynq_ecc_trust* trust) {
  free_crls(trust);
  free(trust->authorities);
}

static const char* check_own(const pynq_ecc_trust* trust, const certificate* own) {
  const char* const error = strength_check_key(trust, own);
  return error || own->is_self_signed ? error : strength_check_digest(trust, own);
}

const char* pynq_ecc_complete_own_chain(const pynq_ecc_trust* trust, mbedtls_x509_crt* own) {
  size_t count;
  certificate* const given = certificate_decode_all(own, &count);
  if (given == NULL) return "it is " PYNQ_ECC_MALFORMED;
  const char* error = NULL;
  for (size_t i = 0; i < count && !error; i++) error = check_own(trust, &given[i]);
  certificate_path path = {0};
  if (count == 1) path_build(&path, trust, given, count, der_now()); /* as far as it leads */
  for (int depth = 1; depth < path.length && !error; depth++) {
    const certificate* const issuer = path.at[depth];
    error = check_own(trust, issuer);
    /* A peer that trusts the root has it already. */
    if (!error && !issuer->is_self_signed &&
        certificate_append(own, issuer->crt->raw.p, issuer->crt->raw.len) != 0) {
      error = "out of memory";
    }
  }
  free(given);
  return error;
}
