/* The C library's device, for the tests to load with ctypes. Each loaded file is another copy. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "device.h"
#include "power_of_two.h"

/* It is never freed, as the library asks. */
pynq_ecc_device* create(const char* path) {
  pynq_ecc_device* const self = malloc(sizeof *self);
  pynq_ecc_init_device(self, path);
  return self;
}

bool open_core(pynq_ecc_device* self, pynq_ecc_reason* reason) {
  pynq_ecc_description unused;
  return pynq_ecc_open(self, PYNQ_ECC_WAIT, &unused, reason);
}

/* So that the tests' process does not run out of descriptors. */
void discard(pynq_ecc_device* self) {
  close(self->broker.socket.descriptor);
  self->broker.socket.descriptor = -1;
}

/* The operands and the results are at their offsets in `buffer`, which is the test's own. */
pynq_ecc_outcome run(pynq_ecc_device* self, unsigned operation, unsigned curve, bool hardened,
                     uint32_t* buffer, pynq_ecc_reason* reason) {
  pynq_ecc_call call = {.operation = operation, .curve = curve, .hardened = hardened};
  for (unsigned i = 0; i < PYNQ_ECC_OPERAND_COUNT; i++) {
    memcpy(&call.in.all[i], buffer + pynq_ecc_operand_offsets[i], sizeof(pynq_ecc_number));
  }
  const pynq_ecc_outcome outcome = pynq_ecc_run(self, &call, reason);
  memcpy(buffer + PYNQ_ECC_AT_RESULT_X, &call.x, sizeof call.x);
  memcpy(buffer + PYNQ_ECC_AT_RESULT_Y, &call.y, sizeof call.y);
  return outcome;
}

/* The parts go in as `pynq_ecc_rsa_numbers` has them. The constant is worked out here. */
pynq_ecc_outcome run_rsa(pynq_ecc_device* self, unsigned code, unsigned size, bool hardened,
                         uint64_t e, unsigned bits, pynq_ecc_rsa_numbers* numbers,
                         pynq_ecc_reason* reason) {
  pynq_ecc_call call = {
      .operation = code, .curve = PYNQ_ECC_RSA_CURVE_CODE, .hardened = hardened, .rsa = numbers};
  memcpy(&call.in.scalar, &e, sizeof e);
  pynq_ecc_power_of_two(&numbers->in.constant, pynq_ecc_rsa_sizes[size].constant_bits,
                        &numbers->in.modulus, bits);
  return pynq_ecc_run(self, &call, reason);
}
