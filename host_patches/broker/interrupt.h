/* Sleeping until the core's interrupt, through Linux's uio_pdrv_genirq. The interrupt is only a
 * hint: the caller looks at the core afterwards, so a line that is dead costs time and no more. */
#ifndef PYNQ_ECC_INTERRUPT_H
#define PYNQ_ECC_INTERRUPT_H

#include "window.h"

/* Sleep for a while, or until the command ends. The window must be a device, and not a plain file.
 * False means that it has no interrupt. */
bool pynq_ecc_wait_for_interrupt(const pynq_ecc_window* window, int64_t waited);

#endif
