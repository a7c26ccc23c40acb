/* SHA-512's block function in NEON's 64-bit registers, as FIPS 180-4, section 6.4.2, defines it.
 *
 * A stock client chooses SHA-384, and in plain C on a 32-bit ARM that is half of what the core
 * leaves of a handshake. GCC would move 64-bit sums and shifts to pairs of ordinary registers, so
 * those are written as instructions. */
#include "number.h"
#include "pynq_ecc_hooks.h"

#ifdef PYNQ_ECC_NEON_SHA512
#include <arm_neon.h>

typedef uint32x2_t word;

static word add(word a, word b) {
  word sum;
  __asm__("vadd.i64 %P0, %P1, %P2" : "=w"(sum) : "w"(a), "w"(b));
  return sum;
}

#define SHIFT(x, bits)                                                    \
  ({                                                                      \
    word shifted;                                                         \
    __asm__("vshr.u64 %P0, %P1, %2" : "=w"(shifted) : "w"(x), "i"(bits)); \
    shifted;                                                              \
  })

#define ROTATE(x, bits)                                                         \
  ({                                                                            \
    word rotated = SHIFT(x, bits);                                              \
    __asm__("vsli.64 %P0, %P1, %2" : "+w"(rotated) : "w"(x), "i"(64 - (bits))); \
    rotated;                                                                    \
  })

static word load(const uint64_t* from) {
  return vreinterpret_u32_u8(vld1_u8((const uint8_t*)from));
}

void pynq_ecc_sha512_block(uint64_t state[8], const unsigned char block[128],
                           const uint64_t constants[80]) {
  word schedule[80];
  for (unsigned t = 0; t < 16; t++) {
    schedule[t] = vreinterpret_u32_u8(vrev64_u8(vld1_u8(block + 8 * t)));
  }
#pragma GCC unroll 4
  for (unsigned t = 16; t < 80; t++) {
    const word early = schedule[t - 15], late = schedule[t - 2];
    schedule[t] = add(add(ROTATE(early, 1) ^ ROTATE(early, 8) ^ SHIFT(early, 7), schedule[t - 16]),
                      add(ROTATE(late, 19) ^ ROTATE(late, 61) ^ SHIFT(late, 6), schedule[t - 7]));
  }

  word a = load(state), b = load(state + 1), c = load(state + 2), d = load(state + 3);
  word e = load(state + 4), f = load(state + 5), g = load(state + 6), h = load(state + 7);
#pragma GCC unroll 8
  for (unsigned t = 0; t < 80; t++) {
    const word choice = vbsl_u32(e, f, g), majority = vbsl_u32(a ^ b, c, b);
    const word first = add(add(add(h, choice), add(load(constants + t), schedule[t])),
                           ROTATE(e, 14) ^ ROTATE(e, 18) ^ ROTATE(e, 41));
    const word second = add(ROTATE(a, 28) ^ ROTATE(a, 34) ^ ROTATE(a, 39), majority);
    h = g, g = f, f = e, e = add(d, first);
    d = c, c = b, b = a, a = add(first, second);
  }

  word last[8] = {a, b, c, d, e, f, g, h};
  for (unsigned i = 0; i < 8; i++) {
    vst1_u8((uint8_t*)(state + i), vreinterpret_u8_u32(add(load(state + i), last[i])));
  }
  PYNQ_ECC_WIPE(last);
  PYNQ_ECC_WIPE(schedule);
}
#endif
