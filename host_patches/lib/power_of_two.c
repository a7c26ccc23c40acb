/* Long division, a word of the quotient at a time. */
#include "power_of_two.h"

#include <string.h>

#define MOST_WORDS (sizeof(pynq_ecc_long_number) / 4)

/* rest = rest * 2^32 mod divisor, for a rest below a divisor whose top bit is set. */
static void shift_in_a_word(uint32_t* rest, const uint32_t* divisor, unsigned words) {
  /* This is never below the true quotient, and at most 2 above it. */
  const uint64_t guess = ((uint64_t)rest[words - 1] << 32 | rest[words - 2]) / divisor[words - 1];
  const uint32_t quotient = guess > UINT32_MAX ? UINT32_MAX : (uint32_t)guess;
  uint32_t shifted = 0, owed = 0;
  for (unsigned i = 0; i < words; i++) {
    const uint64_t product = (uint64_t)quotient * divisor[i] + owed;
    const uint32_t next = rest[i];
    rest[i] = shifted - (uint32_t)product;
    owed = (uint32_t)(product >> 32) + (shifted < (uint32_t)product);
    shifted = next;
  }
  for (uint32_t debt = owed - shifted; debt > 0;) {
    uint64_t carry = 0;
    for (unsigned i = 0; i < words; i++) {
      carry += (uint64_t)rest[i] + divisor[i];
      rest[i] = (uint32_t)carry;
      carry >>= 32;
    }
    debt -= (uint32_t)carry;
  }
}

void pynq_ecc_power_of_two(pynq_ecc_long_number* power, unsigned exponent,
                           const pynq_ecc_long_number* modulus, unsigned bits) {
  /* Both numbers are scaled by 2^scale, which sets the divisor's top bit. */
  const unsigned words = (bits + 31) / 32, scale = 32 * words - bits;
  uint32_t divisor[MOST_WORDS], rest[MOST_WORDS + 1] = {0};
  memcpy(divisor, modulus, sizeof divisor);
  for (unsigned i = words; i-- > 0;) {
    const uint64_t pair = (uint64_t)divisor[i] << 32 | (i > 0 ? divisor[i - 1] : 0);
    divisor[i] = (uint32_t)(pair << scale >> 32);
  }
  rest[words - 2] = UINT32_C(1) << (exponent + scale) % 32;
  for (unsigned at = words - 2; at < (exponent + scale) / 32; at++) {
    shift_in_a_word(rest, divisor, words);
  }
  for (unsigned i = 0; i < words; i++) {
    rest[i] = (uint32_t)(((uint64_t)rest[i + 1] << 32 | rest[i]) >> scale);
  }
  memcpy(power, rest, sizeof *power);
}
