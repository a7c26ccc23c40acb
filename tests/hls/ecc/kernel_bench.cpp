// Streams operands through each kernel at its full rate. kernels.py calls this.
#include "kernel_tops.hpp"

using namespace ecc;

namespace {

Number read_number(const uint32_t* numbers, int index) {
  Number number = 0;
  for (int j = 0; j < kWords; ++j) set_word(number, j, numbers[index * kWords + j]);
  return number;
}

void write_number(uint32_t* numbers, int index, const Number& number) {
  for (int j = 0; j < kWords; ++j) numbers[index * kWords + j] = word_of(number, j);
}

// For the tops that answer after the adder's latency.
template <class Clock>
void stream(int count, uint32_t* out, Clock clock) {
  for (int i = 0; i < count + kAddLatency - 1; ++i) {
    const Number earlier = clock(i % count);
    if (i >= kAddLatency - 1) write_number(out, i - (kAddLatency - 1), earlier);
  }
}

}  // namespace

// Returns the clocks until the last result could be used.
extern "C" int run_mod_mul(int count, const uint32_t* a, const uint32_t* b, uint32_t* out,
                           unsigned op, unsigned curve) {
  int clock = 0;
  for (int done = 0; done < count; ++clock) {
    const int next = clock / kPasses % count;
    const bool issue = clock % kPasses == 0 && clock / kPasses < count;
    Number result;
    if (mod_mul_top(issue ? op : kMulIdle, curve, read_number(a, next), read_number(b, next),
                    result)) {
      write_number(out, done++, result);
    }
  }
  return clock;
}

extern "C" void run_mod_add_sub(int count, const uint32_t* a, const uint32_t* b, uint32_t* out,
                                unsigned subtract, unsigned modulus, unsigned curve) {
  stream(count, out, [&](int i) {
    return mod_add_sub_top(subtract != 0, modulus, curve, read_number(a, i), read_number(b, i));
  });
}

extern "C" void run_mod_halve(int count, const uint32_t* a, const uint32_t*, uint32_t* out,
                              unsigned curve) {
  stream(count, out, [&](int i) { return mod_halve_top(curve, read_number(a, i)); });
}

// Loads a[0], then makes count - 1 steps. Each result says whether that step swapped, as b[i] or 0.
// The last is the ring.
extern "C" void run_ladder(int count, const uint32_t* a, const uint32_t* b, uint32_t* out,
                           unsigned op) {
  Number ring;
  ladder_top(true, kLadderIdle, read_number(a, 0), 0, ring);
  for (int i = 0; i + 1 < count; ++i) {
    ladder_top(false, op, 0, 0, ring);
    write_number(out, i, ladder_top(false, kLadderIdle, 0, read_number(b, i), ring));
  }
  write_number(out, count - 1, ring);
}

// Sums the products, with ops[i] for each. Returns how many limbs came out.
extern "C" int run_accumulator(int count, const uint32_t* a, const uint32_t* b, uint32_t* out,
                               const uint8_t* ops) {
  int done = 0;
  for (int clock = 0; clock < count * kPasses + kMultiplyLatency; ++clock) {
    const int next = clock / kPasses % count;
    const bool issue = clock % kPasses == 0 && clock / kPasses < count;
    Number result;
    if (mod_mul_top(issue ? ops[next] : kMulIdle, 0, read_number(a, next), read_number(b, next),
                    result)) {
      write_number(out, done++, result);
    }
  }
  return done;
}

// Inverts a[0] modulo b[0], and reads the unit so many clocks later: its lower bits, its top bits,
// and whether it is negated.
extern "C" void run_mod_inv(int, const uint32_t* a, const uint32_t* b, uint32_t* out, int clocks) {
  Number lower, top;
  bool negated = mod_inv_top(true, read_number(a, 0), read_number(b, 0), lower, top);
  for (int clock = 0; clock < clocks; ++clock) negated = mod_inv_top(false, 0, 0, lower, top);
  write_number(out, 0, lower);
  write_number(out, 1, top);
  write_number(out, 2, negated);
}
