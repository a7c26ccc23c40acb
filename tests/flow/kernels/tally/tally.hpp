#pragma once

#include <ap_int.h>
#include <hls_stream.h>

using Length = ap_uint<8>;
using Block = ap_uint<128>;

// For each length, folds so many blocks into one sum. No block's value affects the timing.
void tally(hls::stream<Length>& lengths, hls::stream<Block>& blocks, hls::stream<Block>& sums);
