// A 384-bit addition in three clocks: the words, the carries between them, and their total.
#pragma once

#include "number.hpp"

namespace ecc {

using Carries = ap_uint<kWords + 1>;

// Runs each carry as far as it goes. A word that made a carry is at most 2^32 - 2 and cannot also
// pass one on, so every word receives at most one.
inline Carries run_carries(const Carries& through, const Carries& made) {
  const Carries arrived = through + made;
  return arrived ^ through;
}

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

  // The same value, with its carries run.
  SplitSum rippled() const { return {words, run_carries(passes(), carries)}; }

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

// The last clock of a sum: one of two candidates takes its carries.
//
// Running the carries, choosing by the last of them and adding them in are each short in logic. But
// each crosses the whole width of the number, and it is those wires that would set the clock.
struct Choice {
  Number first;
  Number second;
  Carries carries;
  bool takes_second;

  // Both must be rippled.
  void clock(bool take_second, const SplitSum& if_clear, const SplitSum& if_set) {
    first = if_clear.words;
    second = if_set.words;
    carries = either(take_second, if_clear.carries, if_set.carries);
    takes_second = take_second;
  }

  SplitSum sum() const { return {either(takes_second, first, second), carries}; }
};

}  // namespace ecc
