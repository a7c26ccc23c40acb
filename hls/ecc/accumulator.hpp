// Sums of whole products, for numbers of many limbs. A limb is 384 bits.
//
// It adds the product's columns to its own, with no carries. A limb leaves by the multiplier's last
// stages, which run the carries, and what they push out is kept for the next limb. So the limbs
// that `EMIT` gives in turn are those of one exact sum.
#pragma once

#include "product.hpp"

namespace ecc {

// A limb takes the lower halves of its own products, and the upper halves of the limb before.
constexpr uint64_t kHalfBound = uint64_t(kMostTerms * kColumnTerms) << kWordBits;
using UpperColumn = ap_uint<bits_to_hold(kHalfBound - 1)>;
using LowerColumn = ap_uint<bits_to_hold(2 * kHalfBound - 1)>;
using Spill = ap_uint<bits_to_hold(2 * kHalfBound - 1) - kWordBits>;

// What a product does to the accumulator.
struct Accumulation {
  bool adds;
  bool moves_on;
  bool clears;
};

inline Accumulation accumulation(unsigned op) {
  return {kHasAccumulator && op >= kMulAccumulate, kHasAccumulator && op >= kMulEmit,
          kHasAccumulator && op == kMulFinish};
}

struct Accumulator {
  LowerColumn lower[kWords];
  UpperColumn upper[kWords];
  Spill spill;  // what the last limb's top column held above its word
  bool carry;   // out of the last limb's words

  // Gives the lowest limb's columns, this product included.
  void add(Accumulation how, const Column (&columns)[kColumns], LowerColumn (&limb)[kWords]) {
    for (int j = 0; j < kWords; ++j) {
      limb[j] = lower[j] + columns[j];
      const UpperColumn next = upper[j] + columns[kWords + j];
      if (how.adds) {
        lower[j] = either(how.moves_on, limb[j], LowerColumn(next));
        upper[j] = next;
      }
      if (how.moves_on) upper[j] = 0;
      if (how.clears) lower[j] = 0;
    }
  }

  void keep_spill(Accumulation how, Spill above) {
    if (how.moves_on) spill = either(how.clears, above, Spill(0));
  }

  void keep_carry(Accumulation how, bool overflows) {
    if (how.moves_on) carry = overflows && !how.clears;
  }
};

}  // namespace ecc
