// Writing memory: a packet's text and tag, zeros over a text that failed, and last the completion.
#pragma once

#include "channels.hpp"
#include "packer.hpp"

namespace cipher {

using ResultWords = Queue<Word, 32, true>;
using WriteData = Queue<ap_uint<64>, 32, true>;
using WriteStrobes = Queue<Strobes, 32, false>;
using WriteBursts = Queue<Burst, 32, false>;

// Sends a burst only once all its beats are queued, so it never holds up the bus.
struct Sender {
  struct Output {
    bool takes_burst, takes_beat, failed;
  };

  ap_uint<5> unsent, unanswered;  // bursts
  // Beats that addresses have announced, less those sent. If a fault puts the queues out of step,
  // a completion could land in another packet's slot. It then waits for ever instead.
  ap_uint<9> owed;
  bool at_rest;

  void reset() {
    owed = 0;
    unsent = 0;
    unanswered = 0;
  }

  bool has_room() const { return unanswered < 16; }

  Output clock(hls::stream<Burst>& bursts, hls::stream<WriteBeat>& beats,
               hls::stream<WriteResponse>& responses, bool queued, const WriteBursts& addresses,
               const WriteData& data, const WriteStrobes& strobes) {
    const WriteBeat beat = WriteBeat(strobes.front) << 64 | WriteBeat(data.front);
    WriteResponse response = 0;
    const bool answered = unanswered != 0 && responses.read_nb(response);
    Output output;
    output.takes_burst = addresses.ready && bursts.write_nb(addresses.front);
    output.takes_beat = unsent != 0 && strobes.ready && data.ready && beats.write_nb(beat);
    output.failed = answered && response[0];
    at_rest = !queued && unanswered == 0 && owed == 0 && !addresses.ready && !data.ready;
    const unsigned announced = unsigned(bits_of<4>(addresses.front, 32)) + 1;
    owed = uint64_t(owed) + (output.takes_burst ? announced : 0) - output.takes_beat;
    unsent = uint64_t(unsent) + queued - (output.takes_beat && strobes.front[8]);
    unanswered = uint64_t(unanswered) + queued - answered;
    return output;
  }
};

struct Writer {
  struct Output {
    bool takes_order, takes_word, takes_verdict;
    Event retirement;
  };

  Packer packer;
  ap_uint<2> purpose;  // of the segment that is being written
  ChannelIndex channel;
  Verdict verdict;
  ap_uint<16> status;  // with its ticket
  Word cycles;
  bool write_failed;
  bool completing;

  void reset() {
    packer.reset();
    verdict.bits = 0;
    write_failed = completing = false;
  }

  Output clock(const Orders& orders, const ResultWords& words, const Verdicts& verdicts,
               const Sender& sender, bool crowded, bool failed, bool engine_busy) {
    const Segment segment = {orders.front};
    const bool erases = segment.purpose() == Segment::kErase;
    const bool completes = segment.purpose() == Segment::kCompletion;
    const bool idle = !packer.busy();
    const bool drained = idle && !packer.burst.made && sender.at_rest;
    const bool takes =
        idle && orders.ready && !completing && (erases ? verdicts.ready : !completes || drained);
    const Verdict next = {verdicts.front};
    const bool passed =
        next.is_sound(segment) && next.reads_worked() && (!segment.opens() || next.tags_agree());
    const bool start = takes && !(erases && (passed || segment.bytes() == 0));

    const bool of_data = purpose == Segment::kData, of_cycles = completing && packer.upper;
    const Word word = of_data ? words.front : of_cycles ? cycles : completing ? Word(status) : 0;
    const bool packed = packer.clock(start, segment, {words.ready || !of_data, word},
                                     !crowded && sender.has_room());
    const Output output = {
        takes, packed && of_data, takes && erases, {completing && drained, channel}};

    cycles = !engine_busy || (packed && of_cycles) ? 0 : cycles + 1;
    // Given once, so that a fault that lengthens a completion cannot repeat it in other slots.
    if (packed) status = PYNQ_ECC_CIPHER_STATUS_PENDING;
    if (takes) {
      purpose = segment.purpose();
      channel = segment.channel();
      status = status_of(segment) | unsigned(segment.ticket()) << PYNQ_ECC_CIPHER_TICKET_SHIFT;
      verdict.bits = either(erases, VerdictBits(0), next.bits);
    }
    write_failed = (write_failed || failed) && !output.retirement.happens;
    completing = (completing && !drained) || (takes && completes);
    return output;
  }

 private:
  unsigned status_of(Segment segment) const {
    const unsigned refusal = segment.refusal();
    if (refusal == Segment::kBadDescriptor) return PYNQ_ECC_CIPHER_STATUS_BAD_DESCRIPTOR;
    if (refusal == Segment::kOutOfBounds) return PYNQ_ECC_CIPHER_STATUS_OUT_OF_BOUNDS;
    if (refusal == Segment::kUnreadable) return PYNQ_ECC_CIPHER_STATUS_BUS_ERROR;
    if (!verdict.is_sound(segment)) return PYNQ_ECC_CIPHER_STATUS_FAULT;
    if (write_failed || !verdict.reads_worked()) return PYNQ_ECC_CIPHER_STATUS_BUS_ERROR;
    if (!segment.opens()) return PYNQ_ECC_CIPHER_STATUS_SEALED;
    return verdict.tags_agree() ? PYNQ_ECC_CIPHER_STATUS_OPENED : PYNQ_ECC_CIPHER_STATUS_BAD_TAG;
  }
};

}  // namespace cipher
