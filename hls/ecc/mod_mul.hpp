// The pipelined multiplier: a * b mod p, or either half of the integer product.
//
// It takes a new product every kPasses clocks. The stages are: operands, DSP slices, columns (once
// for each pass), fold, word sums, carries. The halves serve Montgomery reduction modulo the group
// orders, and shifts.
#pragma once

#include "fold.hpp"

namespace ecc {

struct ModMul {
  static constexpr int kStages = kPasses + 4;
  static_assert(kMultiplyLatency == kStages + 1, "the scheduler must know this latency");

  ap_uint<kMulOpBits> ops[kStages];
  RegisterIndex targets[kStages];

  Product product;
  Folded folded[kWords];
  bool lower_half_overflows;
  SplitSum plain;
  SplitSum reduced;

  Number result;  // stays until the next one
  RegisterIndex result_target;

  void reset() {
    for (int stage = 0; stage < kStages; ++stage) {
#pragma HLS UNROLL
      ops[stage] = kMulIdle;
    }
  }

  // Returns whether `result` is new. `curve` must stay the same while a product is under way.
  bool clock(unsigned op, const Number& a, const Number& b, RegisterIndex target, unsigned curve) {
    const bool finished = ops[kStages - 1] != kMulIdle;
    if (finished) {
      result = choose(ops[kStages - 1]);
      result_target = targets[kStages - 1];
    }
    add_words(ops[kStages - 2], curve);
    fold_columns(ops[kStages - 3], curve);
    product.clock(op != kMulIdle, a, b, ops[1] != kMulIdle);

    for (int stage = kStages - 1; stage > 0; --stage) {
      ops[stage] = ops[stage - 1];
      targets[stage] = targets[stage - 1];
    }
    ops[0] = op;
    targets[0] = target;
    return finished;
  }

 private:
  void fold_columns(unsigned op, unsigned curve) {
    Number words = 0;
    Number carries = 0;
    for (int j = 0; j < kWords; ++j) {
      set_word(words, j, product.columns[j]);
      if (j > 0) set_word(carries, j, carry_of(product.columns[j - 1]));
    }
    lower_half_overflows = op == kMulHigh && split_sum(words, carries, false).rippled().overflows();

    if (op == kMulLow) {
      for (int j = 0; j < kWords; ++j) folded[j] = product.columns[j];
    } else if (op == kMulHigh) {
      for (int j = 1; j < kWords; ++j) folded[j] = product.columns[kWords + j];
      folded[0] = product.columns[kWords] + carry_of(product.columns[kWords - 1]);
    } else if (kAllCurves && curve == PYNQ_ECC_CURVE_P256) {
      fold<PrimeP256>(product.columns, folded);
    } else if (kAllCurves && curve == PYNQ_ECC_CURVE_CURVE25519) {
      fold<Prime25519>(product.columns, folded);
    } else {
      fold<PrimeP384>(product.columns, folded);
    }
  }

  Candidates candidates_for(unsigned op, unsigned curve) const {
    if (op != kMulModular) return carried(folded);
    if (kAllCurves && curve == PYNQ_ECC_CURVE_P256) return candidates<PrimeP256>(folded);
    if (kAllCurves && curve == PYNQ_ECC_CURVE_CURVE25519) return candidates<Prime25519>(folded);
    return candidates<PrimeP384>(folded);
  }

  void add_words(unsigned op, unsigned curve) {
    const Candidates sums = candidates_for(op, curve);
    plain = split_sum(sums.words, sums.plain, lower_half_overflows);
    reduced = split_sum(sums.words | sums.padding, sums.reduced, false);
  }

  Number choose(unsigned op) const {
    const SplitSum less_p = reduced.rippled();
    return either(op == kMulModular && less_p.overflows(), plain.rippled(), less_p).total();
  }
};

}  // namespace ecc
