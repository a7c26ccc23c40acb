// What the scheduler makes of a descriptor: orders for the other units, which wait in queues.
#pragma once

#include "queue.hpp"

namespace cipher {

using ChannelIndex = ap_uint<bits_to_hold(PYNQ_ECC_CIPHER_CHANNELS - 1)>;
using OrderBits = ap_uint<72>;
using Ticket = ap_uint<8>;
// Counts descriptors, so that a fault in a queue cannot give a packet the verdict on another.
using Serial = ap_uint<bits_to_hold(PYNQ_ECC_CIPHER_MOST_IN_FLIGHT)>;

// A descriptor makes at most six orders for any one unit, so these queues cannot fill.
constexpr int kOrderRows = 32;
static_assert(6 * PYNQ_ECC_CIPHER_MOST_IN_FLIGHT < kOrderRows, "the queues would overflow");
using Orders = Queue<OrderBits, kOrderRows, false>;

// Some bytes of memory, which have passed the channel's bounds.
struct Segment {
  enum Purpose { kData, kDescriptor, kErase, kCompletion };
  enum Refusal { kAccepted, kBadDescriptor, kOutOfBounds, kUnreadable };

  OrderBits bits;

  static OrderBits of(Word address, Bytes bytes, unsigned purpose, bool opens, unsigned refusal,
                      ChannelIndex channel, Serial serial, Ticket ticket) {
    const uint64_t lower = address | uint64_t(bytes) << 32 | uint64_t(purpose) << 49 |
                           uint64_t(opens) << 51 | uint64_t(refusal) << 52 |
                           uint64_t(channel) << 54 | uint64_t(serial) << 57;
    return OrderBits(ticket) << 59 | OrderBits(lower);
  }

  Word address() const { return bits_of<32>(bits, 0); }
  Bytes bytes() const { return bits_of<17>(bits, 32); }
  unsigned purpose() const { return bits_of<2>(bits, 49); }
  bool opens() const { return bits[51]; }
  unsigned refusal() const { return bits_of<2>(bits, 52); }
  ChannelIndex channel() const { return bits_of<3>(bits, 54); }
  Serial serial() const { return bits_of<2>(bits, 57); }
  Ticket ticket() const { return bits_of<8>(bits, 59); }
};

// A packet's cipher and lengths.
struct Job {
  enum Cipher { kChaCha, kAes128, kAes192, kAes256 };
  static_assert(PYNQ_ECC_CIPHER_AES_128_GCM == kAes128 && PYNQ_ECC_CIPHER_AES_192_GCM == kAes192 &&
                    PYNQ_ECC_CIPHER_AES_256_GCM == kAes256 &&
                    PYNQ_ECC_CIPHER_CHACHA20_POLY1305 == 4,
                "two bits of the command tell the ciphers apart");

  OrderBits bits;

  static OrderBits of(Word command, Bytes text_bytes, Serial serial) {
    return (command & 3) | ((command & PYNQ_ECC_CIPHER_OPEN) != 0) << 2 |
           uint64_t(command >> PYNQ_ECC_CIPHER_ASSOCIATED_SHIFT) << 3 | uint64_t(text_bytes) << 19 |
           uint64_t(serial) << 36;
  }

  unsigned cipher() const { return bits_of<2>(bits, 0); }
  bool is_chacha() const { return cipher() == kChaCha; }
  bool opens() const { return bits[2]; }
  Bytes associated_bytes() const { return bits_of<16>(bits, 3); }
  Bytes text_bytes() const { return bits_of<17>(bits, 19); }
  Serial serial() const { return bits_of<2>(bits, 36); }
  Bytes key_bytes() const { return cipher() == kAes128 ? 16 : cipher() == kAes192 ? 24 : 32; }
};

// How a job ended. It has a bit for each byte lane in which the tags agree, so that no single fault
// makes a forgery pass, and nor does a row that has been zeroed.
using VerdictBits = ap_uint<8>;
using Verdicts = Queue<VerdictBits, 8, true>;

struct Verdict {
  VerdictBits bits;

  static VerdictBits of(unsigned agreeing_lanes, bool read_failed, bool derailed, Serial serial) {
    return agreeing_lanes | unsigned(!read_failed) << 4 | unsigned(serial) << 5 |
           unsigned(!derailed) << 7;
  }

  bool tags_agree() const { return bits_of<4>(bits, 0).and_reduce(); }
  bool reads_worked() const { return bits[4]; }
  bool is_sound(Segment segment) const {
    return bits[7] && bits_of<2>(bits, 5) == segment.serial();
  }
};

}  // namespace cipher
