// The ladder unit: it scans a scalar, and steers the Montgomery ladder's swaps and the tables.
//
// The scalar goes round a ring, and the bits in use are read from the ring itself. After the last
// step the program compares the ring with its own copy, so a bit that was flipped at any time, or a
// step too many or too few, shows. The step's arithmetic is in flow/engines/ecc/formulas/ladder.py.
#pragma once

#include "number.hpp"

namespace ecc {

struct Ladder {
  Number ring;
  ap_uint<kStepBits> steps;  // since the load

  // The bit that came round last, and whether it differs from the one before.
  bool bit() const { return ring[0]; }
  bool swap() const { return ring[0] != ring[1]; }

  // The lowest bits, for the generator's table and for the limb memory.
  ap_uint<kDigitBits> digit() const { return bits_of<kDigitBits>(ring, 0); }
  ap_uint<kWindowBits> window() const { return bits_of<kWindowBits>(ring, 0); }

  void clock(bool load, unsigned op, const Number& scalar) {
    if (load) {
      ring = scalar;
      steps = 0;
    } else if (op != kLadderIdle) {
      const bool downward = kHasLimbMemory && op == kLadderDropWindow;
      const Number upward = either(op == kLadderNextBit, rotated(kDigitBits), rotated(1));
      ring = either(downward, upward, rotated(kNumberBits - kWindowBits));
      steps = steps + 1;
    }
  }

 private:
  Number rotated(int count) const { return ring << count | ring >> (kNumberBits - count); }
};

}  // namespace ecc
