// Each kernel by itself, for its own report (`make hls KERNEL=`) and its own tests.
//
// A call is one clock. What a top returns belongs to the operands of an earlier call.
#pragma once

#include "number.hpp"

// True when `result` is new, kMultiplyLatency - 1 calls after its operands.
bool mod_mul_top(unsigned op, unsigned curve, ecc::Number a, ecc::Number b, ecc::Number& result);

// These two answer kAddLatency - 1 calls after their operands.
ecc::Number mod_add_sub_top(bool subtract, unsigned modulus, unsigned curve, ecc::Number a,
                            ecc::Number b);
ecc::Number mod_halve_top(unsigned curve, ecc::Number a);

// Which of a and b the ladder would double now. Then it loads a as the scalar, or moves on in it.
ecc::Number ladder_top(bool load, unsigned op, ecc::Number a, ecc::Number b, ecc::Number& ring);

// What the inverter holds now, and whether that is minus the inverse.
bool mod_inv_top(bool start, ecc::Number x, ecc::Number modulus, ecc::Number& lower,
                 ecc::Number& top);
