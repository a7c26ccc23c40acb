// The engine works on one 32-bit word in a clock. Its first byte in memory is its lowest.
#pragma once

#include "bits.hpp"
#include "pynq_ecc_cipher_layout.h"

namespace cipher {

using common::bits_of;
using common::bits_to_hold;
using common::either;

using Word = uint32_t;
using Bytes = ap_uint<bits_to_hold(PYNQ_ECC_CIPHER_MOST_TEXT_BYTES)>;
using BlockIndex = ap_uint<2>;  // of a word in a block of 16 bytes

constexpr int kBlockWords = 4;
constexpr int kNonceWords = PYNQ_ECC_CIPHER_NONCE_BYTES / 4;

inline Word rotate_left(Word word, int count) {
  return count == 0 ? word : word << count | word >> (32 - count);
}

inline Word big_endian(Word word) {
  return rotate_left(word & 0x00ff00ff, 24) | rotate_left(word & 0xff00ff00, 8);
}

// One of some registers. A variable index would make a RAM of them.
template <class Value, int kCount>
Value pick(const Value (&values)[kCount], unsigned index) {
  Value rest[kCount];
  for (int i = 0; i < kCount; ++i) rest[i] = values[i];
  for (int step = 1; step < kCount; step *= 2) {
    for (int i = 0; i + step < kCount; i += 2 * step) {
      rest[i] = either((index & step) != 0, rest[i], rest[i + step]);
    }
  }
  return rest[0];
}

// Moves the words towards index 0, so that they end up in the order in which they came.
template <int kCount>
void shift_in(Word (&words)[kCount], Word newest) {
  for (int i = 0; i + 1 < kCount; ++i) words[i] = words[i + 1];
  words[kCount - 1] = newest;
}

template <int kCount>
void wipe(Word (&words)[kCount]) {
  for (int i = 0; i < kCount; ++i) words[i] = 0;
}

// A bit for each byte of the last word that a run of so many bytes uses.
inline unsigned last_lanes(unsigned bytes) {
  return 0x731f >> 4 * (bytes & 3) & 0xf;
}

// The words that are left of a run. Whether there are any is a register, as much depends on it.
struct Countdown {
  ap_uint<bits_to_hold(PYNQ_ECC_CIPHER_MOST_TEXT_BYTES / 4 + 1)> left;
  bool any;

  bool last() const { return left == 1; }

  // For the words that hold these bytes, when `skipped` others come first.
  void cover(Bytes bytes, unsigned skipped = 0) {
    left = (unsigned(bytes) + skipped + 3) >> 2;
    any = bytes != 0;
  }

  void step() {
    any = any && !last();
    left = left - 1;
  }
};

}  // namespace cipher
