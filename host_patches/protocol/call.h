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

typedef enum {
  PYNQ_ECC_NO_FAULT,
  PYNQ_ECC_HOST_FAULT,    /* the host forbade the bus, or had no randomness */
  PYNQ_ECC_LOST_TURN,     /* another client may have used the core in mid-call */
  PYNQ_ECC_FOREIGN_CORE,  /* the identity is not ours */
  PYNQ_ECC_OTHER_VERSION, /* `version` says which */
  PYNQ_ECC_STILL_BUSY,    /* with an earlier call */
  PYNQ_ECC_UNFINISHED,    /* this call */
  /* From here on, the core answered, but wrongly. */
  PYNQ_ECC_WRONG_ECHO,
  PYNQ_ECC_WRONG_SUM,
  PYNQ_ECC_WRONG_VERDICT,
  PYNQ_ECC_WRONG_STATUS, /* neither OK nor one of the operation's refusals */
  PYNQ_ECC_WRONG_REPEAT, /* two runs of the call differ */
  PYNQ_ECC_WRONG_ANSWER, /* to the known-answer test */
} pynq_ecc_fault;

/* An RSA call's long numbers, which are too large for every call to carry. */
typedef struct {
  pynq_ecc_rsa_parts in;
  pynq_ecc_long_number result;
} pynq_ecc_rsa_numbers;

/* It holds secrets: declare it as a PYNQ_ECC_WIPED_CALL. */
typedef struct {
  /* From the caller. The exchange draws the randomiser and the blinding. */
  unsigned operation, curve;
  bool hardened;
  pynq_ecc_operands in;
  pynq_ecc_rsa_numbers* rsa; /* with RSA's curve code, and else NULL. The caller wipes them */

  /* From the exchange. The results are zero unless the call is done. */
  pynq_ecc_number x, y;
  pynq_ecc_number result_sum; /* it covers every result, so two runs are compared by it */
  uint32_t version, status, cycles;
  uint32_t bus_words; /* read and written; a wait for the core counts as one */
  uint32_t curves;    /* after the known-answer test: a bit for each curve that the core has */
  pynq_ecc_fault fault;
} pynq_ecc_call;

static inline void pynq_ecc_wipe_call(pynq_ecc_call* call) {
  PYNQ_ECC_WIPE(*call);
}

/* The type of a call that is wiped on every way out of its function. */
#define PYNQ_ECC_WIPED_CALL __attribute__((cleanup(pynq_ecc_wipe_call))) pynq_ecc_call

#endif
