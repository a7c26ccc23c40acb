/* A provider hears nothing of the work that a program gives to another. But libssl tells all who
 * ask of each new session, whatever its library context and its property query. */
#include "sessions.h"

#include <openssl/crypto.h>

#include "start.h"

static uint64_t public_key_work(const pynq_ecc_stats* live) {
#define PLUS(counter) +__atomic_load_n(&live->counter, __ATOMIC_RELAXED)
  return PYNQ_ECC_FOR_EACH_PUBLIC_KEY_COUNTER(PLUS);
}

static void count_session(void* session, void* value, CRYPTO_EX_DATA* data, int index, long number,
                          void* argument) {
  (void)session, (void)value, (void)data, (void)index, (void)number, (void)argument;
  pynq_ecc_stats* const live = pynq_ecc_provider()->report.live;
  const uint64_t work = public_key_work(live);
  if (__atomic_fetch_add(&live->tls_sessions, 1, __ATOMIC_RELAXED) == 0) {
    __atomic_store_n(&live->work_before_tls, work, __ATOMIC_RELAXED);
  }
}

void pynq_ecc_count_tls_sessions(void) {
  CRYPTO_get_ex_new_index(CRYPTO_EX_INDEX_SSL_SESSION, 0, NULL, count_session, NULL, NULL);
}
