#include "start.h"

#include <pthread.h>
#include <stdlib.h>

#include "pynq_ecc.h"
#include "pynq_ecc_reload.h"

static pynq_ecc_context context;
static pthread_once_t started = PTHREAD_ONCE_INIT;
static pynq_ecc_logger* _Atomic chosen_logger;
static int start_result;

static void start_unasked(void) {
  pynq_ecc_begin(&context, chosen_logger);
  atexit(pynq_ecc_log_totals);
}

static void start_on_request(void) {
  start_result = pynq_ecc_begin(&context, chosen_logger) ? 0 : -1;
}

int pynq_ecc_start(pynq_ecc_logger* logger) {
  chosen_logger = logger;
  pthread_once(&started, start_on_request);
  return start_result;
}

void pynq_ecc_log_totals(void) {
  pynq_ecc_report_totals(&context.report);
}

void pynq_ecc_set_loading_key(bool is_loading) {
  pynq_ecc_excuse_software(is_loading);
}

pynq_ecc_context* pynq_ecc_shim(void) {
  pthread_once(&started, start_unasked);
  return &context;
}
