/* Shares the core: `worker CASES CHILDREN THREADS`. Each thread of the parent and of each child
 * runs every case in the file, and each process prints how many came out right. The children are
 * forked while the parent's threads are in mid-call. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "convert.h"
#include "mbedtls/ecdh.h"
#include "pynq_ecc.h"
#include "start.h"

enum { MOST_CASES = 4096, MOST_THREADS = 16 };

typedef struct {
  uint32_t operation, curve;
  pynq_ecc_number x, y, scalar, expected;
} test_case;

static test_case cases[MOST_CASES];
static size_t case_count;
static atomic_uint tried, right;

static int fresh_random(void* unused, unsigned char* output, size_t count) {
  (void)unused;
  return getentropy(output, count);
}

static bool through_mbedtls(const test_case* test, pynq_ecc_number* result) {
  const pynq_ecc_curve* const curve = &pynq_ecc_curves[test->curve];
  const bool is_p384 = test->curve == PYNQ_ECC_CURVE_P384;
  mbedtls_ecp_keypair key;
  mbedtls_mpi secret;
  mbedtls_ecp_keypair_init(&key);
  mbedtls_mpi_init(&secret);
  const bool done =
      !mbedtls_ecp_group_load(&key.grp,
                              is_p384 ? MBEDTLS_ECP_DP_SECP384R1 : MBEDTLS_ECP_DP_SECP256R1) &&
      !pynq_ecc_to_point(&key.Q, curve, &test->x, &test->y) &&
      !pynq_ecc_to_mpi(&key.d, curve, &test->scalar) &&
      !mbedtls_ecdh_compute_shared(&key.grp, &secret, &key.Q, &key.d, fresh_random, NULL) &&
      pynq_ecc_from_mpi(result, &secret);
  mbedtls_ecp_keypair_free(&key);
  mbedtls_mpi_free(&secret);
  return done;
}

static bool through_driver(const test_case* test, pynq_ecc_number* result) {
  pynq_ecc_call call = {.operation = test->operation,
                        .curve = test->curve,
                        .in = {{.x = test->x, .y = test->y, .scalar = test->scalar}}};
  pynq_ecc_reason reason = {"refused"};
  const bool done = pynq_ecc_run(&pynq_ecc_shim()->device, &call, &reason) == PYNQ_ECC_DONE;
  if (!done) fprintf(stderr, "%s\n", reason.text);
  *result = call.x;
  return done;
}

/* Each thread starts at another case, so that taking a neighbour's result would show. */
static void* run_cases(void* unused) {
  const size_t first = (size_t)gettid() * 7919;
  for (size_t i = 0; i < case_count; i++) {
    const test_case* const test = &cases[(first % case_count + i) % case_count];
    pynq_ecc_number result;
    const bool done = test->operation == PYNQ_ECC_OP_ECDH ? through_mbedtls(test, &result)
                                                          : through_driver(test, &result);
    tried++;
    right += done && pynq_ecc_equal(&result, &test->expected);
  }
  return unused;
}

static void start_threads(pthread_t threads[], int count) {
  right = 0;
  for (int i = 0; i < count; i++) {
    if (pthread_create(&threads[i], NULL, run_cases, NULL) != 0) abort();
  }
}

int main(int count, char** arguments) {
  FILE* const file = count == 4 ? fopen(arguments[1], "rb") : NULL;
  if (file == NULL || pynq_ecc_start(NULL) != 0) return 1;
  case_count = fread(cases, sizeof *cases, MOST_CASES, file);
  fclose(file);
  const int children = atoi(arguments[2]), thread_count = atoi(arguments[3]);
  if (thread_count > MOST_THREADS) return 1;

  pthread_t threads[MOST_THREADS];
  start_threads(threads, thread_count);
  bool is_parent = true;
  while (tried == 0) sched_yield();
  for (int i = 0; i < children && is_parent; i++) is_parent = fork() != 0;
  if (!is_parent) start_threads(threads, thread_count);
  for (int i = 0; i < thread_count; i++) pthread_join(threads[i], NULL);
  printf("%u\n", right);
  while (wait(NULL) > 0) continue;
  if (is_parent) pynq_ecc_log_totals();
  return 0;
}
