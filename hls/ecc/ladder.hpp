// The ladder unit: it scans a scalar from the top, and steers the Montgomery ladder's swaps.
//
// The scalar goes round a ring, and the bits in use are read from the ring itself. After the last
// step the program compares the ring with its own copy, so a bit that was flipped at any time, or a
// step too many or too few, shows. The step's arithmetic is in flow/engines/ecc/formulas/ladder.py.
#pragma once

#include "mod_add_sub.hpp"

namespace ecc {

struct Ladder {
  Number ring;
  ap_uint<kStepBits> steps;  // since the load

  // The bit that came round last, and whether it differs from the one before.
  bool bit() const { return ring[0]; }
  bool swap() const { return ring[0] != ring[1]; }

  // The bits that came round last, for the generator's table.
  ap_uint<kDigitBits> digit() const { return bits_of<kDigitBits>(ring, 0); }

  void clock(unsigned op, const Number& scalar) {
    if (op == kLadderLoad) {
      ring = scalar;
      steps = 0;
    } else if (op != kLadderIdle) {
      ring = op == kLadderNextBit ? rotated(1) : rotated(kDigitBits);
      steps = steps + 1;
    }
  }

 private:
  Number rotated(int count) const { return ring << count | ring >> (kNumberBits - count); }
};

// Half of a conditional swap. Both operands are read either way, so no address depends on a secret.
inline Addends selection(bool condition, const Addends& if_set, const Addends& if_clear) {
  return either(condition, if_clear, if_set);
}

}  // namespace ecc
