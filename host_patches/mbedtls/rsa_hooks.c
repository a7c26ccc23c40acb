/* mbedTLS's two RSA operations as commands of the core. Every padding is above them. */
#include <string.h>

#include "check.h"
#include "mbedtls/constant_time.h"
#include "mbedtls/error.h"
#include "pynq_ecc_hooks.h"
#include "rsa.h"
#include "start.h"

/* A buffer for the core's result or software's, which may be a decrypted secret. */
typedef struct {
  unsigned char bytes[PYNQ_ECC_RSA_MOST_BYTES];
} result;

static void wipe_result(result* self) {
  PYNQ_ECC_WIPE(*self);
}

#define WIPED_RESULT __attribute__((cleanup(wipe_result))) result

/* The arguments of one operation. A public one has no generator. */
typedef struct {
  mbedtls_rsa_context* key;
  pynq_ecc_generator* generator;
  void* generator_state;
  const unsigned char* input;
} operation;

/* mbedTLS has checked that the number is positive. */
static pynq_ecc_integer view(const mbedtls_mpi* number) {
  return (pynq_ecc_integer){number->p, number->n * sizeof *number->p};
}

static pynq_ecc_decision on_core(const operation* job, unsigned char* output) {
  const mbedtls_rsa_context* const own = job->key;
  const pynq_ecc_rsa_key key = {view(&own->N),  view(&own->E),  view(&own->P), view(&own->Q),
                                view(&own->DP), view(&own->DQ), view(&own->QP)};
  return (job->generator ? pynq_ecc_rsa_private : pynq_ecc_rsa_public)(
      pynq_ecc_shim(), &key, job->input, output, own->len);
}

static int in_software(const operation* job, unsigned char* output) {
  pynq_ecc_is_repeating = true;
  const int ret = job->generator ? mbedtls_rsa_private(job->key, job->generator,
                                                       job->generator_state, job->input, output)
                                 : mbedtls_rsa_public(job->key, job->input, output);
  pynq_ecc_is_repeating = false;
  return ret;
}

static int compare(const operation* job, const result* from_core, unsigned char* output) {
  const int ret = in_software(job, output);
  if (ret != 0 || mbedtls_ct_memcmp(from_core->bytes, output, job->key->len) != 0) {
    pynq_ecc_report_rsa_difference(pynq_ecc_shim(), job->generator != NULL);
  }
  return ret;
}

/* The result failed the core's check. If software's passes, the key is sound and the core is not.
 */
static int explain_refusal(const operation* job, result* scratch) {
  const int ret = in_software(job, scratch->bytes);
  if (ret != 0 || pynq_ecc_dispute_rsa_refusal(pynq_ecc_shim()) != PYNQ_ECC_DENY) return ret;
  return MBEDTLS_ERR_PLATFORM_HW_ACCEL_FAILED;
}

static int run(const operation* job, unsigned char* output) {
  if (pynq_ecc_is_repeating) return PYNQ_ECC_DECLINED;
  WIPED_RESULT answer;
  const pynq_ecc_decision decision = on_core(job, answer.bytes);
  if (decision == PYNQ_ECC_USE_SOFTWARE) return PYNQ_ECC_DECLINED;
  if (decision == PYNQ_ECC_DENY) return MBEDTLS_ERR_PLATFORM_HW_ACCEL_FAILED;
  if (decision == PYNQ_ECC_COMPARE) return compare(job, &answer, output);
  const int ret = decision == PYNQ_ECC_BAD_INPUT ? explain_refusal(job, &answer) : 0;
  if (ret == 0) memcpy(output, answer.bytes, job->key->len);
  return ret;
}

int pynq_ecc_rsa_public_hook(mbedtls_rsa_context* key, const unsigned char* input,
                             unsigned char* output) {
  return run(&(operation){.key = key, .input = input}, output);
}

int pynq_ecc_rsa_private_hook(mbedtls_rsa_context* key, pynq_ecc_generator* generator,
                              void* generator_state, const unsigned char* input,
                              unsigned char* output) {
#ifdef MBEDTLS_RSA_NO_CRT
  return PYNQ_ECC_DECLINED; /* the key has no CRT parts */
#endif
  return run(&(operation){key, generator, generator_state, input}, output);
}

void pynq_ecc_rsa_runs_in_software(void) {
  pynq_ecc_count_software_rsa(pynq_ecc_shim());
}
