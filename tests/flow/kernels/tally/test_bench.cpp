// The self-checking bench for Vitis's C simulation.
#include <stdio.h>

#include "next_clock.hpp"
#include "tally.hpp"

static int clocks;

bool common::next_clock() {
  return ++clocks < 10;
}

int main() {
  hls::stream<Length> lengths;
  hls::stream<Block> blocks, sums;
  lengths.write(2);
  blocks.write(Block(5) << 125);
  blocks.write(6);
  tally(lengths, blocks, sums);
  Block sum;
  const bool right = sums.read_nb(sum) && sum == (Block(1) << 126 | Block(7));
  puts(right ? "ok" : "FAIL");
  return right ? 0 : 1;
}
