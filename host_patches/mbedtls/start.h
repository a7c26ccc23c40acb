/* The shim's context. mbedTLS has nowhere to carry one, so a program has just this. */
#ifndef PYNQ_ECC_START_H
#define PYNQ_ECC_START_H

#include "policy.h"

/* Return the context, which is begun now if the program has not called pynq_ecc_start(). */
pynq_ecc_context* pynq_ecc_shim(void);

#endif
