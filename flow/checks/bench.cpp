// Clocks a kernel's Verilog from one saved state to another, as its host. bench.py calls this.
#include <stdint.h>

#include "Vbench.h"

// Verilator 4 asks for this.
double sc_time_stamp() {
  return 0;
}

// A state is the kernel's words, the clocks since a stream last moved, the buffer's output
// register, the buffer, then a queue for each stream. bench.py lays it out.
struct Shape {
  uint32_t kernel_words, settle, streams;
  struct {
    uint32_t is_input, lanes, first_lane, queue;
  } stream[13];
};

namespace {

enum { kMoved, kLength, kBeats };  // the words of a queue
constexpr int kRead = 16, kWrite = 17, kDone = 18, kFirstStream = 19;

Vbench& model() {
  static Vbench bench;
  return bench;
}

void pulse(CData& signal) {
  signal = 0;
  model().eval();
  signal = 1;
  model().eval();
}

// Offers each stream its next beat, or room for one. Returns a bit for each that takes the offer.
uint32_t serve_streams(const Shape& shape, uint32_t* state) {
  Vbench& bench = model();
  bench.offered = 0;
  for (uint32_t i = 0; i < shape.streams; ++i) {
    const auto& stream = shape.stream[i];
    const uint32_t* const queue = state + stream.queue;
    if (queue[kMoved] == queue[kLength]) continue;
    bench.offered |= 1u << i;
    const uint32_t* const beat = queue + kBeats + queue[kMoved] * stream.lanes;
    for (uint32_t j = 0; j < stream.lanes; ++j) bench.to_kernel[stream.first_lane + j] = beat[j];
  }
  bench.eval();
  const uint32_t moving = bench.offered & bench.willing;
  for (uint32_t i = 0; i < shape.streams; ++i) {
    if ((moving >> i & 1) == 0) continue;
    const auto& stream = shape.stream[i];
    uint32_t* const queue = state + stream.queue;
    uint32_t* const beat = queue + kBeats + queue[kMoved]++ * stream.lanes;
    if (stream.is_input) continue;
    for (uint32_t j = 0; j < stream.lanes; ++j) beat[j] = bench.from_kernel[stream.first_lane + j];
  }
  return moving;
}

}  // namespace

extern "C" void fill_roms(const uint32_t* words, int count) {
  for (int i = 0; i < count; ++i) model().rom[i] = words[i];
  pulse(model().fill);
}

// Runs until the kernel is idle, or its streams have been still for `settle` clocks, or for
// `clocks`. Returns how many it ran. Each has an entry in `trace`.
extern "C" int advance(const Shape* shape, uint32_t* state, bool start, int clocks,
                       uint32_t* trace) {
  Vbench& bench = model();
  const uint32_t words = shape->kernel_words;
  uint32_t& still = state[words];
  uint32_t* const buffer = state + words + 2;
  for (uint32_t i = 0; i < words; ++i) bench.given[i] = state[i];
  bench.q = state[words + 1];
  bench.offered = 0;
  pulse(bench.load);
  if (start) {
    bench.start = 1;
    pulse(bench.clock);
    bench.start = 0;
  }

  int clock = 0;
  for (bench.eval(); clock < clocks && !bench.idle && still < shape->settle; ++clock) {
    const uint32_t moving = shape->streams == 0 ? 0 : serve_streams(*shape, state);
    const bool read = bench.ce && !bench.we, write = bench.ce && bench.we;
    const unsigned address = bench.address;
    trace[clock] = (bench.ce ? address : 0) | read << kRead | write << kWrite |
                   bench.done << kDone | moving << kFirstStream;
    still = bench.endless && moving == 0 ? still + 1 : 0;
    if (write) buffer[address] = bench.d;
    pulse(bench.clock);
    if (read) {
      bench.q = buffer[address];
      bench.eval();
    }
  }
  // The first idle clock gives the control registers their start values.
  if (bench.idle) pulse(bench.clock);

  pulse(bench.save);
  for (uint32_t i = 0; i < words; ++i) state[i] = bench.saved[i];
  state[words + 1] = bench.q;
  return clock;
}
