#include "packets.h"

#include "clock.h"

/* As for the core: the pause doubles if the engine fails again soon after its return. */
#define SHORTEST_PAUSE PYNQ_ECC_SECOND
#define LONGEST_PAUSE (64 * PYNQ_ECC_SECOND)
#define PAUSE_PER_PROBE_TIME 20
/* Where there is no engine, only one packet in so many pays for reading the clock. */
#define PACKETS_PER_LOOK 64

static int64_t at_most_longest(int64_t pause) {
  return pause < LONGEST_PAUSE ? pause : LONGEST_PAUSE;
}

static const pynq_ecc_report* report_of(const pynq_ecc_packets* packets) {
  return &packets->context->report;
}

static bool is_required(const pynq_ecc_packets* packets) {
  return packets->context->settings.policy == PYNQ_ECC_REQUIRE;
}

static bool forbids_software(const pynq_ecc_packets* packets) {
  return packets->state == PYNQ_ECC_ENGINE_FAILED && is_required(packets);
}

static void enter(pynq_ecc_packets* packets, pynq_ecc_engine_state state) {
  packets->state = state;
  report_of(packets)->live->engine_in_use = state == PYNQ_ECC_ENGINE_IN_USE;
  report_of(packets)->live->engine_failed = state == PYNQ_ECC_ENGINE_FAILED;
}

static void set_aside(pynq_ecc_packets* packets, const pynq_ecc_reason* cause) {
  const int64_t now = pynq_ecc_now();
  packets->pause_length = now < packets->on_probation_until
                              ? at_most_longest(2 * packets->pause_length)
                              : SHORTEST_PAUSE;
  packets->next_probe = now + packets->pause_length;
  enter(packets, PYNQ_ECC_ENGINE_FAILED);
  pynq_ecc_reason reason;
  pynq_ecc_fail(
      &reason, "the packet engine has failed, %s: %.170s",
      is_required(packets) ? "and policy require forbids software" : "going on in software",
      cause->text);
  PYNQ_ECC_COUNT(report_of(packets), faults, 1);
  pynq_ecc_record_error(report_of(packets), reason.text);
  pynq_ecc_log(report_of(packets), true, "%s", reason.text);
}

/* For a process that has no channel yet, or whose channel is a relative's. */
static bool take_channel(pynq_ecc_packets* packets) {
  if (pynq_ecc_adopt_channel(&packets->channel)) return true;
  pynq_ecc_reason reason;
  const pynq_ecc_opening opening =
      pynq_ecc_open_channel(&packets->channel, &packets->context->device, PYNQ_ECC_WAIT, &reason);
  if (opening == PYNQ_ECC_CHANNEL_OPEN) return true;
  if (opening == PYNQ_ECC_ENGINE_FAULT) {
    set_aside(packets, &reason);
    return false;
  }
  packets->state = PYNQ_ECC_ENGINE_MISSING; /* the live record may be a relative's too */
  packets->next_probe = pynq_ecc_now() + SHORTEST_PAUSE;
  const bool exists = opening == PYNQ_ECC_NO_CHANNEL;
  pynq_ecc_log(report_of(packets), exists, "%s, so ciphers run in software: %s",
               exists ? "no channel of the packet engine" : "no packet engine", reason.text);
  return false;
}

/* Once a pause is over, look whether the engine can be had. */
static bool comes_back(pynq_ecc_packets* packets) {
  const bool missing = packets->state == PYNQ_ECC_ENGINE_MISSING;
  if (missing && ++packets->packets_without % PACKETS_PER_LOOK != 0) return false;
  const int64_t now = pynq_ecc_now();
  if (now < packets->next_probe) return false;
  pynq_ecc_reason reason;
  if (!pynq_ecc_resume_channel(&packets->channel) && !pynq_ecc_adopt_channel(&packets->channel) &&
      pynq_ecc_open_channel(&packets->channel, &packets->context->device, PYNQ_ECC_PROBE,
                            &reason) != PYNQ_ECC_CHANNEL_OPEN) {
    const int64_t end = pynq_ecc_now();
    packets->next_probe =
        end + at_most_longest(packets->pause_length + PAUSE_PER_PROBE_TIME * (end - now));
    return false;
  }
  packets->on_probation_until = now + LONGEST_PAUSE;
  enter(packets, PYNQ_ECC_ENGINE_IN_USE);
  pynq_ecc_log(report_of(packets), true, "the packet engine is %s", missing ? "in use" : "back");
  return true;
}

bool pynq_ecc_begin_packets(pynq_ecc_packets* packets, pynq_ecc_context* context) {
  *packets = (pynq_ecc_packets){.context = context, .pause_length = SHORTEST_PAUSE};
  pynq_ecc_init_thread_lock(&packets->threads);
  if (pynq_ecc_is_enabled(context) && take_channel(packets)) {
    enter(packets, PYNQ_ECC_ENGINE_IN_USE);
    pynq_ecc_log(&context->report, false,
                 "using the packet engine for AES-GCM and ChaCha20-Poly1305");
  }
  return !forbids_software(packets);
}

static pynq_ecc_decision do_without_engine(const pynq_ecc_packets* packets) {
  if (!forbids_software(packets)) return PYNQ_ECC_USE_SOFTWARE;
  PYNQ_ECC_COUNT(report_of(packets), denied, 1);
  return PYNQ_ECC_DENY;
}

static pynq_ecc_decision handle_fault(pynq_ecc_packets* packets, const char* cause) {
  pynq_ecc_reason reason;
  pynq_ecc_fail(&reason, "%s", cause);
  pynq_ecc_suspend_channel(&packets->channel);
  set_aside(packets, &reason);
  return do_without_engine(packets);
}

static bool run(pynq_ecc_packets* packets, const pynq_ecc_packet* packet,
                pynq_ecc_completion* completion) {
  pynq_ecc_channel* const channel = &packets->channel;
  const bool is_inherited = packets->threads.has_forked;
  packets->threads.has_forked = false;
  if (packets->state != PYNQ_ECC_ENGINE_IN_USE) {
    return comes_back(packets) && pynq_ecc_run_packet(channel, packet, completion);
  }
  return (!is_inherited && pynq_ecc_run_packet(channel, packet, completion)) ||
         (take_channel(packets) && pynq_ecc_run_packet(channel, packet, completion));
}

static pynq_ecc_decision offload_locked(pynq_ecc_packets* packets, const pynq_ecc_packet* packet) {
  pynq_ecc_completion completion;
  if (!run(packets, packet, &completion)) return do_without_engine(packets);
  const bool is_forged = packet->opens && completion.status == PYNQ_ECC_CIPHER_STATUS_BAD_TAG;
  if (!is_forged && completion.status != pynq_ecc_success_of(packet->opens)) {
    return handle_fault(packets, pynq_ecc_packet_status_meaning(completion.status));
  }
  PYNQ_ECC_COUNT(report_of(packets), packets, 1);
  PYNQ_ECC_COUNT(report_of(packets), packet_cycles, completion.cycles);
  if (is_forged) return PYNQ_ECC_BAD_INPUT;
  const bool compares = packets->context->settings.policy == PYNQ_ECC_CHECK;
  return compares ? PYNQ_ECC_COMPARE : PYNQ_ECC_USE_RESULT;
}

pynq_ecc_decision pynq_ecc_offload_packet(pynq_ecc_packets* packets,
                                          const pynq_ecc_packet* packet) {
  if (!pynq_ecc_is_enabled(packets->context) || !pynq_ecc_packet_fits(packet)) {
    return PYNQ_ECC_USE_SOFTWARE;
  }
  pynq_ecc_lock_threads_untimed(&packets->threads);
  const pynq_ecc_decision decision = offload_locked(packets, packet);
  pynq_ecc_unlock_threads(&packets->threads);
  return decision;
}

pynq_ecc_decision pynq_ecc_dispute_tag(pynq_ecc_packets* packets) {
  pynq_ecc_lock_threads_untimed(&packets->threads);
  const pynq_ecc_decision decision = packets->state == PYNQ_ECC_ENGINE_IN_USE
                                         ? handle_fault(packets, "it refused a right tag")
                                         : do_without_engine(packets);
  pynq_ecc_unlock_threads(&packets->threads);
  return decision;
}

/* A tunnel could fill the log, so only the 1st, 2nd, 4th, 8th difference and so on get a line. */
void pynq_ecc_report_packet_difference(pynq_ecc_packets* packets) {
  static const char text[] =
      "the packet engine and software differ in a packet; using software's result";
  const pynq_ecc_report* const report = report_of(packets);
  const unsigned before = packets->differences++;
  PYNQ_ECC_COUNT(report, differences, 1);
  pynq_ecc_record_error(report, text);
  if ((before & (before + 1)) == 0) pynq_ecc_log(report, true, "%s", text);
}

void pynq_ecc_count_software_packet(pynq_ecc_packets* packets) {
  PYNQ_ECC_COUNT(report_of(packets), software_packets, 1);
}
