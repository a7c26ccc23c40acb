// a / 2 mod p, as work for the adder.
#pragma once

#include "mod_add_sub.hpp"

namespace ecc {

// An odd a becomes (a + p) / 2 = (a - 1) / 2 + (p + 1) / 2, which is at most p - 1.
inline Addends halving(const Number& a, unsigned curve) {
  return {a >> 1, 0, false, of_curve(curve, kHalves), a[0] ? kCorrectAlways : kCorrectNever};
}

}  // namespace ecc
