#include <mbedtls/oid.h>
#include <mbedtls/rsa.h>
#include <mbedtls/ssl.h>
#include <string.h>

#include "pynq_ecc_stock.h"

#define OR_PROVIDER ", or " PYNQ_ECC_USE_PROVIDER

static const struct {
  const char *option, *explanation;
} OPTIONS[] = {
    {"pkcs12", "mbedTLS cannot read PKCS #12: give ca, cert and key as PEM files" OR_PROVIDER},
    {"capath", "mbedTLS cannot search a folder of CAs: join them in one file for ca" OR_PROVIDER},
    {"engine", "mbedTLS has no engines: remove the line" OR_PROVIDER},
};

const char* pynq_ecc_explain_option(const char* option) {
  for (size_t i = 0; i < sizeof OPTIONS / sizeof *OPTIONS; i++) {
    if (strcmp(option, OPTIONS[i].option) == 0) return OPTIONS[i].explanation;
  }
  return strncmp(option, "pkcs11-", strlen("pkcs11-")) == 0
             ? "this build has no PKCS #11: " PYNQ_ECC_USE_PROVIDER
             : NULL;
}

/* The extended key usages that both libraries know by name. */
static const char* const PURPOSES[] = {
    "TLS Web Server Authentication",
    "TLS Web Client Authentication",
    "Code Signing",
    "E-mail Protection",
    "Time Stamping",
    "OCSP Signing",
};

const char* pynq_ecc_explain_purpose(const char* purpose) {
  for (size_t i = 0; i < sizeof PURPOSES / sizeof *PURPOSES; i++) {
    if (strcmp(purpose, PURPOSES[i]) == 0) return NULL;
  }
  if (purpose[strspn(purpose, "0123456789.")] == '\0') return NULL;
  return "this build knows no purpose of that name: give its OID" OR_PROVIDER;
}

#define ALGORITHMS "Ed25519, Ed448, DSA, an RSA-PSS key or another algorithm that it lacks"

/* The error of an mbedTLS module, without that of the one below it. */
static int upper_part(int error) {
  return -(-error & 0x7F80);
}

const char* pynq_ecc_explain_error(int error) {
  switch (error < 0 ? upper_part(error) : 0) {
    case MBEDTLS_ERR_X509_UNKNOWN_SIG_ALG:
    case MBEDTLS_ERR_PK_UNKNOWN_PK_ALG:
    case MBEDTLS_ERR_PK_UNKNOWN_NAMED_CURVE:
      return "mbedTLS cannot use a certificate or key with " ALGORITHMS ": " PYNQ_ECC_USE_PROVIDER;
    case MBEDTLS_ERR_X509_INVALID_FORMAT:
    case MBEDTLS_ERR_X509_INVALID_ALG:
    case MBEDTLS_ERR_X509_INVALID_NAME:
    case MBEDTLS_ERR_X509_INVALID_DATE:
    case MBEDTLS_ERR_X509_INVALID_EXTENSIONS:
    case MBEDTLS_ERR_X509_UNKNOWN_VERSION:
    case MBEDTLS_ERR_X509_FEATURE_UNAVAILABLE:
    case MBEDTLS_ERR_PK_INVALID_PUBKEY:
      return "A certificate is " PYNQ_ECC_MALFORMED;
    case MBEDTLS_ERR_RSA_BAD_INPUT_DATA:
    case MBEDTLS_ERR_PK_KEY_INVALID_FORMAT:
    case MBEDTLS_ERR_PK_KEY_INVALID_VERSION:
    case MBEDTLS_ERR_PK_FEATURE_UNAVAILABLE:
      return "Unless the key is damaged, it has more than two primes or a cipher that mbedTLS "
             "lacks: "
             "use another" OR_PROVIDER;
    case MBEDTLS_ERR_DHM_INVALID_FORMAT:
      return "mbedTLS reads only DH PARAMETERS, and not X9.42's: use `dh none`" OR_PROVIDER;
    case MBEDTLS_ERR_SSL_BAD_INPUT_DATA:
      return "The peer may have sent more than the 16 kB of certificates that mbedTLS has room "
             "for: "
             "send fewer" OR_PROVIDER;
    case MBEDTLS_ERR_SSL_NO_CLIENT_CERTIFICATE:
      return "The client sent no certificate. If it has one, mbedTLS cannot ask for its kind of "
             "key, "
             "such as Ed25519, Ed448 or RSA-PSS: issue one on P-256 or RSA" OR_PROVIDER;
    case MBEDTLS_ERR_SSL_BAD_CERTIFICATE:
      return "mbedTLS needs a peer's certificate to allow digitalSignature and the peer's purpose, "
             "and under TLS 1.2 its curve to be in tls-groups: mend that" OR_PROVIDER;
    case MBEDTLS_ERR_SSL_BAD_PROTOCOL_VERSION:
      return "The peer has no TLS version in common with this end, and mbedTLS has none below "
             "1.2: update the peer" OR_PROVIDER;
    case MBEDTLS_ERR_SSL_PK_TYPE_MISMATCH:
      return "The peer's key does not suit its signature. TLS 1.3 allows only P-256, P-384, P-521 "
             "and RSA with PSS: issue it a certificate with such a key";
    case MBEDTLS_ERR_SSL_FEATURE_UNAVAILABLE:
      return "The peer needs something that mbedTLS lacks. As a TLS 1.2 client it signs only with "
             "SHA-256 or SHA-384, and not with PSS: let the server take that or TLS "
             "1.3" OR_PROVIDER;
    case MBEDTLS_ERR_SSL_FATAL_ALERT_MESSAGE:
      return "The peer broke off, and its log says why. If its key is Ed25519, Ed448 or "
             "RSA-PSS, " PYNQ_ECC_USE_PROVIDER;
    case MBEDTLS_ERR_SSL_HANDSHAKE_FAILURE:
      return "The peer may have no suite, group or signature algorithm in common with this end, or "
             "this end's certificate may not suit its role: compare their configs" OR_PROVIDER;
    default:
      return NULL;
  }
}

const char* pynq_ecc_explain_own_usage(const mbedtls_x509_crt* own) {
  const size_t length = MBEDTLS_OID_SIZE(MBEDTLS_OID_SERVER_AUTH);
  if (mbedtls_x509_crt_check_key_usage(own, MBEDTLS_X509_KU_DIGITAL_SIGNATURE) == 0 &&
      mbedtls_x509_crt_check_extended_key_usage(own, MBEDTLS_OID_SERVER_AUTH, length) == 0) {
    return NULL;
  }
  return "mbedTLS serves only with a certificate that allows digitalSignature and serverAuth: "
         "issue cert again" OR_PROVIDER;
}
