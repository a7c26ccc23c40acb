// A 384-bit addition in two clocks: the words first, the carries between them afterwards.
#pragma once

#include "number.hpp"

namespace ecc {

using Carries = ap_uint<kWords + 1>;

// Its value is words + the sum of carries[j] * 2^(32 j).
struct SplitSum {
  Number words;
  Carries carries;

  // Bit j says that word j is all ones, and so passes a carry on.
  ap_uint<kWords> passes() const {
    uint32_t mask = 0;
    for (int j = 0; j < kWords; ++j) mask |= uint32_t(word_of(words, j).and_reduce()) << j;
    return mask;
  }

  // The same value, with each carry run as far as it goes. A word that made a carry is at most
  // 2^32 - 2 and cannot also pass one on, so every word receives at most one.
  SplitSum rippled() const {
    const Carries through = passes();
    const Carries arrived = through + carries;
    return {words, Carries(arrived ^ through)};
  }

  // These two are for a rippled sum.
  bool overflows() const { return carries[kWords]; }

  Number total() const {
    Number sum = 0;
    for (int j = 0; j < kWords; ++j) set_word(sum, j, word_of(words, j) + ap_uint<1>(carries[j]));
    return sum;
  }
};

inline SplitSum split_sum(const Number& x, const Number& y, bool carry) {
  Number words = 0;
  uint32_t carries = carry;
  for (int j = 0; j < kWords; ++j) {
    const ap_uint<kWordBits + 1> sum = word_of(x, j) + word_of(y, j);
    set_word(words, j, sum);
    carries |= uint32_t(sum[kWordBits]) << (j + 1);
  }
  return {words, carries};
}

}  // namespace ecc
