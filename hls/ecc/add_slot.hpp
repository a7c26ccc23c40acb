// What an instruction's adder slot does: sums, selections, comparisons, checks and constants.
#pragma once

#include "ladder.hpp"
#include "mod_halve.hpp"
#include "pynq_ecc_program.hpp"
#include "verdict.hpp"

namespace ecc {

struct AddSlot {
  ModAddSub adder;
  uint64_t constant[kNumberBits / 64];
  ap_uint<kAddOpBits> op;
  RegisterIndex target;
  ap_uint<kFlagBits> flag;

  Number result;  // stays until the next one
  RegisterIndex result_target;

  void reset() { op = kAddIdle; }

  // The second clock of the instruction before. Returns whether `result` is new.
  bool finish(const Number& input, Verdict& verdict) {
    if (op == kAddLess) verdict.set_flag(flag, adder.borrowed());
    if (op == kAddEqual) verdict.set_flag(flag, adder.subtracted_equals());
    if (op < kAddAdd) return false;

    // Constants and inputs join before the carries. Four sources and two selects are one LUT a bit.
    const bool from_outside = op >= kAddConstant;
    const bool second = either(from_outside, adder.corrects(), op == kAddInput);
    const SplitSum outside = {either(second, constant_number(), input), 0};
    result = either(from_outside, adder.sum(second), outside).total();
    result_target = target;
    return true;
  }

  // The first clock. Returns any reasons to refuse the command.
  uint32_t start(const Instruction& in, const Number& a, const Number& b, const Ladder& ladder,
                 const Verdict& verdict, unsigned curve) {
    const bool condition = in.flag() == kFlagBit    ? ladder.bit()
                           : in.flag() == kFlagSwap ? ladder.swap()
                                                    : verdict.flag(in.flag());
    const unsigned immediate = in.add_a() | in.add_b() << kAddABits;
    op = in.add_op();
    target = in.add_target();
    flag = in.flag();

    Addends of_a = subtraction(a, b, in.modulus(), curve);
    if (op == kAddAdd) of_a = addition(a, b, in.modulus(), curve);
    if (op == kAddSelect) of_a = unchanged(a);
    // Again four sources and two selects.
    const bool uses_a = op != kAddScalar && (op != kAddSelect || condition);
    const bool second = op == kAddHalve || op == kAddScalar;
    adder.clock(selection(uses_a, either(second, of_a, halving(a, curve)),
                          unchanged(either(second, b, ladder.ring))));

    const unsigned row = constant_row(immediate, ladder, curve);
    for (int j = 0; j < kNumberBits / 64; ++j) constant[j] = kConstants[row][j];

    if (op == kAddScalar && ladder.steps != immediate) return kControlFault;
    const bool fails = (op == kAddRequire && !condition) || (op == kAddForbid && condition);
    return uint32_t(fails) << in.add_target();
  }

 private:
  // Each curve has its named constants, then its table: x and y for each digit of each step.
  unsigned constant_row(unsigned immediate, const Ladder& ladder, unsigned curve) const {
    unsigned row = immediate;
    if (kHasTable && op == kAddTable) {
      row = kNamedConstants + ((unsigned(ladder.steps) - 1) << (kDigitBits + 1) |
                               unsigned(ladder.digit()) << 1 | (immediate & 1));
    }
    unsigned first = 0;
    for (unsigned other = 1; other < kCurves; ++other) {
      if (curve == other) first = kFirstConstants[other];
    }
    return (first + row) % kConstantRows;
  }

  Number constant_number() const {
    Number number = 0;
    for (int j = 0; j < kWords; ++j) set_word(number, j, constant[j / 2] >> (j % 2 * kWordBits));
    return number;
  }
};

}  // namespace ecc
