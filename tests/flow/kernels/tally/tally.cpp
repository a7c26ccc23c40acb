// The smallest free-running engine, which the tests take through every tool.
#include "tally.hpp"

#include "bits.hpp"
#include "next_clock.hpp"

void tally(hls::stream<Length>& lengths, hls::stream<Block>& blocks, hls::stream<Block>& sums) {
  // clang-format off
#pragma HLS INTERFACE mode=axis port=lengths
#pragma HLS INTERFACE mode=axis port=blocks
#pragma HLS INTERFACE mode=axis port=sums
#pragma HLS INTERFACE mode=ap_ctrl_none port=return
  // clang-format on
  static bool busy;
  static Length left;
  static Block sum;
  busy = false;

clock:
  do {
#pragma HLS PIPELINE II = 1
    if (!busy) {
      Length length;
      busy = lengths.read_nb(length);
      left = common::either(busy, Length(0), length);
      sum = 0;
    } else if (left != 0) {
      Block block;
      if (blocks.read_nb(block)) {
        sum = (sum << 1 | sum >> 127) ^ block;
        left = left - 1;
      }
    } else if (sums.write_nb(sum)) {
      busy = false;
    }
  } while (common::next_clock());
}
