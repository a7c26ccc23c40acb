// The core's one port on the buffer: a word read or written in a clock, never both.
#pragma once

#include "verdict.hpp"

namespace ecc {

// The count is written, then the status, and one more clock ends the loop.
constexpr unsigned kCyclesFromCount = 3;

struct BufferPort {
  Number number;  // shifts a word at a time, in at the top and out at the bottom
  uint32_t word;  // the last one read
  bool word_arrived;

  void reset() { word_arrived = false; }

  void clock(uint32_t buffer[PYNQ_ECC_BUFFER_WORDS], unsigned op, unsigned address,
             const Number& operand, const Verdict& verdict, const Word& command,
             const Word& cycles) {
    uint32_t out = 0;
    if (op == kPortWriteNumber || (op == kPortWriteResult && !verdict.refused())) {
      out = word_of(number, 0);
    }
    if (op == kPortEcho) out = word;
    if (op == kPortWriteCommand) out = command;
    if (op == kPortWriteCycles) out = cycles + kCyclesFromCount;
    if (op == kPortWriteStatus) out = verdict.status();

    if (op == kPortTake) {
      number = operand;
    } else if (word_arrived || op == kPortWriteNumber || op == kPortWriteResult) {
      number = number >> kWordBits;
      set_word(number, kWords - 1, word);
    }
    word_arrived = op == kPortRead;

    if (op == kPortRead) {
      word = buffer[address];
    } else if (op >= kPortZero) {
      buffer[address] = out;
    }
  }
};

}  // namespace ecc
