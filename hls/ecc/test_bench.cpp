// The self-checking bench for Vitis's C simulation and co-simulation.
//
// Each vector is one call. flow/engines/ecc/vectors.py takes its answer from the gmpy2 reference,
// and its cycle count from the program.
#include <stdio.h>

#include "pynq_ecc.hpp"

namespace {

constexpr unsigned kRequestWords = PYNQ_ECC_REQUEST_END - PYNQ_ECC_REQUEST_BEGIN;
constexpr unsigned kResponseWords = PYNQ_ECC_RESPONSE_END - PYNQ_ECC_RESPONSE_BEGIN;
// The fields of a public RSA command. A private one would take co-simulation too long.
constexpr unsigned kRsaWords = PYNQ_ECC_AT_RSA_P - PYNQ_ECC_AT_RSA_MODULUS;

// Stands in every other word beforehand, so that one the core leaves unwritten shows.
constexpr uint32_t kStale = 0xa5a5a5a5;

struct Vector {
  const char* name;
  uint32_t request[kRequestWords];
  uint32_t response[kResponseWords];
  uint32_t rsa_before[kRsaWords];
  uint32_t rsa_after[kRsaWords];
};

#include "test_vectors.hpp"

bool passes(const Vector& vector) {
  uint32_t buffer[PYNQ_ECC_BUFFER_WORDS];
  for (uint32_t& word : buffer) word = kStale;
  for (unsigned i = 0; i < kRequestWords; ++i) {
    buffer[PYNQ_ECC_REQUEST_BEGIN + i] = vector.request[i];
  }
  for (unsigned i = 0; i < kRsaWords; ++i)
    buffer[PYNQ_ECC_AT_RSA_MODULUS + i] = vector.rsa_before[i];

  pynq_ecc(buffer);

  bool right = true;
  const auto expect = [&](unsigned at, uint32_t word) {
    if (buffer[at] == word) return;
    // One line for a call, since a wrong number differs in every word.
    if (right) printf("FAIL %s: word %u is %08x, not %08x\n", vector.name, at, buffer[at], word);
    right = false;
  };
  expect(PYNQ_ECC_AT_IDENTITY, PYNQ_ECC_IDENTITY);
  expect(PYNQ_ECC_AT_VERSION, PYNQ_ECC_VERSION);
  for (unsigned i = 0; i < kResponseWords; ++i) {
    expect(PYNQ_ECC_RESPONSE_BEGIN + i, vector.response[i]);
  }
  for (unsigned i = 0; i < kRequestWords; ++i) expect(PYNQ_ECC_REQUEST_BEGIN + i, 0);
  for (unsigned i = 0; i < kRsaWords; ++i) expect(PYNQ_ECC_AT_RSA_MODULUS + i, vector.rsa_after[i]);
  if (right) printf("ok   %s: %u cycles\n", vector.name, buffer[PYNQ_ECC_AT_CYCLES]);
  return right;
}

}  // namespace

int main() {
  unsigned failures = 0;
  for (const Vector& vector : kVectors) failures += passes(vector) ? 0 : 1;
  printf("%u of %zu calls failed\n", failures, sizeof kVectors / sizeof kVectors[0]);
  return failures == 0 ? 0 : 1;
}
