// Widths, slices and choices, in forms that both Vitis and the lowering make into plain wiring.
#pragma once

#include <ap_int.h>
#include <stdint.h>

namespace common {

constexpr int bits_to_hold(uint64_t largest) {
  int bits = 1;
  while (largest >> bits != 0) ++bits;
  return bits;
}

template <int kBits, int kWidth>
ap_uint<kBits> bits_of(const ap_uint<kWidth>& value, int lowest) {
  return ap_uint<kBits>(value >> lowest);
}

// By value, since a choice between references would be a choice between addresses.
template <class Value>
Value either(bool take_second, Value first, Value second) {
  if (take_second) first = second;
  return first;
}

}  // namespace common
