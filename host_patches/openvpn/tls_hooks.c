/* The linker sends mbedTLS's own calls of three functions here (--wrap, in __main__.py). */
#include <mbedtls/oid.h>
#include <mbedtls/ssl.h>

#include "certificate.h"

/* mbedTLS would refuse critical extensions that OpenSSL knows. And it would skip a certificate
 * whose algorithm it lacks, so that the next one passed for the peer's own. */
int __wrap_mbedtls_x509_crt_parse_der(mbedtls_x509_crt* chain, const uint8_t* data, size_t length) {
  const int error = certificate_append(chain, data, length);
  const bool would_be_skipped =
      error == MBEDTLS_ERR_X509_UNKNOWN_SIG_ALG + MBEDTLS_ERR_OID_NOT_FOUND;
  return would_be_skipped ? MBEDTLS_ERR_PK_UNKNOWN_PK_ALG : error;
}

/* OpenVPN's callback gets all that the peer sent, once, and validates the path. A refusal is fatal,
 * since mbedTLS overlooks any other error where certificates are optional. */
int __wrap_mbedtls_x509_crt_verify_restartable(
    mbedtls_x509_crt* sent, mbedtls_x509_crt* ca, mbedtls_x509_crl* crls,
    const mbedtls_x509_crt_profile* profile, const char* host, uint32_t* flags,
    int (*callback)(void*, mbedtls_x509_crt*, int, uint32_t*), void* session,
    mbedtls_x509_crt_restart_ctx* restart) {
  (void)ca, (void)crls, (void)profile, (void)host, (void)restart;
  *flags = 0;
  return callback(session, sent, 0, flags) == 0 && *flags == 0 ? 0 : MBEDTLS_ERR_X509_FATAL_ERROR;
}

unsigned __real_mbedtls_ssl_tls12_get_preferred_hash_for_sig_alg(mbedtls_ssl_context*, unsigned);

/* mbedTLS would sign with SHA-1 for a TLS 1.2 client that lists no signature algorithms. */
unsigned __wrap_mbedtls_ssl_tls12_get_preferred_hash_for_sig_alg(mbedtls_ssl_context* ssl,
                                                                 unsigned algorithm) {
  const unsigned hash = __real_mbedtls_ssl_tls12_get_preferred_hash_for_sig_alg(ssl, algorithm);
  return hash == MBEDTLS_SSL_HASH_SHA1 ? MBEDTLS_SSL_HASH_NONE : hash;
}
