/* Linked into mbedTLS's suites with --wrap: names each RSA operation that is left to software. */
#include <stdio.h>

#include "pynq_ecc_hooks.h"

__typeof__(pynq_ecc_rsa_public_hook) __real_pynq_ecc_rsa_public_hook;
__typeof__(pynq_ecc_rsa_private_hook) __real_pynq_ecc_rsa_private_hook;

static const mbedtls_rsa_context* latest;

int __wrap_pynq_ecc_rsa_public_hook(mbedtls_rsa_context* key, const unsigned char* input,
                                    unsigned char* output) {
  latest = key;
  return __real_pynq_ecc_rsa_public_hook(key, input, output);
}

int __wrap_pynq_ecc_rsa_private_hook(mbedtls_rsa_context* key, pynq_ecc_generator* generator,
                                     void* state, const unsigned char* input,
                                     unsigned char* output) {
  latest = key;
  return __real_pynq_ecc_rsa_private_hook(key, generator, state, input, output);
}

void __real_pynq_ecc_rsa_runs_in_software(void);

void __wrap_pynq_ecc_rsa_runs_in_software(void) {
  fprintf(stderr, "in software: n of %zu bits, e of %zu\n", mbedtls_mpi_bitlen(&latest->N),
          mbedtls_mpi_bitlen(&latest->E));
  __real_pynq_ecc_rsa_runs_in_software();
}
