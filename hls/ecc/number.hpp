// The representation that every unit shares.
//
// A number is a plain unsigned 384-bit integer, and a field element is always fully reduced; the
// 256-bit curves leave the upper words zero. A carry chain of that length takes 12 ns, so all
// arithmetic is on 32-bit words.
//
// A unit is a struct whose members are its registers. Its clock() is one rising edge: it updates
// the last pipeline stage first, so that each stage sees what the one before it held. Its reset()
// sets the control registers only, since a start-up multiplexer would break the DSP cascades.
// No unit's timing depends on a value.
#pragma once

#include <ap_int.h>
#include <stdint.h>

#include "bits.hpp"
#include "pynq_ecc_isa.hpp"

namespace ecc {

using common::bits_of;
using common::bits_to_hold;
using common::either;

constexpr int kWordBits = 32;
constexpr int kWords = PYNQ_ECC_NUMBER_WORDS;
constexpr int kNumberBits = kWords * kWordBits;

using Word = ap_uint<kWordBits>;
using Number = ap_uint<kNumberBits>;
using RegisterIndex = ap_uint<kAddTargetBits>;

inline Word word_of(const Number& number, int index) {
  return bits_of<kWordBits>(number, index * kWordBits);
}

inline void set_word(Number& number, int index, const Word& word) {
  number.range((index + 1) * kWordBits - 1, index * kWordBits) = word;
}

}  // namespace ecc
