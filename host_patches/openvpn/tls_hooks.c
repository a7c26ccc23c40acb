/* mbedTLS ends a chain at any trusted certificate, and OpenSSL only at a self-signed one. */
#include <mbedtls/x509_crt.h>
#include <stdlib.h>
#include <string.h>

__typeof__(mbedtls_x509_crt_verify_restartable) __real_mbedtls_x509_crt_verify_restartable;

/* Trust only the roots of `ca`, and offer its other certificates as if the peer had sent them. */
int __wrap_mbedtls_x509_crt_verify_restartable(
    mbedtls_x509_crt* sent, mbedtls_x509_crt* ca, mbedtls_x509_crl* crls,
    const mbedtls_x509_crt_profile* profile, const char* host, uint32_t* flags,
    int (*callback)(void*, mbedtls_x509_crt*, int, uint32_t*), void* session,
    mbedtls_x509_crt_restart_ctx* restart) {
  size_t count = 0;
  for (const mbedtls_x509_crt* each = ca; each != NULL; each = each->next) count++;
  mbedtls_x509_crt* const copies = calloc(count + 1, sizeof *copies);
  if (copies == NULL) return MBEDTLS_ERR_X509_ALLOC_FAILED;
  mbedtls_x509_crt *roots = NULL, **roots_end = &roots, *last = sent;
  while (last->next != NULL) last = last->next;
  for (mbedtls_x509_crt* copy = copies; ca != NULL && ca->version != 0; ca = ca->next, copy++) {
    *copy = *ca;
    if (ca->issuer_raw.len == ca->subject_raw.len &&
        memcmp(ca->issuer_raw.p, ca->subject_raw.p, ca->subject_raw.len) == 0) {
      copy->next = NULL;
      *roots_end = copy;
      roots_end = &copy->next;
    } else {
      copy->next = last->next;
      last->next = copy;
    }
  }
  const int result = __real_mbedtls_x509_crt_verify_restartable(sent, roots, crls, profile, host,
                                                                flags, callback, session, restart);
  last->next = NULL;
  free(copies);
  return result;
}
