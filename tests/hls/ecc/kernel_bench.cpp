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

// For the tops that answer one clock later.
template <class Clock>
void stream(int count, uint32_t* out, Clock clock) {
  for (int i = 0; i <= count; ++i) {
    const Number earlier = clock(i % count);
    if (i > 0) write_number(out, i - 1, earlier);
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
  ladder_top(kLadderLoad, read_number(a, 0), 0, ring);
  for (int i = 0; i + 1 < count; ++i) {
    ladder_top(op, 0, 0, ring);
    ladder_top(kLadderIdle, 0, read_number(b, i), ring);
    write_number(out, i, ladder_top(kLadderIdle, 0, 0, ring));
  }
  write_number(out, count - 1, ring);
}
