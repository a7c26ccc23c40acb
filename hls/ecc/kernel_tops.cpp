#include "kernel_tops.hpp"

#include "ladder.hpp"
#include "mod_halve.hpp"
#include "mod_mul.hpp"

using namespace ecc;

static Number clock_adder(ModAddSub& adder, const Addends& addends) {
  const Number earlier = adder.sum(adder.corrects()).total();
  adder.clock(addends);
  return earlier;
}

bool mod_mul_top(unsigned op, unsigned curve, Number a, Number b, Number& result) {
#pragma HLS PIPELINE II = 1
#pragma HLS INLINE recursive
  static ModMul multiplier;
  // clang-format off
#pragma HLS ARRAY_PARTITION variable=multiplier.ops type=complete dim=0
#pragma HLS ARRAY_PARTITION variable=multiplier.targets type=complete dim=0
#pragma HLS ARRAY_PARTITION variable=multiplier.folded type=complete dim=0
#pragma HLS ARRAY_PARTITION variable=multiplier.product.pairs type=complete dim=0
#pragma HLS ARRAY_PARTITION variable=multiplier.product.columns type=complete dim=0
  // clang-format on
  const bool finished = multiplier.clock(op, a, b, 0, curve);
  result = multiplier.result;
  return finished;
}

Number mod_add_sub_top(bool subtract, unsigned modulus, unsigned curve, Number a, Number b) {
#pragma HLS PIPELINE II = 1
#pragma HLS INLINE recursive
  static ModAddSub adder;
  return clock_adder(adder,
                     subtract ? subtraction(a, b, modulus, curve) : addition(a, b, modulus, curve));
}

Number mod_halve_top(unsigned curve, Number a) {
#pragma HLS PIPELINE II = 1
#pragma HLS INLINE recursive
  static ModAddSub adder;
  return clock_adder(adder, halving(a, curve));
}

Number ladder_top(unsigned op, Number a, Number b, Number& ring) {
#pragma HLS PIPELINE II = 1
#pragma HLS INLINE recursive
  static ModAddSub adder;
  static Ladder ladder;
  const Number earlier = clock_adder(adder, selection(ladder.swap(), unchanged(b), unchanged(a)));
  ring = ladder.ring;
  ladder.clock(op, a);
  return earlier;
}
