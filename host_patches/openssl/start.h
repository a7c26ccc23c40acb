/* The provider's one context in a process, however many of OpenSSL's contexts load it. */
#ifndef PYNQ_ECC_PROVIDER_START_H
#define PYNQ_ECC_PROVIDER_START_H

#include "packets.h"

/* The first call of either opens the core, and takes a channel of the packet engine. */
pynq_ecc_context* pynq_ecc_provider(void);
pynq_ecc_packets* pynq_ecc_engine(void);

/* Tell whether a decision is PYNQ_ECC_DENY, and if so say why in OpenSSL's queue of errors. */
bool pynq_ecc_is_denied(pynq_ecc_decision decision);

/* Tell whether the core gave a result. */
static inline bool pynq_ecc_has_answered(pynq_ecc_decision decision) {
  return decision == PYNQ_ECC_USE_RESULT || decision == PYNQ_ECC_COMPARE;
}

#endif
