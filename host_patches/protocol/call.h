/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* One call of the core: what goes in, and what comes of it. */
#ifndef PYNQ_ECC_CALL_H
#define PYNQ_ECC_CALL_H

#include "number.h"
#include "pynq_ecc_tables.h"

typedef enum {
  PYNQ_ECC_DONE,
  PYNQ_ECC_REFUSED_INPUT, /* `status` says why */
  PYNQ_ECC_UNSUPPORTED,   /* this build of the core lacks the command */
  PYNQ_ECC_FAILED,        /* the core is missing, hung or faulty */
} pynq_ecc_outcome;

/* An RSA call's long numbers, which are too large for every call to carry. */
typedef struct {
  pynq_ecc_rsa_parts in;
  pynq_ecc_long_number result;
} pynq_ecc_rsa_numbers;

/* It holds secrets: declare it as a PYNQ_ECC_WIPED_CALL. */
typedef struct {
  /* From the caller, but for the tag, the randomiser and the blinding, which are drawn for it. */
  unsigned operation, curve;
  bool hardened;
  uint32_t tag;
  pynq_ecc_operands in;
  pynq_ecc_rsa_numbers* rsa; /* with RSA's curve code, and else NULL. The caller wipes them */

  /* From the answer. The results are zero unless the call is done. */
  pynq_ecc_number x, y;
  uint32_t status, cycles;
  uint32_t bus_words; /* that the broker read and wrote; a wait for the core counts as one */
} pynq_ecc_call;

static inline void pynq_ecc_wipe_call(pynq_ecc_call* call) {
  PYNQ_ECC_WIPE(*call);
}

/* The type of a call that is wiped on every way out of its function. */
#define PYNQ_ECC_WIPED_CALL __attribute__((cleanup(pynq_ecc_wipe_call))) pynq_ecc_call

#endif
