#include "device.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "clock.h"
#include "exchange.h"

/* A probe has this part of the usual wait: enough for a few calls of those ahead. */
#define PROBE_SHARE 10

typedef struct pynq_ecc_pooled_session {
  pynq_ecc_session session;
  atomic_flag is_taken;
  pynq_ecc_fork_handler on_fork;
  struct pynq_ecc_pooled_session* next;
} pooled_session;

void pynq_ecc_init_device(pynq_ecc_device* device, const char* path) {
  pynq_ecc_init_broker(&device->broker, path);
  device->sessions = NULL;
}

static void give_back(void* pooled) {
  atomic_flag_clear(&((pooled_session*)pooled)->is_taken);
}

static pooled_session* take_session(pynq_ecc_device* device) {
  for (pooled_session* each = device->sessions; each != NULL; each = each->next) {
    if (!atomic_flag_test_and_set(&each->is_taken)) return each;
  }
  pooled_session* const fresh = calloc(1, sizeof *fresh);
  if (fresh == NULL) return NULL;
  atomic_flag_test_and_set(&fresh->is_taken);
  pynq_ecc_init_session(&fresh->session);
  pynq_ecc_on_fork(&fresh->on_fork, give_back, fresh); /* its thread is not in the child */
  while (!atomic_compare_exchange_weak(&device->sessions, &fresh->next, fresh)) continue;
  return fresh;
}

static int64_t limit(const pynq_ecc_device* device, pynq_ecc_patience patience) {
  return pynq_ecc_patience_with(&device->broker) / (patience == PYNQ_ECC_PROBE ? PROBE_SHARE : 1);
}

static bool open_session(pynq_ecc_device* device, pynq_ecc_session* session,
                         pynq_ecc_patience patience, pynq_ecc_reply* greeting,
                         pynq_ecc_reason* reason) {
  return pynq_ecc_open_session(session, &device->broker, PYNQ_ECC_BROKER_CALLS,
                               limit(device, patience), NULL, NULL, greeting, reason);
}

/* A request that a restart of the broker has cut off is sent once more. */
static bool ask(pynq_ecc_device* device, pynq_ecc_session* session, const pynq_ecc_request* request,
                pynq_ecc_patience patience, pynq_ecc_reply* reply, pynq_ecc_reason* reason) {
  pynq_ecc_contact contact = PYNQ_ECC_CUT_OFF;
  for (unsigned attempt = 0; attempt < 2 && contact == PYNQ_ECC_CUT_OFF; attempt++) {
    if (!pynq_ecc_is_open(session) && !open_session(device, session, patience, reply, reason)) {
      return false;
    }
    contact = pynq_ecc_ask(session, request, limit(device, patience), reply, reason);
  }
  return contact == PYNQ_ECC_REPLIED &&
         (reply->outcome == PYNQ_ECC_BROKER_DONE || pynq_ecc_quote(reply, reason));
}

/* A system call needs no file, so it works in a chroot, and no state, so it is safe to fork. */
static bool draw(void* bytes, unsigned count) {
  ssize_t drawn;
  do {
    drawn = getrandom(bytes, count, 0);
  } while (drawn < 0 && errno == EINTR);
  return drawn == (ssize_t)count;
}

static pynq_ecc_outcome run_in(pynq_ecc_device* device, pynq_ecc_session* session,
                               pynq_ecc_call* call, pynq_ecc_patience patience,
                               pynq_ecc_reason* reason) {
  pynq_ecc_request request;
  if (!pynq_ecc_make_request(call, draw, &request)) {
    pynq_ecc_fail(reason, "getrandom() failed: %m");
    return PYNQ_ECC_FAILED;
  }
  pynq_ecc_reply reply;
  reply.outcome = PYNQ_ECC_BROKER_FAILED;
  reply.bus_words = 0;
  pynq_ecc_outcome outcome = PYNQ_ECC_FAILED;
  if (ask(device, session, &request, patience, &reply, reason)) {
    const char* fault;
    outcome = pynq_ecc_take_answer(call, &reply, &fault);
    if (outcome == PYNQ_ECC_FAILED) pynq_ecc_fail(reason, "%s", fault);
  } else if (reply.outcome == PYNQ_ECC_BROKER_UNSUPPORTED) {
    outcome = PYNQ_ECC_UNSUPPORTED;
  }
  call->bus_words = reply.bus_words;
  explicit_bzero(request.words, request.bytes);
  PYNQ_ECC_WIPE(reply);
  return outcome;
}

pynq_ecc_outcome pynq_ecc_run(pynq_ecc_device* device, pynq_ecc_call* call,
                              pynq_ecc_reason* reason) {
  pooled_session* const pooled = take_session(device);
  if (pooled == NULL) {
    pynq_ecc_fail(reason, "there is no memory for a session");
    return PYNQ_ECC_FAILED;
  }
  const pynq_ecc_outcome outcome = run_in(device, &pooled->session, call, PYNQ_ECC_WAIT, reason);
  give_back(pooled);
  return outcome;
}

static void describe(const pynq_ecc_device* device, const pynq_ecc_greeting* greeting,
                     const uint32_t* capabilities, pynq_ecc_description* description) {
  char curves[64] = "";
  for (unsigned code = 0; code <= PYNQ_ECC_RSA_CURVE_CODE; code++) {
    if (capabilities[code] == 0) continue;
    const size_t used = strlen(curves);
    snprintf(curves + used, sizeof curves - used, "%s%s", used > 0 ? ", " : "",
             code == PYNQ_ECC_RSA_CURVE_CODE ? "RSA" : pynq_ecc_curves[code].name);
  }
  snprintf(description->text, sizeof description->text, "%.150s (%.15s%s; %s)", device->broker.path,
           greeting->backend, device->broker.is_board ? "" : " emulator", curves);
}

static bool open_in(pynq_ecc_device* device, pynq_ecc_session* session, pynq_ecc_patience patience,
                    pynq_ecc_description* description, pynq_ecc_reason* reason) {
  static const pynq_ecc_request for_description = {.bytes = sizeof *for_description.words};
  pynq_ecc_reply greeting, described;
  if (!open_session(device, session, patience, &greeting, reason) ||
      !ask(device, session, &for_description, patience, &described, reason)) {
    return false;
  }
  pynq_ecc_call call;
  pynq_ecc_begin_known_answer_test(&call);
  if (run_in(device, session, &call, patience, reason) == PYNQ_ECC_FAILED) return false;
  describe(device, &greeting.greeting, &described.words[PYNQ_ECC_AT_CAPABILITIES], description);
  return pynq_ecc_has_known_answer(&call) ||
         pynq_ecc_fail(reason, "the core failed its known-answer test");
}

bool pynq_ecc_open(pynq_ecc_device* device, pynq_ecc_patience patience,
                   pynq_ecc_description* description, pynq_ecc_reason* reason) {
  pooled_session* const pooled = take_session(device);
  if (pooled == NULL) return pynq_ecc_fail(reason, "there is no memory for a session");
  const bool opened = open_in(device, &pooled->session, patience, description, reason);
  give_back(pooled);
  return opened;
}
