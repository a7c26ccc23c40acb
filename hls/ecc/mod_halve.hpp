// a / 2 mod p, as work for the adder, whose x must be a >> 1.
#pragma once

#include "mod_add_sub.hpp"

namespace ecc {

// An odd a becomes (a + p) / 2 = (a - 1) / 2 + (p + 1) / 2, which is at most p - 1.
inline SumMode halving(unsigned curve) {
  return {of_curve(curve, kHalves), false, false, kCorrectIfOdd};
}

}  // namespace ecc
