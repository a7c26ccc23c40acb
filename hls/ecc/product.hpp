// The integer product on the DSP slices: 384 x kPassBits bits a clock, low bits of b first.
#pragma once

#include "number.hpp"

namespace ecc {

// A DSP48E1 multiplies 17 by 24 unsigned bits.
constexpr int kDigitBitsA = 17;
constexpr int kDigitBitsB = 24;
constexpr int kPassBits = kNumberBits / kPasses;
constexpr int kRows = kPassBits / kDigitBitsB;
static_assert(kPasses >= 2 && kRows * kDigitBitsB * kPasses == kNumberBits, "2, 4, 8 or 16 passes");

// Two cascaded slices fit in a clock, and halve the number of terms left to add in LUTs.
constexpr int kPairStride = 2 * kDigitBitsA;
constexpr int kPairs = (kNumberBits + kPairStride - 1) / kPairStride;
using Pair = ap_uint<kPairStride + kDigitBitsB>;

// The product is the sum of column j * 2^(32 j). A column adds a word from the even and from the
// odd pairs of each row, a word of the pass before and a carry, so it is below kColumnTerms * 2^32.
constexpr int kColumns = 2 * kWords;
constexpr int kColumnTerms = 2 * kRows + 2;
constexpr int kColumnCarryBits = bits_to_hold(kColumnTerms - 1);
using Column = ap_uint<kWordBits + kColumnCarryBits>;
using ColumnCarry = ap_uint<kColumnCarryBits>;

inline ColumnCarry carry_of(const Column& column) {
  return bits_of<kColumnCarryBits>(column, kWordBits);
}

// The bits of value * 2^offset from `begin` up, `width` of them.
inline uint64_t overlap(uint64_t value, int offset, int begin, int width) {
  const int shift = begin - offset;
  if (shift >= 64 || shift <= -width) return 0;
  return (shift >= 0 ? value >> shift : value << -shift) & ((uint64_t(1) << width) - 1);
}

struct Product {
  Number a;
  Number b;  // shifts down by a pass each clock
  Pair pairs[kRows][kPairs];
  Column columns[kColumns];
  // The upper half of `columns` and the carries into it, or zeros before a first pass. Flip-flops
  // clear themselves for nothing, where a mask would be one more LUT on the longest path.
  Word earlier_words[kWords];
  ColumnCarry earlier_carries[kWords];

  // `columns` holds new_a * new_b for one clock, kPasses + 2 clocks after `start`.
  // `started` is `start` a clock later.
  void clock(bool start, const Number& new_a, const Number& new_b, bool started) {
    accumulate();
    hand_on(started);
    multiply();
    b = b >> kPassBits;
    if (start) {
      a = new_a;
      b = new_b;
    }
  }

 private:
  void multiply() {
    using Tile = ap_uint<kDigitBitsA + kDigitBitsB>;
    for (int row = 0; row < kRows; ++row) {
      const auto digit = bits_of<kDigitBitsB>(b, row * kDigitBitsB);
      for (int pair = 0; pair < kPairs; ++pair) {
        const auto digits = bits_of<kPairStride>(a, pair * kPairStride);
        const Tile low = bits_of<kDigitBitsA>(digits, 0) * digit;
        const Tile upper = bits_of<kDigitBitsA>(digits, kDigitBitsA) * digit;
        // Unbound, a product and its sum become one slice of three clocks in Vitis.
#pragma HLS BIND_OP variable = low op = mul impl = dsp latency = 0
#pragma HLS BIND_OP variable = upper op = mul impl = dsp latency = 0
        // At most (2^17 - 1)(2^24 - 1) + 2^24 - 1, which is below 2^41.
        const Tile high = upper + bits_of<kDigitBitsB>(low, kDigitBitsA);
        pairs[row][pair] = Pair(high) << kDigitBitsA | Pair(bits_of<kDigitBitsA>(low, 0));
      }
    }
  }

  // One column of this pass's rows plus the upper half of the passes before, which has moved down.
  uint64_t column_sum(int begin, int width) const {
    uint64_t words = 0;
    uint64_t carries = 0;
    for (int j = 0; j < kWords; ++j) {
      words |= overlap(earlier_words[j], j * kWordBits, begin, width);
      carries |= overlap(earlier_carries[j], j * kWordBits, begin, width);
    }
    uint64_t sum = words + carries;
    for (int row = 0; row < kRows; ++row) {
      for (int parity = 0; parity < 2; ++parity) {
        uint64_t lane = 0;  // every other pair: these do not overlap
        for (int pair = 0; pair < kPairs; ++pair) {
          if (pair % 2 != parity) continue;
          lane |= overlap(pairs[row][pair], row * kDigitBitsB + pair * kPairStride, begin, width);
        }
        sum += lane;
      }
    }
    return sum;
  }

  // A pass enters at the top of the lower half, whose finished bits move down to make room.
  void accumulate() {
    constexpr int kPassWords = kPassBits / kWordBits;
    Column next[kColumns];
#pragma HLS ARRAY_PARTITION variable = next type = complete
    for (int j = 0; j < kWords; ++j) {
      next[kWords + j] = column_sum(kPassBits + j * kWordBits, kWordBits);
    }
    if (kPassBits % kWordBits == 0) {
      for (int j = 0; j < kWords - kPassWords; ++j) next[j] = columns[j + kPassWords];
      // Its carry has gone into this pass's first column.
      next[kWords - kPassWords - 1] = Word(columns[kWords - 1]);
      for (int j = 0; j < kPassWords; ++j) {
        next[kWords - kPassWords + j] = column_sum(j * kWordBits, kWordBits);
      }
    } else {
      // Carries would move off the word boundaries, so a narrow pass is finished as one column.
      constexpr int kWidth = kPassBits % kWordBits == 0 ? kWordBits : kPassBits;
      const uint64_t entering = column_sum(0, kWidth);
      Number lower = 0;
      for (int j = 0; j < kWords; ++j) set_word(lower, j, columns[j]);
      lower = lower >> kWidth | Number(entering) << (kNumberBits - kWidth);
      for (int j = 0; j < kWords; ++j) next[j] = word_of(lower, j);
      next[kWords - 1] = next[kWords - 1] | Column(entering >> kWidth) << kWordBits;
    }
    for (int j = 0; j < kColumns; ++j) columns[j] = next[j];
  }

  void hand_on(bool started) {
    for (int j = 0; j < kWords; ++j) {
      earlier_words[j] = either(started, Word(columns[kWords + j]), Word(0));
      earlier_carries[j] = either(started, carry_of(columns[kWords + j - 1]), ColumnCarry(0));
    }
  }
};

}  // namespace ecc
