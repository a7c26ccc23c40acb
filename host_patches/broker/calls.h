/* A session's turn at the core. */
#ifndef PYNQ_ECC_CALLS_H
#define PYNQ_ECC_CALLS_H

#include "turns.h"

/* Answer its next request, and those behind it for as long as nobody else waits. Nothing of them
 * stays in the window or in the broker's memory. */
void serve(session* served);

#endif
