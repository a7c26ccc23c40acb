/* Getting channels of the packet engine, from the kernel module or from an emulator. */
#ifndef PYNQ_ECC_ENGINE_H
#define PYNQ_ECC_ENGINE_H

#include "reason.h"

/* A running channel. Its descriptor maps its own doorbell and memory, and nothing else. */
typedef struct {
  int descriptor;
  unsigned number; /* only on an emulator */
} channel;

/* Take back what an earlier broker had lent. */
void begin_engine(void);

/* Tell whether the loaded design has the engine. Any thread may ask. */
bool has_engine(void);

/* Return PYNQ_ECC_BROKER_DONE, or else PYNQ_ECC_BROKER_BUSY or _FAILED with a reason. */
unsigned start_channel(channel* started, pynq_ecc_reason* reason);

/* Stop it and tell its client, who keeps the memory. That is freed once the client lets go. */
void revoke_channel(const channel* lent);

#endif
