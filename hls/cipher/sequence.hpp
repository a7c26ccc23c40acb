// Says which word of a packet is next.
//
// GCM and RFC 8439's construction have the same shape, so one sequence of phases serves both. Only
// the job and the queues' levels steer it: no word of key or text does.
#pragma once

#include "orders.hpp"
#include "poly1305.hpp"

namespace cipher {

struct Sequence {
  enum Phase {
    kIdle,
    kKey,
    kNonce,
    kMacKey,
    kMask,
    kSkip,  // the rest of ChaCha20's block 0
    kAssociated,
    kText,
    kLengths,
    kReduce,
    kTag,
    kClose,  // until the tag has left the stages
  };

  ap_uint<4> phase;
  bool idle;
  // Skipping a phase, or wiping in the middle of one, could leave a tag that anyone can guess.
  ap_uint<4> phases_begun;
  bool derailed;
  Countdown words;
  ap_uint<4> final_lanes;
  BlockIndex index;
  ap_uint<Poly1305::kRest> rest;
  bool reads, draws, writes, hashes;  // what a word of this phase needs

  void reset() {
    phase = kIdle;
    idle = true;
    phases_begun = 0;
    derailed = false;
    words.any = false;
    index = 0;
    rest = 0;
  }

  // The authenticators take whole blocks, so zeros may follow a phase's words.
  bool has_more() const { return words.any || index != 0; }

  bool can_step(bool has_word, bool has_key_word, bool has_room) const {
    const bool supplied = (has_word || !reads) && (has_key_word || !draws) && (has_room || !writes);
    return has_more() && (supplied || !words.any) && !rest[0];
  }

  // The bytes of this word that are the packet's.
  Word mask() const {
    const unsigned lanes = !words.any ? 0 : words.last() ? unsigned(final_lanes) : 0xf;
    Word bits = 0;
    for (int i = 0; i < 4; ++i) bits |= (lanes >> i & 1) != 0 ? 0xffu << 8 * i : 0;
    return bits;
  }

  void clock(bool steps, bool has_job, Job job) {
    const bool multiplies = steps && index == kBlockWords - 1 && phase <= kLengths;
    rest = multiplies && job.is_chacha() ? ~0u : unsigned(rest) >> 1;
    derailed = derailed || phases_begun != phase || idle != (phase == kIdle);
    if (steps) {
      words.step();
      index = index + hashes;
    } else if (!has_more() && has_job) {
      begin(phase == kClose ? unsigned(kIdle) : unsigned(phase) + 1, job);
    }
  }

 private:
  void begin(unsigned next, Job job) {
    const Bytes block = 4 * kBlockWords, two_for_chacha = job.is_chacha() ? 8 * kBlockWords : 0;
    const Bytes lengths[] = {0,
                             job.key_bytes(),
                             PYNQ_ECC_CIPHER_NONCE_BYTES,
                             block,
                             block,
                             two_for_chacha,
                             job.associated_bytes(),
                             job.text_bytes(),
                             block,
                             two_for_chacha,
                             block,
                             block};
    const Bytes bytes = pick(lengths, next);
    words.cover(bytes);
    final_lanes = last_lanes(bytes);
    reads = is_among(next, {kKey, kNonce, kAssociated, kText}) || (next == kTag && job.opens());
    draws = is_among(next, {kMacKey, kMask, kSkip, kText});
    writes = next == kText || (next == kTag && !job.opens());
    hashes = next >= kAssociated && next <= kTag;
    idle = next == kIdle;
    derailed = derailed && phase != kClose;
    phases_begun = phase == kClose ? 0 : unsigned(phases_begun) + 1;
    phase = next;
  }

  static bool is_among(unsigned phase, const Phase (&phases)[4]) {
    return (1u << phases[0] | 1u << phases[1] | 1u << phases[2] | 1u << phases[3]) >> phase & 1;
  }
};

}  // namespace cipher
