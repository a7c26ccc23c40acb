// The pipelined multiplier: a * b mod p, either half of the integer product, or a sum of products.
//
// It takes a new product every kPasses clocks. The stages are: operands, DSP slices, columns (once
// for each pass), fold, word sums, carries, choice. The halves serve Montgomery reduction modulo
// the group orders, and shifts.
#pragma once

#include "accumulator.hpp"
#include "fold.hpp"

namespace ecc {

// A product's way through the last stages. Each of these steers hundreds of bits, so it must come
// straight from a register.
struct Way {
  bool gives_result;
  bool modular;
  bool on_p256;
  bool on_25519;
  bool high;
  Accumulation accumulation;
};

inline Way way_of(unsigned op, unsigned curve) {
  const bool modular = op == kMulModular;
  return {op != kMulIdle && op != kMulAccumulate,
          modular,
          kAllCurves && modular && curve == PYNQ_ECC_CURVE_P256,
          kAllCurves && modular && curve == PYNQ_ECC_CURVE_CURVE25519,
          op == kMulHigh,
          accumulation(op)};
}

struct ModMul {
  static constexpr int kStages = kPasses + 5;
  static_assert(kMultiplyLatency == kStages + 1, "the scheduler must know this latency");
  static_assert(!kHasAccumulator || 2 * kHalfBound <= uint64_t(1) << kFoldedBits,
                "the accumulator's columns must fit the fold's");

  ap_uint<kMulOpBits> ops[kPasses + 1];  // until the columns are complete
  RegisterIndex targets[kStages];
  bool started;
  Way folding, adding, rippling;
  bool finishing;

  Product product;
  Accumulator accumulator;
  Folded folded[kWords];
  Carries lower_carries;  // of the lower half's words, when the upper one is wanted
  ap_uint<kWords> lower_passes;
  SplitSum plain;
  SplitSum reduced;
  Choice choice;

  Number result;  // stays until the next one
  RegisterIndex result_target;

  void reset() {
    for (int stage = 0; stage <= kPasses; ++stage) {
#pragma HLS UNROLL
      ops[stage] = kMulIdle;
    }
  }

  // Returns whether `result` is new. `start` is whether `op` is any but idle. `curve` must stay the
  // same while a product is under way.
  bool clock(bool start, unsigned op, const Number& a, const Number& b, RegisterIndex target,
             unsigned curve) {
    const bool finished = finishing;
    if (finished) {
      result = choice.sum().total();
      result_target = targets[kStages - 1];
    }
    const bool limb_carry = accumulator.carry;
    ripple();
    add_words(limb_carry);
    fold_columns();
    product.clock(start, a, b, started);

    finishing = rippling.gives_result;
    rippling = adding;
    adding = folding;
    folding = way_of(ops[kPasses], curve);
    started = start;
    for (int stage = kPasses; stage > 0; --stage) ops[stage] = ops[stage - 1];
    for (int stage = kStages - 1; stage > 0; --stage) targets[stage] = targets[stage - 1];
    ops[0] = op;
    targets[0] = target;
    return finished;
  }

 private:
  void fold_columns() {
    Number words = 0;
    Number carries = 0;
    for (int j = 0; j < kWords; ++j) {
      set_word(words, j, product.columns[j]);
      if (j > 0) set_word(carries, j, carry_of(product.columns[j - 1]));
    }
    const SplitSum lower_half = split_sum(words, carries, false);
    lower_carries = lower_half.carries;
    lower_passes = lower_half.passes();

    LowerColumn limb[kWords];
    if (kHasAccumulator) accumulator.add(folding.accumulation, product.columns, limb);

    if (kAllCurves && folding.on_p256) {
      fold<PrimeP256>(product.columns, folded);
    } else if (kAllCurves && folding.on_25519) {
      fold<Prime25519>(product.columns, folded);
    } else if (folding.modular) {
      fold<PrimeP384>(product.columns, folded);
    } else if (kHasAccumulator && folding.accumulation.adds) {
      for (int j = 0; j < kWords; ++j) folded[j] = limb[j];
    } else if (folding.high) {
      for (int j = 1; j < kWords; ++j) folded[j] = product.columns[kWords + j];
      folded[0] = product.columns[kWords] + carry_of(product.columns[kWords - 1]);
    } else {
      for (int j = 0; j < kWords; ++j) folded[j] = product.columns[j];
    }
  }

  Candidates chosen_candidates() const {
    if (kAllCurves && adding.on_p256) return candidates<PrimeP256>(folded);
    if (kAllCurves && adding.on_25519) return candidates<Prime25519>(folded);
    if (adding.modular) return candidates<PrimeP384>(folded);
    Candidates sums = carried(folded);
    if (kHasAccumulator && adding.accumulation.adds) set_word(sums.plain, 0, accumulator.spill);
    return sums;
  }

  void add_words(bool limb_carry) {
    const Candidates sums = chosen_candidates();
    const bool from_below = adding.high && run_carries(lower_passes, lower_carries)[kWords];
    const bool from_last_limb = kHasAccumulator && adding.accumulation.adds && limb_carry;
    plain = split_sum(sums.words, sums.plain, from_below || from_last_limb);
    reduced = split_sum(sums.words | sums.padding, sums.reduced, false);
    if (kHasAccumulator) {
      accumulator.keep_spill(adding.accumulation, folded[kWords - 1] >> kWordBits);
    }
  }

  void ripple() {
    const SplitSum whole = plain.rippled();
    const SplitSum less_p = reduced.rippled();
    choice.clock(rippling.modular && less_p.overflows(), whole, less_p);
    if (kHasAccumulator) accumulator.keep_carry(rippling.accumulation, whole.overflows());
  }
};

}  // namespace ecc
