/* Being a guest in a process that may have closed streams, or a limit on the size of files. */
#ifndef PYNQ_ECC_PROCESS_H
#define PYNQ_ECC_PROCESS_H

#include <signal.h>

typedef struct {
  int descriptors[3];
} pynq_ecc_placeholders;

/* Keep descriptors that are opened from now on off 0, 1 and 2. If a session had one of those
 * numbers, whatever the program printed would be sent to the broker. */
pynq_ecc_placeholders pynq_ecc_reserve_streams(void);
void pynq_ecc_release_streams(const pynq_ecc_placeholders* placeholders);

typedef struct {
  sigset_t mask;
} pynq_ecc_signal_state;

/* Between these two, a write that would raise SIGXFSZ or SIGPIPE only fails. The first clears
 * errno, and the second needs it as that write left it. */
pynq_ecc_signal_state pynq_ecc_mute_write_signals(void);
void pynq_ecc_restore_write_signals(const pynq_ecc_signal_state* before);

#endif
