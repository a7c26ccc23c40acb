// What the emulator needs of a simulation of the core.
#pragma once

#include <stdint.h>

#include "pynq_ecc_layout.h"

// Starts the core on these buffer words, and returns with the words that it left when it is done.
void run_core(uint32_t buffer[PYNQ_ECC_BUFFER_WORDS]);
