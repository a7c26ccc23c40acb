#include "start.h"

#include <openssl/err.h>
#include <pthread.h>
#include <stdlib.h>

#include "log.h"
#include "sessions.h"

static pynq_ecc_context context;
static pynq_ecc_packets packets;

static void log_totals(void) {
  pynq_ecc_report_totals(&context.report);
}

/* Without a core under `require`, the provider still loads, and fails each operation. If it failed
 * to load, OpenSSL could go on in software. */
static void start(void) {
  pynq_ecc_begin_log();
  pynq_ecc_begin(&context, pynq_ecc_write_log_line);
  pynq_ecc_begin_packets(&packets, &context);
  pynq_ecc_count_tls_sessions();
  atexit(log_totals);
}

pynq_ecc_context* pynq_ecc_provider(void) {
  static pthread_once_t started = PTHREAD_ONCE_INIT;
  pthread_once(&started, start);
  return &context;
}

pynq_ecc_packets* pynq_ecc_engine(void) {
  pynq_ecc_provider();
  return &packets;
}

bool pynq_ecc_is_denied(pynq_ecc_decision decision) {
  if (decision != PYNQ_ECC_DENY) return false;
  ERR_raise_data(ERR_LIB_PROV, ERR_R_OPERATION_FAIL, "pynq-ecc: the policy forbids software: %.*s",
                 (int)sizeof context.report.live->last_error, context.report.live->last_error);
  return true;
}
