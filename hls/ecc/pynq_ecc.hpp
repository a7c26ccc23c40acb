#pragma once

#include <stdint.h>

#include "pynq_ecc_layout.h"

// Runs the command that stands in the buffer, and leaves the response there.
void pynq_ecc(uint32_t buffer[PYNQ_ECC_BUFFER_WORDS]);
