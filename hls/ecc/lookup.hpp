// What the adder's slot can give besides sums: constants, the limb memory's rows and the inverse.
//
// The address is worked out while the instruction is decoded, the block RAMs are read as it
// executes, and `value` is there two clocks later. Each of these moves crosses much of the chip.
#pragma once

#include "inverter.hpp"
#include "ladder.hpp"
#include "pynq_ecc_program.hpp"

namespace ecc {

using Row = ap_uint<bits_to_hold(kLimbRows - 1)>;

inline unsigned immediate_of(const Instruction& in) {
  return in.add_a() | in.add_b() << kAddABits;
}

struct Lookup {
  ap_uint<bits_to_hold(kConstantRows - 1)> constant_row;
  Row row;

  uint64_t constant[kNumberBits / 64];
  Number limb;
  Row put_row;
  bool puts;
  bool from_limbs;
  bool from_inverter;
  bool inverter_top;

  Number value;

  void reset() { puts = false; }

  // `operand` is the a of the instruction before `executing`.
  void clock(const Instruction& decoding, const Instruction& executing, const Number& operand,
             Number (&limbs)[kLimbRows], const Ladder& ladder, const Inverter& inverter,
             unsigned curve) {
    value = constant_number();
    if (kHasLimbMemory && from_limbs) value = limb;
    if (kHasInverter && from_inverter) {
      value = either(inverter_top, inverter.lower(), inverter.top());
    }

    for (int j = 0; j < kNumberBits / 64; ++j) constant[j] = kConstants[constant_row][j];
    if (kHasLimbMemory) {
      limb = limbs[row];
      if (puts) limbs[put_row] = operand;
    }
    put_row = row;
    puts = executing.add_op() == kAddPut;
    from_limbs = executing.add_op() == kAddFetch;
    from_inverter = executing.add_op() == kAddInverse;
    inverter_top = (immediate_of(executing) & 1) != 0;

    constant_row = row_of_constant(decoding, ladder, curve);
    const unsigned window = decoding.port_op() == kPortAtWindow ? unsigned(ladder.window()) : 0;
    row = decoding.address() | window;
  }

 private:
  // Each curve has its named constants, then its table: x and y for each digit of each step.
  static unsigned row_of_constant(const Instruction& in, const Ladder& ladder, unsigned curve) {
    unsigned row = immediate_of(in);
    if (kHasTable && in.add_op() == kAddTable) {
      row = kNamedConstants + ((unsigned(ladder.steps) - 1) << (kDigitBits + 1) |
                               unsigned(ladder.digit()) << 1 | (row & 1));
    }
    unsigned first = 0;
    for (unsigned other = 1; other < kCurves; ++other) {
      if (curve == other) first = kFirstConstants[other];
    }
    return first + row;
  }

  Number constant_number() const {
    Number number = 0;
    for (int j = 0; j < kWords; ++j) set_word(number, j, constant[j / 2] >> (j % 2 * kWordBits));
    return number;
  }
};

}  // namespace ecc
