// The C simulation: the kernel's own source, compiled for this machine.
#include "pynq_ecc.hpp"
#include "simulation.hpp"

void run_core(uint32_t buffer[PYNQ_ECC_BUFFER_WORDS]) {
  pynq_ecc(buffer);
}
