// Takes one descriptor from each channel in turn, checks it, and gives the other units their
// orders.
//
// This is the only unit that makes an address. It walks the descriptor's buffers twice: first to
// hold each against the channel's bounds, then to order the transfers, if none has failed.
#pragma once

#include "channels.hpp"

namespace cipher {

struct Scheduler {
  enum State { kScan, kAsk, kReceive, kWalk };
  // The buffers in the descriptor's order; then the destination again, and the slot itself.
  enum Stop { kKey, kNonce, kAssociated, kSource, kDestination, kTag, kErase, kSlot, kStops };
  enum Pass { kChecking, kOrdering, kNothing, kFetching };
  static constexpr int kWords = PYNQ_ECC_CIPHER_AT_STATUS;
  static_assert(PYNQ_ECC_CIPHER_AT_KEY == 2 && PYNQ_ECC_CIPHER_AT_TAG == 2 + kTag, "their order");

  // A stop of the walk, on its way through two stages.
  struct Visit {
    ap_uint<2> pass;
    ap_uint<3> stop;
    Bytes bytes;
    Word address;  // an offset in the first stage
  };

  struct Output {
    Event fetch;
    Offer<OrderBits> read, unpack, job, write;
  };

  ap_uint<2> state;
  ap_uint<5> step;
  ChannelIndex channel;
  Serial serial;
  ap_uint<bits_to_hold(PYNQ_ECC_CIPHER_RING_SLOTS - 1)> slot;
  Pages base, size, ring;
  Word descriptor[kWords];
  Visit chosen, placed;
  ap_uint<33> end;  // of `placed`, as an offset
  bool unreadable, malformed, outside;

  void reset() {
    state = kScan;
    channel = 0;
    chosen.pass = kNothing;
    placed.pass = kNothing;
  }

  Output clock(hls::stream<ReadBeat>& beats, const Channels& channels, const PagesOfChannels& bases,
               const PagesOfChannels& sizes, const PagesOfChannels& rings) {
    Output output = orders();
    output.fetch = {state == kScan && channels.is_waiting(channel) && channels.has_room(), channel};
    check();
    place();
    choose();
    base = bases[unsigned(channel)];
    size = sizes[unsigned(channel)];
    ring = rings[unsigned(channel)];

    if (state == kScan) {
      slot = pick(channels.fetched, channel);
      unreadable = outside = false;
      step = 0;
      state = output.fetch.happens ? kAsk : kScan;
      // A channel keeps its turn until there is room, or another could always get in first.
      channel = channel + !channels.is_waiting(channel);
    } else if (state == kAsk) {
      state = kReceive;
    } else if (state == kReceive) {
      receive(beats);
    } else {
      // Both passes, and two clocks for the last stop to leave the stages.
      const bool done = step == 2 * kStops + 1;
      state = done ? kScan : kWalk;
      channel = channel + done;
      serial = serial + done;
      step = step + 1;
    }
    return output;
  }

 private:
  Word command() const { return descriptor[PYNQ_ECC_CIPHER_AT_COMMAND]; }
  Word text_bytes() const { return descriptor[PYNQ_ECC_CIPHER_AT_TEXT_BYTES]; }
  Job job() const { return {Job::of(command(), text_bytes(), serial)}; }

  void receive(hls::stream<ReadBeat>& beats) {
    ReadBeat beat;
    if (!beats.read_nb(beat)) return;
    shift_in(descriptor, bits_of<32>(beat, 0));
    shift_in(descriptor, bits_of<32>(beat, 32));
    unreadable = unreadable || beat[64];
    const bool whole = step == kWords / 2 - 1;
    state = whole ? kWalk : kReceive;
    step = whole ? 0 : unsigned(step) + 1;
  }

  void choose() {
    const Word* const at = descriptor + PYNQ_ECC_CIPHER_AT_KEY;
    const Word offsets[kStops] = {at[kKey],         at[kNonce], at[kAssociated],  at[kSource],
                                  at[kDestination], at[kTag],   at[kDestination], 0};
    const Bytes text = job().text_bytes();
    const Bytes lengths[kStops] = {job().key_bytes(),
                                   PYNQ_ECC_CIPHER_NONCE_BYTES,
                                   job().associated_bytes(),
                                   text,
                                   text,
                                   PYNQ_ECC_CIPHER_TAG_BYTES,
                                   text,
                                   0};
    const unsigned stop = bits_of<3>(step, 0);
    const unsigned at_rest = uint64_t(state) == kAsk ? kFetching : kNothing;
    chosen.pass = state == kWalk ? unsigned(step) / kStops : at_rest;
    chosen.stop = stop;
    chosen.address = pick(offsets, stop);
    chosen.bytes = pick(lengths, stop);
  }

  void place() {
    const bool fetching = chosen.pass == kFetching;
    const bool is_slot = fetching || chosen.stop == kSlot;
    const Word in_ring = Word(slot) * PYNQ_ECC_CIPHER_SLOT_BYTES | (fetching ? 0 : 4 * kWords);
    end = uint64_t(chosen.address) + uint64_t(chosen.bytes);
    placed.pass = chosen.pass;
    placed.stop = chosen.stop;
    placed.bytes = either(is_slot, chosen.bytes, Bytes(fetching ? 4 * kWords : 8));
    placed.address =
        is_slot ? Word(ring) << kPageBits | in_ring : (Word(base) << kPageBits) + chosen.address;
  }

  void check() {
    const unsigned cipher =
        command() & 0xffff & ~PYNQ_ECC_CIPHER_TICKET_MASK & ~PYNQ_ECC_CIPHER_OPEN;
    malformed = cipher == 0 || cipher > PYNQ_ECC_CIPHER_CHACHA20_POLY1305 ||
                text_bytes() > PYNQ_ECC_CIPHER_MOST_TEXT_BYTES;
    // The last two stops add nothing, and would be too late for the first order.
    const bool checked = placed.pass == kChecking && placed.stop <= kTag;
    outside = outside || (checked && uint64_t(end) > uint64_t(size) << kPageBits);
  }

  Output orders() const {
    const unsigned refusal = unreadable  ? Segment::kUnreadable
                             : malformed ? Segment::kBadDescriptor
                             : outside   ? Segment::kOutOfBounds
                                         : Segment::kAccepted;
    const unsigned stop = placed.stop;
    const bool fetching = placed.pass == kFetching, ordering = placed.pass == kOrdering;
    const bool accepted = ordering && refusal == Segment::kAccepted, opens = job().opens();
    const bool moves = accepted && placed.bytes != 0;
    const bool reads = moves && (stop <= kSource || (stop == kTag && opens));
    const bool writes = (moves && (stop == kDestination || (stop == kTag && !opens))) ||
                        (accepted && stop == kErase) || (ordering && stop == kSlot);
    const unsigned purpose = fetching         ? Segment::kDescriptor
                             : stop == kErase ? Segment::kErase
                             : stop == kSlot  ? Segment::kCompletion
                                              : Segment::kData;
    const auto segment = [&](Word address, unsigned as) {
      return Segment::of(address, placed.bytes, as, false, 0, 0, 0, 0);
    };
    Output output;
    output.read = {reads || fetching, segment(placed.address, purpose & Segment::kDescriptor)};
    output.unpack = {reads, segment(placed.address % 8, Segment::kData)};
    output.job = {accepted && stop == kKey, job().bits};
    output.write = {
        writes, Segment::of(placed.address, placed.bytes, purpose, opens, refusal, channel, serial,
                            command() >> PYNQ_ECC_CIPHER_TICKET_SHIFT)};
    return output;
  }
};

}  // namespace cipher
