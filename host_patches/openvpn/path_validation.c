/* Validate a path by RFC 5280, 6.1, with the additions of `man openssl-verification-options`: the
 * root is held to the rules too, and every certificate must suit the peer's purpose. */
#include <stdlib.h>

#include "name_constraints.h"
#include "path_building.h"
#include "pynq_ecc_stock.h"
#include "revocation.h"
#include "signature.h"

typedef struct {
  const pynq_ecc_trust* trust;
  pynq_ecc_peer peer;
  der_time now;
  certificate_path path;
  pynq_ecc_path* result;
} validation;

/* Returns NULL, or why the certificate at this depth is refused. */
typedef const char* rule(const validation* v, int depth);

static bool is_root(const validation* v, int depth) {
  return depth == v->path.length - 1;
}

static const certificate* issuer_of(const validation* v, int depth) {
  return v->path.at[is_root(v, depth) ? depth : depth + 1];
}

static const char* check_support(const validation* v, int depth) {
  return v->path.at[depth]->unsupported;
}

static const char* check_dates(const validation* v, int depth) {
  const certificate* const subject = v->path.at[depth];
  if (v->now < subject->not_before) return "certificate is not yet valid";
  return v->now < subject->not_after ? NULL : "certificate has expired";
}

/* Roots from before basic constraints are known by other signs. */
static bool is_an_old_root(const certificate* root) {
  return !root->has_basic_constraints &&
         (root->crt->version == 1 || root->has_key_usage ||
          (root->has_netscape_type && (root->netscape_type & MBEDTLS_X509_NS_CERT_TYPE_SSL_CA)));
}

static const char* check_authority(const validation* v, int depth) {
  const certificate* const subject = v->path.at[depth];
  if (depth == 0) return NULL;
  if (!subject->is_ca && !(is_root(v, depth) && is_an_old_root(subject))) return "it is not a CA";
  if (!(subject->key_usage & MBEDTLS_X509_KU_KEY_CERT_SIGN)) {
    return "its key usage does not allow signing certificates";
  }
  int intermediates = 0;
  for (int below = 1; below < depth; below++) intermediates += !v->path.at[below]->is_self_issued;
  return intermediates <= subject->longest_path ? NULL : "its path length constraint is exceeded";
}

static const char* check_purpose(const validation* v, int depth) {
  const certificate* const subject = v->path.at[depth];
  const bool is_client = v->peer == PYNQ_ECC_CLIENT;
  const int type =
      is_client ? MBEDTLS_X509_NS_CERT_TYPE_SSL_CLIENT : MBEDTLS_X509_NS_CERT_TYPE_SSL_SERVER;
  if (!(is_client ? subject->is_for_clients : subject->is_for_servers) ||
      (depth == 0 && !(subject->netscape_type & type))) {
    return is_client ? "its purposes leave out TLS clients" : "its purposes leave out TLS servers";
  }
  /* mbedTLS goes on to ask for the one usage that the handshake needs. */
  const int usages = MBEDTLS_X509_KU_DIGITAL_SIGNATURE | MBEDTLS_X509_KU_KEY_AGREEMENT |
                     (is_client ? 0 : MBEDTLS_X509_KU_KEY_ENCIPHERMENT);
  return depth > 0 || (subject->key_usage & usages) ? NULL : "its key usage does not allow TLS";
}

static const char* check_strength(const validation* v, int depth) {
  const certificate* const subject = v->path.at[depth];
  const char* const error = strength_check_key(v->trust, subject);
  return error || is_root(v, depth) ? error : strength_check_digest(v->trust, subject);
}

/* RFC 6460, 3. */
static const char* check_suite_b(const validation* v, int depth) {
  if (!v->trust->is_suite_b) return NULL;
  const certificate *subject = v->path.at[depth], *issuer = issuer_of(v, depth);
  if (subject->crt->version != 3) return "tls-cert-profile suiteb needs X.509 version 3";
  if (mbedtls_pk_get_bitlen(&subject->crt->pk) > mbedtls_pk_get_bitlen(&issuer->crt->pk)) {
    return "tls-cert-profile suiteb does not let a P-256 key sign for a P-384 key";
  }
  const signature signed_part = signature_of(subject);
  return strength_check_suite_b(v->trust, &signed_part, issuer);
}

/* A root is trusted for being in `ca`, so its own signature proves nothing. */
static const char* check_signature(const validation* v, int depth) {
  certificate* const subject = v->path.at[depth];
  const certificate* const issuer = issuer_of(v, depth);
  if (is_root(v, depth) || subject->known_signer == issuer) return NULL;
  const signature signed_part = signature_of(subject);
  if (!signature_verifies(&signed_part, issuer)) return "its signature is wrong";
  if (depth >= v->path.first_trusted) subject->known_signer = issuer;
  return NULL;
}

static const char* check_names(const validation* v, int depth) {
  const char* error = NULL;
  for (int above = depth + 1; above < v->path.length && !error; above++) {
    error = name_constraints_check(v->path.at[above], v->path.at[depth], depth == 0);
  }
  return error;
}

static const char* check_revocation(const validation* v, int depth) {
  if (v->trust->crls == NULL) return NULL;
  bool has_crl;
  const char* const error =
      revocation_check(v->trust, &v->path.at[depth], v->path.length - depth, v->now, &has_crl);
  v->result->lacks_crl[depth] = !has_crl;
  return error;
}

/* Each is applied from the root down. So a stranger's chain costs at most one failed verification,
 * and the last two rules see only what a CA has signed. */
static rule* const RULES[] = {
    check_support, check_dates,     check_authority, check_purpose,    check_strength,
    check_suite_b, check_signature, check_names,     check_revocation,
};

/* A pinned peer needs no CA, and may have expired. But stock OpenVPN drops the connection when a
 * signature fails, as that of a CRL does if its CA is missing from the path. */
static const char* validate_pinned(const validation* v) {
  for (int depth = v->path.length - 1; depth >= 0; depth--) {
    /* Anybody can send a pinned certificate, with issuers of their own making. */
    if (depth > 0 && has_long_exponent(v->path.at[depth])) {
      return "an RSA exponent in its chain is too long: send the pinned certificate alone, "
             "or " PYNQ_ECC_USE_PROVIDER;
    }
    if (check_signature(v, depth) || check_revocation(v, depth)) {
      return "a signature in its chain is wrong, or crl-verify does not clear it: add its CA with "
             "`ca`, or " PYNQ_ECC_USE_PROVIDER;
    }
  }
  if (strength_check_key(v->trust, v->path.at[0]) == NULL) return NULL;
  return "this build holds a pinned key to the tls-cert-profile too: issue another, "
         "or " PYNQ_ECC_USE_PROVIDER;
}

static const char* validate(validation* v, certificate* sent, size_t count) {
  pynq_ecc_path* const result = v->result;
  const char* error = path_build(&v->path, v->trust, sent, count, v->now);
  result->length = v->path.length;
  for (int depth = 0; depth < result->length; depth++) {
    result->certificates[depth] = v->path.at[depth]->crt;
  }
  if (v->peer == PYNQ_ECC_PINNED) return validate_pinned(v);
  result->refused_depth = result->length - 1;
  for (size_t i = 0; i < sizeof RULES / sizeof *RULES && !error; i++) {
    for (int depth = result->length - 1; depth >= 0 && !error; depth--) {
      result->refused_depth = depth;
      error = RULES[i](v, depth);
    }
  }
  return error;
}

const char* pynq_ecc_validate_path(const pynq_ecc_trust* trust, mbedtls_x509_crt* sent,
                                   pynq_ecc_peer peer, pynq_ecc_path* path) {
  *path = (pynq_ecc_path){.certificates = {sent}, .length = 1};
  size_t count;
  certificate* const decoded = certificate_decode_all(sent, &count);
  if (decoded == NULL) return "it, or a certificate sent with it, is " PYNQ_ECC_MALFORMED;
  validation v = {.trust = trust, .peer = peer, .now = der_now(), .result = path};
  const char* const error = validate(&v, decoded, count);
  free(decoded);
  return error;
}
