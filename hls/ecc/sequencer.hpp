// The sequencer. A command is a list of steps, and a step repeats a run of instructions.
//
// There is no branch: nothing but the command enters this unit. So the addresses that a command
// fetches are known in advance, and each step carries a signature of all those before it. That and
// a parity bit in each instruction catch a fault in any of these registers. A step may first call
// the loaded program, and the sequencer then stands still until the player has ended.
#pragma once

#include "player.hpp"
#include "pynq_ecc_program.hpp"

namespace ecc {

// The count starts ahead, by the clocks that remain when it is written: its own, the status's, and
// one that ends the loop.
constexpr unsigned kFirstCycle = 3;
// The opening's first instruction reads the command. It is fetched in two clocks, decoded, and
// executed.
constexpr unsigned kCommandCycle = kFirstCycle + 4;

struct Sequencer {
  ap_uint<32> cycles;
  bool begun;
  ap_uint<bits_to_hold(kInstructions - 1)> address, first, last;
  ap_uint<kRepeatsBits> repeats;
  ap_uint<kSignatureBits> signature;
  ap_uint<bits_to_hold(kSteps - 1)> step_index;
  ap_uint<7> entry;  // the command's row of kEntries
  bool loads_program, runs_program;
  Step next_step;
  Instruction fetched;  // the ROM is spread over the chip, so its word gets a clock to arrive
  Instruction decoding;
  Instruction executing;

  void reset() {
    cycles = kFirstCycle;
    begun = false;
    address = 0;
    last = kOpeningLength - 1;
    repeats = 0;
    signature = 0;
    decoding.bits = 0;
    executing.bits = 0;
  }

  // Whether the step that it takes in this clock calls the loaded program.
  bool calls() const { return address == last && repeats == 0 && next_step.calls() != 0; }

  // Returns whether it found a fault. `command` must be there from kCommandCycle + 1 on.
  bool clock(const Word& command, const Player& player) {
    bool fault = ap_uint<64>(executing.bits).xor_reduce();
    const Step step = next_step;
    executing.bits = decoding.bits;
    decoding.bits = kHasPrograms && player.has_fetched ? player.fetched() : fetched.bits;
    if (!begun) decoding.bits = 0;
    fetched.bits = kMicrocode[address];
    begun = true;
    next_step.bits = kPlan[step_index];
    if (!(kHasPrograms && player.busy)) fault = advance(step) || fault;

    if (cycles == kCommandCycle + 2) step_index = kEntries[entry];
    loads_program = entry == entry_index(kProgramOperation | 1 << PYNQ_ECC_HARDENED_SHIFT);
    runs_program = false;
    for (unsigned curve = 0; curve < kCurves; ++curve) {
      runs_program |= entry == entry_index(kProgramOperation | curve << PYNQ_ECC_CURVE_SHIFT);
    }
    entry = entry_index(command);
    cycles = cycles + 1;
    return fault;
  }

 private:
  // Returns whether a step's signature is wrong.
  bool advance(const Step& step) {
    bool fault = false;
    const unsigned feedback = bits_of<1>(signature, kSignatureBits - 1) == 0 ? 0 : kSignatureTaps;
    signature = (unsigned(signature) << 1) ^ feedback ^ unsigned(address);
    if (address != last) {
      address = address + 1;
    } else if (repeats != 0) {
      address = first;
      repeats = repeats - 1;
    } else {
      fault = signature != step.signature();
      address = first = step.first();
      last = step.last();
      repeats = step.repeats();
      step_index = step_index + 1;
    }
    return fault;
  }

  // A command with a stray bit becomes operation 0, which no curve has.
  static unsigned entry_index(uint32_t command) {
    constexpr uint32_t kUsed = 0xf | 3 << PYNQ_ECC_CURVE_SHIFT | 1 << PYNQ_ECC_HARDENED_SHIFT;
    const unsigned curve = command >> PYNQ_ECC_CURVE_SHIFT & 3;
    const unsigned hardened = command >> PYNQ_ECC_HARDENED_SHIFT & 1;
    return (command & ~kUsed) != 0 ? 0 : (command & 0xf) | curve << 4 | hardened << 6;
  }
};

}  // namespace ecc
