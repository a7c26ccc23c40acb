#include "bus.h"

#include <errno.h>
#include <sys/random.h>

#include "board.h"
#include "clock.h"
#include "exchange.h"
#include "interrupt.h"

typedef pynq_ecc_visit visit;

__attribute__((noipa)) bool pynq_ecc_wait_for_core(const visit* self, int64_t patience) {
  const pynq_ecc_window* const window = self->window;
  if (pynq_ecc_is_idle(window->words)) return true;
  const int64_t start = pynq_ecc_now();
  for (;;) {
    /* The clock is read first, so that a process that was held up gets one more look. */
    const int64_t waited = pynq_ecc_now() - start;
    if (!pynq_ecc_keep_place(self->queue) || pynq_ecc_is_truncated(window)) return false;
    if (pynq_ecc_is_idle(window->words)) return true;
    if (waited >= patience) return false;
    if (waited < window->backend->spin) continue;
    if (!window->is_device || !pynq_ecc_wait_for_interrupt(window, waited)) pynq_ecc_nap(waited);
  }
}

static int64_t limit_for(const visit* self, pynq_ecc_awaited awaited) {
  return awaited == PYNQ_ECC_OWN_CALL ? self->window->backend->deadline : self->patience;
}

static bool wait_for(void* context, pynq_ecc_awaited awaited) {
  const visit* const self = context;
  return pynq_ecc_wait_for_core(self, limit_for(self, awaited));
}

static bool is_reachable(void* context) {
  const visit* const self = context;
  const int manager = self->window->manager;
  return manager < 0 ? !pynq_ecc_is_truncated(self->window)
                     : pynq_ecc_fabric_is_operating(manager, self->reason) &&
                           pynq_ecc_overlay_is_loaded(self->window->marker, self->reason);
}

static bool has_turn(void* context) {
  const visit* const self = context;
  return pynq_ecc_keep_place(self->queue);
}

/* A system call needs no file, so it works in a chroot, and no state, so it is safe to fork. */
static bool draw(void* context, void* bytes, unsigned count) {
  const visit* const self = context;
  ssize_t drawn;
  do {
    drawn = getrandom(bytes, count, 0);
  } while (drawn < 0 && errno == EINTR);
  return drawn == (ssize_t)count || pynq_ecc_fail(self->reason, "getrandom() failed: %m");
}

static pynq_ecc_host host_for(visit* self) {
  return (pynq_ecc_host){self->window->words,  self, is_reachable, wait_for, draw, has_turn,
                         self->queue->suspects};
}

static bool timed_out(const visit* self, pynq_ecc_awaited awaited) {
  return pynq_ecc_fail(self->reason, "timed out after %d ms: the core did not finish %s",
                       (int)(limit_for(self, awaited) / PYNQ_ECC_MILLISECOND),
                       awaited == PYNQ_ECC_OWN_CALL ? "the call" : "an earlier call");
}

/* Return false if the call has a fault, as pynq_ecc_fail() does. */
static bool explain(const visit* self, const pynq_ecc_call* call) {
  pynq_ecc_reason* const reason = self->reason;
  if (call->fault != PYNQ_ECC_NO_FAULT && pynq_ecc_is_truncated(self->window)) {
    return pynq_ecc_fail(reason, "%s has been truncated", self->window->path);
  }
  switch (call->fault) {
    case PYNQ_ECC_NO_FAULT:
      break;
    case PYNQ_ECC_HOST_FAULT:
      return false; /* one of the functions above has said why */
    case PYNQ_ECC_LOST_TURN:
      return pynq_ecc_fail(reason, "this process was stopped in mid-call");
    case PYNQ_ECC_FOREIGN_CORE:
      return pynq_ecc_fail(reason, "%s holds no pynq-ecc core; `pynq-ecc load` loads the overlay",
                           self->window->path);
    case PYNQ_ECC_OTHER_VERSION:
      return pynq_ecc_fail(reason,
                           "the core's layout is version %u and this program's is version %u",
                           call->version, PYNQ_ECC_VERSION);
    case PYNQ_ECC_STILL_BUSY:
      return timed_out(self, PYNQ_ECC_EARLIER_CALL);
    case PYNQ_ECC_UNFINISHED:
      return timed_out(self, PYNQ_ECC_OWN_CALL);
    case PYNQ_ECC_WRONG_ECHO:
      return pynq_ecc_fail(reason, "the core's response does not echo this call's tag and command");
    case PYNQ_ECC_WRONG_SUM:
      return pynq_ecc_fail(reason, "the result was corrupted on its way to the host");
    case PYNQ_ECC_WRONG_VERDICT:
      return pynq_ecc_fail(reason, "the core's verdict contradicts the value that it compared");
    case PYNQ_ECC_WRONG_STATUS:
      return pynq_ecc_fail(reason, "%s", pynq_ecc_status_meaning(call->status));
    case PYNQ_ECC_WRONG_REPEAT:
      return pynq_ecc_fail(reason, "the core's answers to one call differ");
    case PYNQ_ECC_WRONG_ANSWER:
      return pynq_ecc_fail(reason, "the core failed its known-answer test");
  }
  return true;
}

pynq_ecc_outcome pynq_ecc_call_core(visit* self, pynq_ecc_call* call) {
  const pynq_ecc_host host = host_for(self);
  const pynq_ecc_outcome outcome = pynq_ecc_exchange(&host, call);
  explain(self, call);
  return outcome;
}

pynq_ecc_outcome pynq_ecc_test_core(visit* self, pynq_ecc_call* call) {
  const pynq_ecc_host host = host_for(self);
  if (!pynq_ecc_passes_known_answer_test(&host, call) && !explain(self, call))
    return PYNQ_ECC_FAILED;
  for (unsigned code = 0; code <= PYNQ_ECC_RSA_CURVE_CODE; code++) {
    call->curves |= (uint32_t)pynq_ecc_has_curve(host.words, code) << code;
  }
  return PYNQ_ECC_DONE;
}

bool pynq_ecc_was_disturbed(const visit* self, const pynq_ecc_call* call) {
  return !pynq_ecc_keep_place(self->queue) ||
         (self->queue->suspects > 0 && call->fault >= PYNQ_ECC_WRONG_ECHO);
}
