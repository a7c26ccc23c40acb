#include <mbedtls/oid.h>
#include <mbedtls/x509_crt.h>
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

#define ALGORITHMS "Ed25519, Ed448 or another algorithm that it lacks"
#define EXTENSIONS "a critical extension that it does not know, such as name constraints"

const char* pynq_ecc_explain_error(int error) {
  if (error > 0) { /* how many certificates of a file were skipped; their errors are lost */
    return "mbedTLS cannot read some of these certificates. Unless they are damaged, they "
           "have " ALGORITHMS ", or " EXTENSIONS ": " PYNQ_ECC_USE_PROVIDER;
  }
  switch (error) {
    case MBEDTLS_ERR_X509_UNKNOWN_SIG_ALG + MBEDTLS_ERR_OID_NOT_FOUND:
    case MBEDTLS_ERR_PK_UNKNOWN_PK_ALG:
    case MBEDTLS_ERR_PK_UNKNOWN_NAMED_CURVE:
      return "mbedTLS cannot use a certificate or key with " ALGORITHMS ": " PYNQ_ECC_USE_PROVIDER;
    case MBEDTLS_ERR_X509_INVALID_EXTENSIONS + MBEDTLS_ERR_ASN1_UNEXPECTED_TAG:
      return "mbedTLS cannot use a certificate with " EXTENSIONS ": " PYNQ_ECC_USE_PROVIDER;
    default:
      return NULL;
  }
}
