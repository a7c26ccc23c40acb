// Reading the registers: one bank that the multiplier writes, and one that the adder writes.
//
// A bank is never asked for a value in the clock after it was stored. Each unit's latest result is
// forwarded, and the scheduler keeps that distance for the rest.
#pragma once

#include "number.hpp"

namespace ecc {

struct ReadPort {
  Number stored_sum;
  Number stored_product;
  bool wants_product;
  bool forwarded;

  Number operand(const Number& latest_sum, const Number& latest_product) const {
    return either(wants_product, either(forwarded, stored_sum, latest_sum),
                  either(forwarded, stored_product, latest_product));
  }

  void load(unsigned address, const Number (&sums)[kRegisters],
            const Number (&products)[kRegisters]) {
    stored_sum = sums[address % kRegisters];
    stored_product = products[address % kRegisters];
  }

  // The targets are those of the results that the units will hold in the next clock.
  void steer(unsigned address, RegisterIndex sum_target, RegisterIndex product_target) {
    wants_product = address >= kRegisters;
    forwarded =
        RegisterIndex(address) == RegisterIndex(wants_product ? product_target : sum_target);
  }
};

}  // namespace ecc
