/* Long division, a word of the quotient at a time. */
#include "power_of_two.h"

#include <string.h>

#define MOST_WORDS (sizeof(pynq_ecc_long_number) / 4)

/* Return the low word of a * b + addend + *carry, and leave the high one in *carry. */
static inline uint32_t multiply_add(uint32_t a, uint32_t b, uint32_t addend, uint32_t* carry) {
#if defined(__arm__) && defined(__ARM_FEATURE_SIMD32)
  /* GCC takes four instructions for this one. */
  __asm__("umaal %0, %1, %2, %3" : "+r"(addend), "+r"(*carry) : "r"(a), "r"(b));
  return addend;
#else
  const uint64_t sum = (uint64_t)a * b + addend + *carry;
  *carry = (uint32_t)(sum >> 32);
  return (uint32_t)sum;
#endif
}

static double top_of(const uint32_t* number, unsigned words) {
  return number[words - 1] * 0x1p32 + number[words - 2] + number[words - 3] * 0x1p-32;
}

/* A divisor whose top bit is set. Adding its complement and one is quicker than subtracting it. */
typedef struct {
  uint32_t complement[MOST_WORDS];
  unsigned words;
  double top;
} divisor;

/* rest = rest * 2^32 mod the divisor, for a rest below it. */
static void shift_in_a_word(uint32_t* rest, const divisor* by) {
  /* The Cortex-A9 divides only in floating point. That errs by less than 2^-18 here, so the guess
   * is never below the true quotient, and seldom 1 above it. */
  const unsigned words = by->words;
  const double guess = top_of(rest, words) / by->top * 0x1p32 + 0x1p-16;
  const uint32_t quotient = guess > UINT32_MAX ? UINT32_MAX : (uint32_t)guess;
  uint32_t shifted = 0, carry = quotient;
#pragma GCC unroll 8
  for (unsigned i = 0; i < words; i++) {
    const uint32_t next = rest[i];
    rest[i] = multiply_add(quotient, by->complement[i], shifted, &carry);
    shifted = next;
  }
  const bool overdrawn = shifted + carry != quotient;
  if (!overdrawn) return;
  carry = 0;
  for (unsigned i = 0; i < words; i++)
    rest[i] = multiply_add(1, ~by->complement[i], rest[i], &carry);
}

void pynq_ecc_power_of_two(pynq_ecc_long_number* power, unsigned exponent,
                           const pynq_ecc_long_number* modulus, unsigned bits) {
  /* Both numbers are scaled by 2^scale, which sets the divisor's top bit. */
  const unsigned words = (bits + 31) / 32, scale = 32 * words - bits;
  uint32_t scaled[MOST_WORDS], rest[MOST_WORDS + 1] = {0};
  divisor by = {.words = words};
  memcpy(scaled, modulus, sizeof scaled);
  for (unsigned i = words; i-- > 0;) {
    const uint64_t pair = (uint64_t)scaled[i] << 32 | (i > 0 ? scaled[i - 1] : 0);
    scaled[i] = (uint32_t)(pair << scale >> 32);
    by.complement[i] = ~scaled[i];
  }
  by.top = top_of(scaled, words);
  rest[words - 2] = UINT32_C(1) << (exponent + scale) % 32;
  for (unsigned at = words - 2; at < (exponent + scale) / 32; at++) shift_in_a_word(rest, &by);
  for (unsigned i = 0; i < words; i++) {
    rest[i] = (uint32_t)(((uint64_t)rest[i + 1] << 32 | rest[i]) >> scale);
  }
  memcpy(power, rest, sizeof *power);
}
