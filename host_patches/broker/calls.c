#include "calls.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "core.h"
#include "replies.h"

typedef struct {
  pynq_ecc_request request;
  pynq_ecc_command command;
  const char* flaw; /* NULL if the request is well formed */
} call;

/* These hold secrets. They are static so that they are among the pages that are locked. */
static call calls[2];
static pynq_ecc_reply reply;

static void forget(call* done) {
  const size_t room = sizeof done->request.words, bytes = done->request.bytes;
  explicit_bzero(done->request.words, bytes < room ? bytes : room);
  done->request.bytes = 0;
}

static bool receive(session* from, call* to, int flags) {
  pynq_ecc_request* const request = &to->request;
  const ssize_t length =
      recv(from->socket, request->words, sizeof request->words, flags | MSG_DONTWAIT | MSG_TRUNC);
  if (length < 0) {
    from->has_gone |= errno != EAGAIN;
    return false;
  }
  request->bytes = (size_t)length;
  to->flaw = pynq_ecc_parse_request(request, &to->command);
  if (to->flaw == NULL && to->command.run_count > 0 && to->command.page == NULL) {
    PYNQ_ECC_MARK_SECRET_BYTES(to->command.words + 2, 4 * (to->command.word_count - 2));
  }
  return true;
}

static void answer(session* served) {
  reply.outcome = PYNQ_ECC_BROKER_DONE;
  reply.bus_words = take_bus_words();
  served->has_gone |= !send_reply(served->socket, &reply);
  explicit_bzero(&reply, reply.bytes);
}

static void refuse(session* served, unsigned outcome, const char* text) {
  PYNQ_ECC_WIPE(reply);
  served->has_gone |= !send_refusal(served->socket, outcome, text);
}

static bool load_program(session* served, const pynq_ecc_command* command,
                         pynq_ecc_reason* reason) {
  const bool loads = command->kind == PYNQ_ECC_LOAD_PROGRAM;
  if (!loads && command->kind != PYNQ_ECC_RUN_PROGRAM) return true;
  if (!swap_in(&served->program, reason)) return false;
  if (loads) keep_page(served->program, command);
  return true;
}

/* Start a call and return true, or else reply to it. */
static bool begin(session* served, const call* next) {
  const pynq_ecc_command* const command = &next->command;
  pynq_ecc_reason reason;
  unsigned outcome = PYNQ_ECC_BROKER_FAILED;
  take_bus_words();
  if (next->flaw != NULL) {
    outcome = PYNQ_ECC_BROKER_REFUSED;
    /* Two sessions that were the ends of one pair would refuse each other's refusals for ever. */
    served->has_gone |= ++served->malformed_requests == PYNQ_ECC_BROKER_MOST_MALFORMED;
    pynq_ecc_fail(&reason, "the broker refuses a malformed request: %s", next->flaw);
  } else if (!identify_core(&reason)) {
    outcome = PYNQ_ECC_BROKER_FAILED;
  } else if (command->kind == PYNQ_ECC_DESCRIBE) {
    read_description(&reply);
    answer(served);
    return false;
  } else if (!core_offers(command->command)) {
    outcome = PYNQ_ECC_BROKER_UNSUPPORTED;
    pynq_ecc_fail(&reason, "this build of the core has no command %#x", command->command);
  } else if (prepare_core(&reason) && load_program(served, command, &reason)) {
    start_command(command);
    return true;
  }
  refuse(served, outcome, reason.text);
  return false;
}

static void end(session* served, const call* running, bool has_ended, pynq_ecc_reason* reason) {
  if (has_ended && finish_command(&running->command, &reply, reason)) {
    answer(served);
  } else {
    refuse(served, PYNQ_ECC_BROKER_FAILED, reason->text);
  }
}

/* Commands on a curve leave only the response behind, which the next one overwrites. */
static bool may_follow(const call* running, const call* next) {
  pynq_ecc_reason unused;
  return next->flaw == NULL && running->command.kind == PYNQ_ECC_ON_A_CURVE &&
         next->command.kind == PYNQ_ECC_ON_A_CURVE && next->command.tag != running->command.tag &&
         identify_core(&unused) && core_offers(next->command.command);
}

static bool keeps_turn(session* served) {
  collect(0);
  return !served->has_gone && !others_wait(served);
}

/* The core has overwritten an answer before it was read. The later request is still in its socket,
 * so that run is thrown away, and the earlier one is made again. */
static void repeat(session* served, const call* lost) {
  pynq_ecc_reason reason;
  if (begin(served, lost)) end(served, lost, await_command(&reason), &reason);
}

/* The core stands still only while a request is written. The next one is read and checked, and the
 * last answer is read and sent, while it works. */
static void keep_busy(session* served, call* running, call* next) {
  for (;;) {
    pynq_ecc_reason reason;
    const bool has_next = receive(served, next, MSG_PEEK);
    if (has_next) enqueue(served);
    const bool follows = has_next && may_follow(running, next) && keeps_turn(served);
    const bool has_ended = await_command(&reason);
    if (!(has_ended && follows && has_succeeded(&running->command) && keeps_turn(served))) {
      end(served, running, has_ended, &reason);
      return;
    }
    if (!follow_command(&running->command, &next->command, &reply)) {
      PYNQ_ECC_WIPE(reply);
      repeat(served, running);
      return;
    }
    answer(served);
    recv(served->socket, NULL, 0, MSG_DONTWAIT); /* takes away the request that has started */
    forget(running);
    call* const spare = running;
    running = next;
    next = spare;
  }
}

void serve(session* served) {
  if (!receive(served, &calls[0], 0)) return;
  if (begin(served, &calls[0])) {
    keep_busy(served, &calls[0], &calls[1]);
  } else {
    enqueue(served); /* it may have more */
  }
  forget(&calls[0]);
  forget(&calls[1]);
}
