// GHASH (NIST SP 800-38D, section 6.4), a word in a clock: each is a digit of the product with H.
#pragma once

#include "mac_step.hpp"

namespace cipher {

struct Ghash {
  using Element = ap_uint<128>;  // bit i is the coefficient of x^i

  Element hash;     // of the whole blocks so far
  Element product;  // of this block's words so far
  Element power;    // H times x^32 for each of those
  Word masked, tag;

  void clock(bool idle, const MacStep& step, const Word (&key)[kBlockWords]) {
    Word words[kBlockWords];
    Element h = 0;
    for (int i = 0; i < kBlockWords; ++i) {
      words[i] = bits_of<32>(hash, 32 * i);
      h = h | Element(reflected(key[i])) << 32 * i;
    }
    const Word digit = pick(words, step.index) ^ reflected(step.word);
    tag = masked;
    masked = reflected(digit);

    Element sum = product, shifted = power;
    for (int i = 0; i < 32; ++i) {
      sum = sum ^ either((digit >> i & 1) != 0, Element(0), shifted);
      shifted = times_x(shifted);
    }
    const bool absorbs = step.kind == MacStep::kAbsorb, ends = absorbs && step.ends_block();
    const bool restarts = idle || ends || step.kind == MacStep::kStart;
    power = either(restarts, either(absorbs, power, shifted), h);
    product = either(restarts, either(absorbs, product, sum), Element(0));
    hash = either(idle, either(ends, hash, sum), Element(0));
  }

 private:
  // GCM counts each byte's bits from the top.
  static Word reflected(Word word) {
    Word result = 0;
    for (int i = 0; i < 8; ++i) result |= (word >> i & 0x01010101) << (7 - i);
    return result;
  }

  // x^128 = x^7 + x^2 + x + 1
  static Element times_x(const Element& value) {
    const Element top = value >> 127;
    return (value << 1 | top) ^ (top << 7 | top << 2 | top << 1);
  }
};

}  // namespace cipher
