// Takes one packet through its cipher and authenticator, a word at a time.
//
// GCM and RFC 8439's construction have the same shape, so one sequence of phases serves both. Only
// the job and the queues' levels steer it: no word of key or text does.
#pragma once

#include "ghash.hpp"
#include "keystream.hpp"
#include "poly1305.hpp"
#include "reader.hpp"
#include "writer.hpp"

namespace cipher {

// Says which word of the packet is next.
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
  Countdown words;
  ap_uint<4> final_lanes;
  BlockIndex index;
  ap_uint<Poly1305::kRest> rest;
  bool reads, draws, writes, hashes;  // what a word of this phase needs

  void reset() {
    phase = kIdle;
    idle = true;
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
    rest = multiplies && job.is_chacha() ? 0xf : unsigned(rest) >> 1;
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
    phase = next;
  }

  static bool is_among(unsigned phase, const Phase (&phases)[4]) {
    return (1u << phases[0] | 1u << phases[1] | 1u << phases[2] | 1u << phases[3]) >> phase & 1;
  }
};

struct Aead {
  struct Output {
    Offer<Word> result;
    Offer<Verdict> verdict;
    bool takes_job, takes_word, takes_key_word;
  };

  // A word beside the authenticator's stages: the new text, or the tag that the packet came with.
  struct Stage {
    bool is_tag, is_written;
    Word word;
  };
  static constexpr int kStages = 3;

  Sequence sequence;
  Word mac_key[kBlockWords], tag_mask[kBlockWords];
  MacStep step;
  Ghash ghash;
  Poly1305 poly;
  Stage stages[kStages];
  ap_uint<4> differing_lanes;
  bool read_failed;

  void reset() {
    sequence.reset();
    for (int i = 0; i < kStages; ++i) stages[i].is_written = false;
  }

  Output clock(const Orders& jobs, const ReadWords& input, const KeyWords& key_words,
               bool crowded) {
#pragma HLS ARRAY_PARTITION variable = mac_key type = complete
#pragma HLS ARRAY_PARTITION variable = tag_mask type = complete
#pragma HLS ARRAY_PARTITION variable = stages type = complete
    const Job job = {jobs.front};
    const unsigned phase = sequence.phase;
    const bool idle = sequence.idle;
    const bool steps = sequence.can_step(input.ready, key_words.ready, !crowded);
    const bool moves = steps && sequence.words.any;
    const bool closes = phase == Sequence::kClose && !sequence.has_more();
    const Verdict verdict = unsigned(!read_failed) << 4 | (unsigned(differing_lanes) ^ 0xf);
    const Output output = {
        conclude(job), {closes, verdict}, closes, moves && sequence.reads, moves && sequence.draws};

    ghash.clock(idle, step, mac_key);
    poly.clock(idle, step, mac_key);
    const Word given = Word(input.front) & sequence.mask();
    const Word changed = given ^ (sequence.draws ? key_words.front & sequence.mask() : 0);
    step = {mac_kind(steps), sequence.index, mac_word(job, job.opens() ? given : changed)};
    for (int i = kStages - 1; i > 0; --i) stages[i] = stages[i - 1];
    stages[0] = {moves && phase == Sequence::kTag, moves && sequence.writes, changed};

    read_failed = read_failed || (output.takes_word && input.front[32]);
    if (moves && phase == Sequence::kMacKey) shift_in(mac_key, key_words.front);
    if (moves && (phase == Sequence::kMask || phase == Sequence::kTag)) {
      shift_in(tag_mask, key_words.front);
    }
    if (idle) {
      wipe(mac_key);
      wipe(tag_mask);
      differing_lanes = 0;
      read_failed = false;
    }
    sequence.clock(steps, jobs.ready, job);
    return output;
  }

 private:
  // Every word of the tag is compared, so the time does not say where a wrong one differs.
  Offer<Word> conclude(Job job) {
    const Stage last = stages[kStages - 1];
    const Word tag = either(job.is_chacha(), ghash.tag, poly.tag);
    unsigned lanes = 0;
    for (int i = 0; i < 4; ++i) lanes |= unsigned(uint8_t((tag ^ last.word) >> 8 * i) != 0) << i;
    differing_lanes = unsigned(differing_lanes) | (last.is_tag ? lanes : 0);
    return {last.is_written, last.is_tag ? tag : last.word};
  }

  unsigned mac_kind(bool steps) const {
    const unsigned phase = sequence.phase;
    if (phase == Sequence::kMask) return MacStep::kStart;
    if (!steps || !sequence.hashes) return MacStep::kNone;
    if (phase == Sequence::kTag) return MacStep::kFinish;
    return phase == Sequence::kReduce ? MacStep::kReduce : MacStep::kAbsorb;
  }

  // Both end with two 64-bit lengths: GCM's in bits and big-endian, and RFC 8439's in bytes.
  Word mac_word(Job job, Word cipher_text) const {
    const unsigned phase = sequence.phase;
    const Word bytes = either(sequence.index[1], job.associated_bytes(), job.text_bytes());
    const Word of_chacha = sequence.index[0] ? 0 : bytes;
    const Word of_gcm = sequence.index[0] ? big_endian(8 * bytes) : 0;
    if (phase == Sequence::kTag) return tag_mask[0];
    if (phase == Sequence::kLengths) return job.is_chacha() ? of_chacha : of_gcm;
    return phase == Sequence::kReduce ? 0 : cipher_text;
  }
};

}  // namespace cipher
