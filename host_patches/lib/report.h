/* What an operator sees: the log, and the live record that `pynq-ecc info` reads. */
#ifndef PYNQ_ECC_REPORT_H
#define PYNQ_ECC_REPORT_H

#include <stdbool.h>

#include "pynq_ecc_stats.h"

/* Takes one line, without a newline. */
typedef void pynq_ecc_line_writer(int is_warning, const char* line);

typedef struct {
  pynq_ecc_line_writer* write_line; /* NULL until reporting has begun */
  pynq_ecc_stats* live; /* in shared memory, so forked children add to the same counters */
  pynq_ecc_stats unpublished;
} pynq_ecc_report;

#define PYNQ_ECC_COUNT(report, counter, amount) \
  ((void)__atomic_fetch_add(&(report)->live->counter, (amount), __ATOMIC_RELAXED))

/* A NULL writer means stderr. */
void pynq_ecc_begin_reporting(pynq_ecc_report* report, pynq_ecc_line_writer* writer);

void pynq_ecc_log(const pynq_ecc_report* report, bool is_warning, const char* format, ...)
    __attribute__((format(printf, 3, 4)));

void pynq_ecc_record_error(const pynq_ecc_report* report, const char* text);

/* Log the `totals:` line, if reporting has begun. */
void pynq_ecc_report_totals(const pynq_ecc_report* report);

#endif
