// Every operator and kind of storage that the lowering knows, stirred into a few words.
#include <ap_int.h>
#include <stdint.h>

static const uint16_t kTable[8][2] = {{3, 60000}, {1, 7}, {4, 0}, {1, 9},
                                      {5, 2},     {9, 6}, {0, 0}, {0, 0}};
static const uint8_t kBytes[4] = {'"', '\\', 200, 'a'};

// AMD's types as kernels usually use them.
static uint32_t idioms(ap_uint<96> x, const ap_uint<130>& y, uint32_t seed) {
  const ap_uint<2> lane = seed;
  const ap_int<12> count = ap_int<8>(seed >> 8);
  ap_uint<128> product = ap_uint<64>(x) * ap_uint<64>(y);
  product(15, 0) = x.range(8 * lane + 7, 8 * lane);
  product[seed & 127] = x[3] ^ y[129];
  product += (x(0, 40), y[7], count);
  ap_int<20> low;
  ap_uint<9> high;
  (high, low) = (product >> count) ^ (product >> 99);
  const ap_int<33> signed_product = low * count;
  return (signed_product >> lane).to_uint() + (low - high < 0) + (-high).range(9, 2).to_uint();
}

extern "C" void operators(uint32_t* buffer) {
  static uint32_t word;
  static uint32_t mix[4] = {1, 0x80000000u, 0xffffffffu, 77};
  static uint32_t ram[16];
  static uint32_t fetched;
  static uint16_t looked_up;
  static ap_uint<130> wide;
  static ap_uint<96> paired, paired_ram[4];
  static uint8_t restarted[2];
  static uint32_t runs_for = 1500;
  restarted[0] = 5;
  restarted[1] = 9;
  uint32_t clock = 0;
  bool last;
  do {
    const uint32_t a = word;
    const uint32_t b = mix[0];
    const int32_t signed_a = int32_t(a);
    const int32_t signed_b = int32_t(mix[1]);
    uint32_t next = fetched + looked_up + restarted[0] + restarted[1];
    switch (a & 15) {
      case 0:
        next += a * b;
        break;
      case 1:
        next -= a * 38 + b * 3 - 7;
        break;
      case 2:
        next ^= a << (b & 31);
        break;
      case 3:
        next ^= a >> (b & 31);
        break;
      case 4:
        next ^= uint32_t(signed_a >> (b & 31));
        break;
      case 5:
        next += (signed_a < signed_b) + 2 * (signed_a >= -5) + 4 * (a <= b) + 8 * (a != b);
        break;
      case 6:
        next += a < b ? a : b;
        break;
      case 7:
        next += uint32_t(signed_a > signed_b ? signed_a : signed_b);
        break;
      case 8:
        next += uint32_t(__builtin_popcount(a));
        break;
      case 9:
        next ^= a << 7 | b >> 25;
        break;
      case 10:
        next += uint32_t((int64_t(int16_t(a)) - int64_t(b & 0xfff) - int8_t(b)) >> 20);
        break;
      case 11:
        next += uint32_t((uint64_t(a) * b) >> 32);
        break;
      case 12:
        if (a & 16)
          next = ~next;
        else if (b & 1)
          mix[2] = a | b;
        break;
      default:
        next += uint32_t((wide >> 97).to_uint64());
    }
    wide = wide << 33 ^ wide >> 5 ^ ap_uint<130>(next);
    const ap_uint<96> earlier = paired;
    paired = paired_ram[a & 3] ^ (earlier << 40 | ap_uint<96>(next));
    paired.range(71, 60) = earlier.range(90, 50).to_uint64();
    paired_ram[b & 3] = ~earlier >> 3;
    next ^= idioms(earlier, wide, a);
    mix[0] = mix[1] ^ next ^ uint32_t((earlier >> 60).to_uint64());
    mix[1] = mix[2] + a;
    mix[2] = mix[3] - next;
    mix[3] = b;
    restarted[0] = uint8_t(restarted[0] + 3);
    restarted[1] = uint8_t(restarted[1] + 7);
    looked_up = uint16_t(kTable[b & 7][0] + kTable[a >> 29][1] + kBytes[b >> 30]);
    fetched = ram[b >> 28];
    if (next & 1) ram[a >> 28] = next;

    if (clock & 1) {
      buffer[(clock * 7 >> 1) & 255] = next;
    } else {
      word = buffer[(clock >> 1) & 255];
    }
    last = clock == runs_for;
    if (last) runs_for += 100;
    ++clock;
  } while (!last);
}
