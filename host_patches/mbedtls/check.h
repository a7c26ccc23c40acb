/* Policy `check`: have mbedTLS repeat what the core has done, and log any difference.
 * Each function takes a hook's arguments and the finished call, and returns mbedTLS's result. */
#ifndef PYNQ_ECC_CHECK_H
#define PYNQ_ECC_CHECK_H

#include "call.h"
#include "mbedtls/ecp.h"

/* While this is set, the hooks leave everything to software. */
extern _Thread_local bool pynq_ecc_is_repeating;

int pynq_ecc_check_mul(const pynq_ecc_call* call, mbedtls_ecp_group* group, mbedtls_ecp_point* R,
                       const mbedtls_mpi* m, const mbedtls_ecp_point* P);

int pynq_ecc_check_muladd(const pynq_ecc_call* call, mbedtls_ecp_group* group, mbedtls_ecp_point* R,
                          const mbedtls_mpi* m, const mbedtls_ecp_point* P, const mbedtls_mpi* n,
                          const mbedtls_ecp_point* Q);

int pynq_ecc_check_ecdh(const pynq_ecc_call* call, mbedtls_ecp_group* group, mbedtls_mpi* z,
                        const mbedtls_ecp_point* Q, const mbedtls_mpi* d);

int pynq_ecc_check_sign(const pynq_ecc_call* call, mbedtls_ecp_group* group, mbedtls_mpi* r,
                        mbedtls_mpi* s, const mbedtls_mpi* d, const mbedtls_mpi* k,
                        const unsigned char* hash, size_t hash_length);

int pynq_ecc_check_verify(int verdict, const pynq_ecc_call* call, mbedtls_ecp_group* group,
                          const unsigned char* hash, size_t hash_length, const mbedtls_ecp_point* Q,
                          const mbedtls_mpi* r, const mbedtls_mpi* s);

#endif
