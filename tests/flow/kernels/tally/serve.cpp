// Runs a clock for each record on standard input, and prints what moved in it.
#include <stdio.h>
#include <string.h>

#include "streams.hpp"

namespace {

struct Record {
  uint8_t offers_length, offers_block, takes_sum, length, block[16];
};

template <int kBits>
void print(const char* name, const uint8_t (&data)[kBits / 8], long clock) {
  printf("%ld %s ", clock, name);
  for (int i = kBits / 8; i-- > 0;) printf("%02x", data[i]);
  puts("");
}

bool serve(Streams& now) {
  static Streams before;
  static long clock = -1;
  if (before.lengths.valid && !now.lengths.valid) print<8>("length", now.lengths.data, clock);
  if (before.blocks.valid && !now.blocks.valid) print<128>("block", now.blocks.data, clock);
  if (now.sums.arrived) print<128>("sum", now.sums.data, clock);

  Record record;
  if (fread(&record, sizeof record, 1, stdin) != 1) return false;
  if (!now.lengths.valid) now.lengths = {{record.length}, record.offers_length != 0};
  if (!now.blocks.valid) {
    memcpy(now.blocks.data, record.block, sizeof record.block);
    now.blocks.valid = record.offers_block;
  }
  now.sums.ready = record.takes_sum;
  before = now;
  ++clock;
  return true;
}

}  // namespace

int main() {
  run_streams(serve);
}
