// The adder: a + b or a - b modulo p, n or 2^384, in two clocks, and one every clock.
//
// The first clock adds word by word, both without and with the correction. The second runs the
// carries, which say which of the two is in range. Operands must be below the modulus, except that
// a + 0 reduces any a below twice the modulus.
#pragma once

#include "moduli.hpp"
#include "split_sum.hpp"

namespace ecc {

enum Correct { kCorrectNever, kCorrectAlways, kCorrectIfItOverflows, kCorrectIfBorrowed };

// x + y + carry, and perhaps the correction, modulo 2^384.
struct Addends {
  Number x;
  Number y;
  bool carry;
  Number correction;
  Correct when;
};

inline Addends addition(const Number& a, const Number& b, unsigned modulus, unsigned curve) {
  // The moduli are odd, so negating one needs no carry. Adding 0 changes nothing, chosen or not.
  Number negated = ~modulus_of(modulus, curve) | Number(1);
  if (modulus != kModulusField && modulus != kModulusOrder) negated = 0;
  return {a, b, false, negated, kCorrectIfItOverflows};
}

inline Addends subtraction(const Number& a, const Number& b, unsigned modulus, unsigned curve) {
  return {a, ~b, true, modulus_of(modulus, curve), kCorrectIfBorrowed};
}

inline Addends unchanged(const Number& a) {
  return {a, 0, false, 0, kCorrectNever};
}

struct ModAddSub {
  static_assert(kAddLatency == 2, "the scheduler must know this latency");

  SplitSum plain;
  SplitSum corrected;
  bool top_carry;  // the bit that the three-way sum pushed out
  ap_uint<2> when;

  // These are for the addends of the clock before.
  bool corrects() const {
    if (when == kCorrectIfItOverflows) return top_carry || corrected.rippled().overflows();
    return when == kCorrectAlways || (when == kCorrectIfBorrowed && borrowed());
  }

  SplitSum sum(bool correct) const { return either(correct, plain.rippled(), corrected.rippled()); }
  bool borrowed() const { return !plain.rippled().overflows(); }
  bool subtracted_equals() const { return plain.passes().and_reduce(); }

  void clock(const Addends& in) {
    const Number differ = in.x ^ in.y;
    const Number majority = (differ & in.correction) | (Number(~differ) & in.x);
    plain = split_sum(in.x, in.y, in.carry);
    corrected = split_sum(differ ^ in.correction, majority << 1, in.carry);
    top_carry = majority[kNumberBits - 1];
    when = in.when;
  }
};

}  // namespace ecc
