/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
#include "exchange.h"

#define CONTROL (PYNQ_ECC_REGISTER_CONTROL / 4)
#define BUFFER (PYNQ_ECC_BUFFER_OFFSET / 4)

/* A call on its way over the bus, which takes aligned 32-bit accesses only: so no memcpy(). */
typedef struct {
  const pynq_ecc_host* host;
  pynq_ecc_call* call;
  uint32_t command, tag;
} exchange;

static uint32_t load(const exchange* bus, unsigned at) {
  bus->call->bus_words++;
  return bus->host->words[BUFFER + at];
}

static void store(const exchange* bus, unsigned at, uint32_t word) {
  bus->call->bus_words++;
  bus->host->words[BUFFER + at] = word;
}

static void load_number(const exchange* bus, unsigned at, pynq_ecc_number* number) {
  for (unsigned i = 0; i < PYNQ_ECC_NUMBER_WORDS; i++) number->word[i] = load(bus, at + i);
  PYNQ_ECC_MARK_SECRET(*number);
}

static void store_number(const exchange* bus, unsigned at, const pynq_ecc_number* number) {
  for (unsigned i = 0; i < PYNQ_ECC_NUMBER_WORDS; i++) store(bus, at + i, number->word[i]);
}

static void wipe(const exchange* bus, unsigned begin, unsigned end) {
  for (unsigned at = begin; at < end; at++) store(bus, at, 0);
}

static bool fail(const exchange* bus, pynq_ecc_fault fault) {
  bus->call->fault = fault;
  return false;
}

/* Come here before each block of writes, and between reading a result and trusting it. */
static bool keeps_turn(const exchange* bus) {
  return bus->host->has_turn(bus->host->context) || fail(bus, PYNQ_ECC_LOST_TURN);
}

static bool await_idle(const exchange* bus, pynq_ecc_awaited awaited) {
  bus->call->bus_words++;
  return bus->host->wait(bus->host->context, awaited) ||
         fail(bus, awaited == PYNQ_ECC_OWN_CALL ? PYNQ_ECC_UNFINISHED : PYNQ_ECC_STILL_BUSY);
}

/* By reading only: another overlay may have something else at this address. */
static pynq_ecc_fault identify(const exchange* bus) {
  if (!bus->host->is_reachable(bus->host->context)) return PYNQ_ECC_HOST_FAULT;
  if (load(bus, PYNQ_ECC_AT_IDENTITY) != PYNQ_ECC_IDENTITY) return PYNQ_ECC_FOREIGN_CORE;
  bus->call->version = load(bus, PYNQ_ECC_AT_VERSION);
  return bus->call->version == PYNQ_ECC_VERSION ? PYNQ_ECC_NO_FAULT : PYNQ_ECC_OTHER_VERSION;
}

static const pynq_ecc_rsa_command* rsa_command_of(const pynq_ecc_call* call) {
  return &pynq_ecc_rsa_commands[call->operation];
}

static const pynq_ecc_operation* operation_of(const pynq_ecc_call* call) {
  return call->rsa ? &rsa_command_of(call)->operation : &pynq_ecc_operations[call->operation];
}

static unsigned long_result_limbs(const pynq_ecc_call* call) {
  return call->rsa ? rsa_command_of(call)->result_limbs : 0;
}

static unsigned limb_at(unsigned field, unsigned limb) {
  return field + limb * PYNQ_ECC_NUMBER_WORDS;
}

/* Capabilities are read for each call, since another build of the core may have been loaded. */
static bool choose_command(exchange* bus) {
  const pynq_ecc_call* const call = bus->call;
  const uint32_t offer = load(bus, PYNQ_ECC_AT_CAPABILITIES + call->curve) >> call->operation;
  const bool hardened = call->hardened && operation_of(call)->hardens;
  bus->command = call->operation | call->curve << PYNQ_ECC_CURVE_SHIFT |
                 (uint32_t)hardened << PYNQ_ECC_HARDENED_SHIFT;
  return (offer >> (hardened ? PYNQ_ECC_HARDENED_SHIFT : 0) & 1) != 0;
}

static bool draw(const exchange* bus, void* bytes, unsigned count) {
  return bus->host->draw(bus->host->context, bytes, count) || fail(bus, PYNQ_ECC_HOST_FAULT);
}

static bool draw_random_inputs(exchange* bus) {
  pynq_ecc_call* const call = bus->call;
  pynq_ecc_operands* const in = &call->in;
  in->randomiser = (pynq_ecc_number){{0}};
  const bool blinding = call->hardened && operation_of(call)->blinded;
  const unsigned bytes = call->rsa ? sizeof in->randomiser : pynq_ecc_curves[call->curve].bytes;
  const bool drawn = draw(bus, &bus->tag, sizeof bus->tag) && draw(bus, &in->randomiser, bytes) &&
                     (!blinding || draw(bus, &in->blinding, sizeof in->blinding));
  bus->tag |= 1;
  PYNQ_ECC_MARK_SECRET(in->randomiser);
  PYNQ_ECC_MARK_SECRET(in->blinding);
  return drawn;
}

static void send_number(const exchange* bus, unsigned at, const pynq_ecc_number* number,
                        pynq_ecc_number* sum) {
  store_number(bus, at, number);
  pynq_ecc_accumulate(sum, number);
}

static void send_request(const exchange* bus) {
  const pynq_ecc_call* const call = bus->call;
  const unsigned inputs = operation_of(call)->inputs[call->hardened];
  pynq_ecc_number sum = {{0}};
  store(bus, PYNQ_ECC_AT_COMMAND, bus->command);
  store(bus, PYNQ_ECC_AT_TAG, bus->tag);
  for (unsigned i = 0; i < PYNQ_ECC_OPERAND_COUNT; i++) {
    if (inputs >> i & 1) send_number(bus, pynq_ecc_operand_offsets[i], &call->in.all[i], &sum);
  }
  for (unsigned i = 0; call->rsa && i < PYNQ_ECC_RSA_PART_COUNT; i++) {
    for (unsigned limb = 0; limb < rsa_command_of(call)->limbs[i]; limb++) {
      send_number(bus, limb_at(pynq_ecc_rsa_offsets[i], limb), &call->rsa->in.all[i].limb[limb],
                  &sum);
    }
  }
  store_number(bus, PYNQ_ECC_AT_REQUEST_SUM, &sum);
  PYNQ_ECC_WIPE(sum);
}

static bool run_core(const exchange* bus) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  if (!keeps_turn(bus)) return false;
  bus->call->bus_words++;
  bus->host->words[CONTROL] = PYNQ_ECC_CONTROL_START;
  return await_idle(bus, PYNQ_ECC_OWN_CALL);
}

static bool receive_results(const exchange* bus) {
  pynq_ecc_call* const call = bus->call;
  pynq_ecc_number sum;
  load_number(bus, PYNQ_ECC_AT_RESULT_X, &call->x);
  load_number(bus, PYNQ_ECC_AT_RESULT_Y, &call->y);
  load_number(bus, PYNQ_ECC_AT_RESULT_SUM, &call->result_sum);
  sum = call->x;
  pynq_ecc_accumulate(&sum, &call->y);
  for (unsigned limb = 0; limb < long_result_limbs(call); limb++) {
    load_number(bus, limb_at(PYNQ_ECC_RSA_RESULT_AT, limb), &call->rsa->result.limb[limb]);
    pynq_ecc_accumulate(&sum, &call->rsa->result.limb[limb]);
  }
  const bool intact = pynq_ecc_reveal(pynq_ecc_equal(&sum, &call->result_sum));
  PYNQ_ECC_WIPE(sum);
  if (!intact) return fail(bus, PYNQ_ECC_WRONG_SUM);
  if (call->rsa || call->operation != PYNQ_ECC_OP_VERIFY) return true;

  /* A single flipped bit must not turn a forged signature into a good one. */
  const pynq_ecc_number verdict = {{pynq_ecc_equal(&call->x, &call->in.scalar)}};
  return pynq_ecc_reveal(pynq_ecc_equal(&verdict, &call->y)) || fail(bus, PYNQ_ECC_WRONG_VERDICT);
}

const char* pynq_ecc_status_meaning(uint32_t status) {
#define RETURN_IF_EQUAL(code, meaning) \
  if (status == code) return meaning;
  PYNQ_ECC_FOR_EACH_STATUS(RETURN_IF_EQUAL)
  return "the core's status is not a known one";
}

static bool blames_the_input(const pynq_ecc_call* call) {
  /* The caller has checked the ranges. A private key whose parts disagree looks like a fault. */
  if (call->rsa) {
    return rsa_command_of(call)->is_private && call->status == PYNQ_ECC_STATUS_RESULT_FAULT;
  }
#define TRUE_IF_EQUAL(code, refusal) \
  if (call->operation == code && call->status == refusal) return true;
  PYNQ_ECC_FOR_EACH_REFUSAL(TRUE_IF_EQUAL)
  return false;
}

static pynq_ecc_outcome receive_response(const exchange* bus) {
  pynq_ecc_call* const call = bus->call;
  call->status = load(bus, PYNQ_ECC_AT_STATUS);
  if (load(bus, PYNQ_ECC_AT_TAG_ECHO) != bus->tag ||
      load(bus, PYNQ_ECC_AT_COMMAND_ECHO) != bus->command) {
    fail(bus, PYNQ_ECC_WRONG_ECHO);
    return PYNQ_ECC_FAILED;
  }
  call->cycles = load(bus, PYNQ_ECC_AT_CYCLES);
  if (call->status == PYNQ_ECC_STATUS_OK) {
    return receive_results(bus) ? PYNQ_ECC_DONE : PYNQ_ECC_FAILED;
  }
  if (blames_the_input(call)) return PYNQ_ECC_REFUSED_INPUT;
  fail(bus, PYNQ_ECC_WRONG_STATUS);
  return PYNQ_ECC_FAILED;
}

static void forget_results(pynq_ecc_call* call) {
  call->x = call->y = call->result_sum = (pynq_ecc_number){{0}};
  if (call->rsa) PYNQ_ECC_WIPE(call->rsa->result);
}

/* The core may not have read and zeroed the request, or may have been replaced in mid-call. */
static void abandon(const exchange* bus) {
  if (identify(bus) != PYNQ_ECC_NO_FAULT || !keeps_turn(bus)) return;
  wipe(bus, PYNQ_ECC_REQUEST_BEGIN, PYNQ_ECC_REQUEST_END);
  if (keeps_turn(bus)) wipe(bus, PYNQ_ECC_RESPONSE_BEGIN, PYNQ_ECC_RESPONSE_END);
  /* A build without RSA may have a smaller buffer, in which these words would wrap around. */
  const unsigned offer = PYNQ_ECC_AT_CAPABILITIES + PYNQ_ECC_RSA_CURVE_CODE;
  if (bus->call->rsa && load(bus, offer) != 0 && keeps_turn(bus)) {
    wipe(bus, PYNQ_ECC_RSA_BEGIN, PYNQ_ECC_RSA_END);
  }
}

static pynq_ecc_outcome exchange_once(const pynq_ecc_host* host, pynq_ecc_call* call) {
  exchange bus = {.host = host, .call = call};
  call->fault = identify(&bus);
  if (call->fault != PYNQ_ECC_NO_FAULT) return PYNQ_ECC_FAILED;
  if (!choose_command(&bus)) return PYNQ_ECC_UNSUPPORTED;
  if (!await_idle(&bus, PYNQ_ECC_EARLIER_CALL)) return PYNQ_ECC_FAILED;
  if (!draw_random_inputs(&bus) || !keeps_turn(&bus)) return PYNQ_ECC_FAILED;

  send_request(&bus);
  pynq_ecc_outcome outcome = run_core(&bus) ? receive_response(&bus) : PYNQ_ECC_FAILED;
  if (!keeps_turn(&bus)) outcome = PYNQ_ECC_FAILED;
  if (outcome == PYNQ_ECC_FAILED) {
    abandon(&bus);
  } else {
    wipe(&bus, PYNQ_ECC_RESPONSE_BEGIN, PYNQ_ECC_RESPONSE_END);
    wipe(&bus, PYNQ_ECC_RSA_RESULT_AT, limb_at(PYNQ_ECC_RSA_RESULT_AT, long_result_limbs(call)));
  }
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  return outcome;
}

static bool is_answer(pynq_ecc_outcome outcome) {
  return outcome == PYNQ_ECC_DONE || outcome == PYNQ_ECC_REFUSED_INPUT;
}

static pynq_ecc_outcome repeat(const pynq_ecc_host* host, pynq_ecc_call* call) {
  const uint32_t status = call->status;
  pynq_ecc_number sum = call->result_sum;
  const pynq_ecc_outcome outcome = exchange_once(host, call);
  const bool same = pynq_ecc_reveal(pynq_ecc_equal(&sum, &call->result_sum));
  PYNQ_ECC_WIPE(sum);
  if (!is_answer(outcome) || (same && call->status == status)) return outcome;
  call->fault = PYNQ_ECC_WRONG_REPEAT;
  return PYNQ_ECC_FAILED;
}

pynq_ecc_outcome pynq_ecc_exchange(const pynq_ecc_host* host, pynq_ecc_call* call) {
  if (call->rsa) call->hardened = true; /* a private operation is blinded in either mode */
  pynq_ecc_outcome outcome = exchange_once(host, call);
  for (unsigned i = 0; i < host->suspects && is_answer(outcome); i++) outcome = repeat(host, call);
  if (outcome != PYNQ_ECC_DONE) forget_results(call);
  return outcome;
}
