// 1 / x modulo any odd m, by Bernstein and Yang's divsteps: one a clock, beside the other units.
//
// Start from f = m, g = x, d = 0, e = 1 and delta = 1/2. A step keeps d x = f and e x = g (mod m):
//
//   g odd and delta > 0:  delta, f, g, d, e = 1 - delta, g, (g - f) / 2, e, (e - d) / 2
//   g odd:                delta,    g,    e = 1 + delta,    (g + f) / 2,    (e + d) / 2
//   g even:               delta,    g,    e = 1 + delta,    g / 2,          e / 2
//
// where e first loses m if it is odd. After the number of steps that isa.py gives, g is 0 and f is
// 1 or -1. Further steps change neither f nor d, so nothing counts them. A step adds at most m / 2
// to the larger of |d| and |e|, so both stay below 443 m, and their sum fits 11 more bits than m.
//
// Only the lowest bits decide a step. So the numbers are cut into lanes, each a clock behind the
// one below it, and no carry or select is wider than a lane. The bit that halving brings down into
// a lane is the lowest of the sum that the lane above is making in the same clock.
#pragma once

#include "number.hpp"

namespace ecc {

constexpr int kLaneBits = (kNumberBits + kInverterTopBits) / kInverterLanes;
static_assert(kLaneBits * kInverterLanes == kNumberBits + kInverterTopBits, "lanes must be equal");

using LaneWord = ap_uint<kLaneBits>;
using LaneDifference = ap_uint<kLaneBits + 1>;  // its top bit is the borrow

// One step, as a lane hands it to the next.
struct Divstep {
  bool active;
  bool odd;
  bool swaps;
  bool takes_modulus;
  bool g_borrow;
  bool e_borrow;
  bool modulus_borrow;
};

struct Lane {
  LaneWord f, g, d, e, m;
};

// As one subtraction, which is one carry chain that needs only a LUT for each bit.
inline LaneDifference difference(LaneWord a, LaneWord b, bool borrow) {
  return ((a.to_uint64() << 1) - (b.to_uint64() << 1 | uint64_t(borrow))) >> 1;
}

struct Inverter {
  Lane lanes[kInverterLanes];
  Divstep steps[kInverterLanes];    // of the first, only `active` is a register
  ap_uint<kInverterTopBits> delta;  // less 1/2, in two's complement

  bool negated() const { return lanes[kInverterLanes - 1].f[kLaneBits - 1]; }

  Number lower() const {
    Number bits = 0;
    for (int j = 0; j < kInverterLanes; ++j) bits = bits | Number(lanes[j].d) << j * kLaneBits;
    return bits;
  }

  // With half its range added, so that it is not negative.
  Number top() const {
    const auto bits =
        bits_of<kInverterTopBits>(lanes[kInverterLanes - 1].d, kLaneBits - kInverterTopBits);
    return bits.to_uint64() ^ uint64_t(1) << (kInverterTopBits - 1);
  }

  // `x` must be below the modulus. A modulus of 0 stops the unit.
  void clock(bool start, const Number& x, const Number& modulus) {
    const Divstep first = decide();
    bool g_down = false;
    bool e_down = false;
    for (int j = kInverterLanes - 1; j >= 0; --j) {
      const Divstep handed = advance(j, either(j == 0, steps[j], first), g_down, e_down);
      if (j + 1 < kInverterLanes) steps[j + 1] = handed;
    }
    if (first.active) delta = first.swaps ? 0 - delta.to_uint64() : delta.to_uint64() + 1;

    if (start) {
      for (int j = 0; j < kInverterLanes; ++j) {
        const LaneWord m = bits_of<kLaneBits>(modulus, j * kLaneBits);
        lanes[j] = {m, bits_of<kLaneBits>(x, j * kLaneBits), 0, uint64_t(j == 0), m};
        steps[j] = {j == 0 && modulus[0], false, false, false, false, false, false};
      }
      delta = 0;
    }
  }

 private:
  Divstep decide() const {
    const Lane& lane = lanes[0];
    const bool odd = lane.g[0];
    const bool swaps = odd && !delta[kInverterTopBits - 1];
    // To add f is to subtract its complement, and one more.
    const bool adds = odd && !swaps;
    return {steps[0].active, odd, swaps, lane.e[0] != (odd && lane.d[0]), adds, adds, false};
  }

  static LaneWord subtrahend(const Divstep& step, LaneWord word) {
    return either(step.odd, LaneWord(0), either(step.swaps, LaneWord(~word), word));
  }

  static LaneWord with_top(LaneWord word, bool bit) {
    return word.to_uint64() | uint64_t(bit) << (kLaneBits - 1);
  }

  // `g_down` and `e_down` come from the lane above, and are replaced with this lane's.
  Divstep advance(int j, Divstep step, bool& g_down, bool& e_down) {
    Lane& lane = lanes[j];
    const LaneWord g = with_top(lane.g, g_down);
    const LaneWord e = with_top(lane.e, e_down);
    const LaneWord modulus = either(step.takes_modulus, LaneWord(0), lane.m);
    const LaneDifference twice_g = difference(g, subtrahend(step, lane.f), step.g_borrow);
    const LaneDifference partial = difference(e, subtrahend(step, lane.d), step.e_borrow);
    const LaneDifference twice_e = difference(partial, modulus, step.modulus_borrow);

    if (step.active) {
      const bool is_signed = j == kInverterLanes - 1;
      lane.g = with_top(LaneWord(twice_g) >> 1, is_signed && twice_g[kLaneBits - 1]);
      lane.e = with_top(LaneWord(twice_e) >> 1, is_signed && twice_e[kLaneBits - 1]);
      if (step.swaps) {
        lane.f = g;
        lane.d = e;
      }
    }
    g_down = step.active && twice_g[0];
    e_down = step.active && twice_e[0];
    step.g_borrow = twice_g[kLaneBits];
    step.e_borrow = partial[kLaneBits];
    step.modulus_borrow = twice_e[kLaneBits];
    return step;
  }
};

}  // namespace ecc
