#include "policy.h"

#include <stdio.h>

#include "exchange.h"

static bool is_required(const pynq_ecc_context* context) {
  return context->settings.policy == PYNQ_ECC_REQUIRE;
}

static bool is_down(const pynq_ecc_context* context) {
  return pynq_ecc_is_set_aside(&context->backoff);
}

/* Forked workers share the record, so every attempt writes it, and not only a change. */
static void record_attempt(const pynq_ecc_context* context, bool used_the_core) {
  context->report.live->in_use = used_the_core;
  context->report.live->broker = context->device.broker.reached;
}

static bool open_core(pynq_ecc_context* context, pynq_ecc_patience patience,
                      pynq_ecc_reason* reason) {
  pynq_ecc_description description;
  const bool opened = pynq_ecc_open(&context->device, patience, &description, reason);
  pynq_ecc_stats* const live = context->report.live;
  if (opened) snprintf(live->device, sizeof live->device, "%s", description.text);
  record_attempt(context, opened);
  return opened;
}

static void set_aside(pynq_ecc_context* context, const pynq_ecc_reason* reason) {
  const pynq_ecc_report* const report = &context->report;
  PYNQ_ECC_COUNT(report, faults, 1);
  pynq_ecc_record_error(report, reason->text);
  record_attempt(context, false);
  if (!pynq_ecc_set_aside(&context->backoff)) return;
  pynq_ecc_log(
      report, true, "the core is not available, %s: %s",
      is_required(context) ? "and policy require forbids software" : "going on in software",
      reason->text);
}

static bool probe(void* context) {
  pynq_ecc_reason reason;
  return open_core(context, PYNQ_ECC_PROBE, &reason);
}

static bool is_available(pynq_ecc_context* context) {
  if (!is_down(context)) return true;
  if (!pynq_ecc_comes_back(&context->backoff, probe, context)) return false;
  pynq_ecc_log(&context->report, true, "the core is back at %s", context->report.live->device);
  return true;
}

static void warn(const pynq_ecc_report* report, const pynq_ecc_reason* reason) {
  pynq_ecc_record_error(report, reason->text);
  pynq_ecc_log(report, true, "%s", reason->text);
}

/* A mistyped `require` must not turn into quiet software, so the core's operations all fail. */
static void reject_settings(pynq_ecc_context* context, const pynq_ecc_reason* reason) {
  context->settings.policy = PYNQ_ECC_REQUIRE;
  pynq_ecc_set_aside_for_ever(&context->backoff);
  snprintf(context->report.live->policy, sizeof context->report.live->policy, "invalid");
  warn(&context->report, reason);
}

static void apply_settings(pynq_ecc_context* context) {
  const pynq_ecc_settings* const settings = &context->settings;
  const pynq_ecc_report* const report = &context->report;
  const char* const policy = pynq_ecc_policy_name(settings->policy);
  snprintf(report->live->policy, sizeof report->live->policy, "%s", policy);
  report->live->hardened = settings->hardened;
  pynq_ecc_reason reason;
  if (settings->policy == PYNQ_ECC_OFF) {
    pynq_ecc_log(report, false, "policy off: everything runs in software");
  } else if (open_core(context, PYNQ_ECC_WAIT, &reason)) {
    pynq_ecc_log(report, false, "using the core at %s, policy %s%s", report->live->device, policy,
                 settings->hardened ? ", hardened" : "");
  } else {
    set_aside(context, &reason);
  }
}

bool pynq_ecc_begin(pynq_ecc_context* context, pynq_ecc_line_writer* writer) {
  *context = (pynq_ecc_context){0};
  pynq_ecc_begin_reporting(&context->report, writer);
  pynq_ecc_reason reason;
  const bool valid = pynq_ecc_read_settings(&context->settings, &reason);
  pynq_ecc_init_device(&context->device, context->settings.device);
  /* Until a broker says otherwise, `require` supposes that the design has the packet engine. */
  context->device.broker.has_engine = !valid || is_required(context);
  if (valid) {
    apply_settings(context);
  } else {
    reject_settings(context, &reason);
  }
  return !(is_required(context) && is_down(context));
}

bool pynq_ecc_is_enabled(const pynq_ecc_context* context) {
  return context->settings.policy != PYNQ_ECC_OFF;
}

static _Thread_local bool software_is_excused;

void pynq_ecc_excuse_software(bool excused) {
  software_is_excused = excused;
}

static pynq_ecc_decision do_without_core(pynq_ecc_context* context) {
  if (!is_required(context) || software_is_excused) return PYNQ_ECC_USE_SOFTWARE;
  PYNQ_ECC_COUNT(&context->report, denied, 1);
  return PYNQ_ECC_DENY;
}

static pynq_ecc_decision handle_fault(pynq_ecc_context* context, const pynq_ecc_reason* reason) {
  set_aside(context, reason);
  return do_without_core(context);
}

pynq_ecc_decision pynq_ecc_report_fault(pynq_ecc_context* context, const char* cause) {
  pynq_ecc_reason reason;
  pynq_ecc_fail(&reason, "%s", cause);
  return handle_fault(context, &reason);
}

static void count_work(const pynq_ecc_report* report, const pynq_ecc_call* call) {
  if (call->rsa) {
    PYNQ_ECC_COUNT(report, rsa_operations, 1);
    return;
  }
  const bool twofold =
      call->operation == PYNQ_ECC_OP_MULADD || call->operation == PYNQ_ECC_OP_VERIFY;
  PYNQ_ECC_COUNT(report, multiplications, twofold ? 2 : 1);
}

pynq_ecc_decision pynq_ecc_offload(pynq_ecc_context* context, pynq_ecc_call* call) {
  if (!pynq_ecc_is_enabled(context) || !is_available(context)) return do_without_core(context);
  const pynq_ecc_report* const report = &context->report;
  pynq_ecc_reason reason;
  call->hardened = context->settings.hardened;
  const pynq_ecc_outcome outcome = pynq_ecc_run(&context->device, call, &reason);
  PYNQ_ECC_COUNT(report, bus_words, call->bus_words);
  if (outcome == PYNQ_ECC_FAILED) return handle_fault(context, &reason);
  record_attempt(context, true);
  if (outcome == PYNQ_ECC_UNSUPPORTED) return PYNQ_ECC_USE_SOFTWARE;
  PYNQ_ECC_COUNT(report, calls, 1);
  PYNQ_ECC_COUNT(report, cycles, call->cycles);
  if (outcome == PYNQ_ECC_REFUSED_INPUT) return PYNQ_ECC_BAD_INPUT;
  count_work(report, call);
  return context->settings.policy == PYNQ_ECC_CHECK ? PYNQ_ECC_COMPARE : PYNQ_ECC_USE_RESULT;
}

pynq_ecc_decision pynq_ecc_dispute_refusal(pynq_ecc_context* context, const pynq_ecc_call* call) {
  pynq_ecc_reason reason;
  pynq_ecc_fail(&reason, "the core refused good input: %s", pynq_ecc_status_meaning(call->status));
  return handle_fault(context, &reason);
}

static const char* name_in_log(unsigned operation) {
  switch (operation) {
    case PYNQ_ECC_OP_MULADD:
      return "muladd";
    case PYNQ_ECC_OP_ECDH:
      return "ECDH";
    case PYNQ_ECC_OP_SIGN:
      return "signing";
    case PYNQ_ECC_OP_VERIFY:
      return "verification";
    default:
      return "a multiplication";
  }
}

void pynq_ecc_report_difference_in(pynq_ecc_context* context, const char* work, const char* on) {
  pynq_ecc_reason reason;
  pynq_ecc_fail(&reason, "the core and software differ in %s on %s; using software's result", work,
                on);
  PYNQ_ECC_COUNT(&context->report, differences, 1);
  warn(&context->report, &reason);
}

void pynq_ecc_report_difference(pynq_ecc_context* context, const pynq_ecc_call* call) {
  pynq_ecc_report_difference_in(context, name_in_log(call->operation),
                                pynq_ecc_curves[call->curve].name);
}

void pynq_ecc_count_software(pynq_ecc_context* context, unsigned multiplications, bool offered) {
  PYNQ_ECC_COUNT(&context->report, software_multiplications, multiplications);
  if (offered && is_down(context)) PYNQ_ECC_COUNT(&context->report, fallbacks, multiplications);
}
