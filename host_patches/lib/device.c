#include "device.h"

#include <stdio.h>
#include <string.h>

#include "bus.h"
#include "clock.h"
#include "process.h"
#include "pynq_ecc_system.h"

#define LOCK_GRACE (PYNQ_ECC_LOCK_GRACE * PYNQ_ECC_SECOND)
/* A probe has this part of the wait for the lock: enough for a few calls of those ahead. */
#define PROBE_SHARE 10

void pynq_ecc_init_device(pynq_ecc_device* device) {
  *device = (pynq_ecc_device){.lock_wait = LOCK_GRACE};
  pynq_ecc_init_thread_lock(&device->threads);
}

static pynq_ecc_countdown for_lock(const pynq_ecc_device* device, pynq_ecc_patience patience) {
  return pynq_ecc_count_down(device->lock_wait / (patience == PYNQ_ECC_PROBE ? PROBE_SHARE : 1));
}

static void describe(const pynq_ecc_window* window, const pynq_ecc_call* test,
                     pynq_ecc_description* description) {
  char curves[64] = "";
  for (unsigned code = 0; code <= PYNQ_ECC_RSA_CURVE_CODE; code++) {
    if ((test->curves >> code & 1) == 0) continue;
    const size_t used = strlen(curves);
    snprintf(curves + used, sizeof curves - used, "%s%s", used > 0 ? ", " : "",
             code == PYNQ_ECC_RSA_CURVE_CODE ? "RSA" : pynq_ecc_curves[code].name);
  }
  snprintf(description->text, sizeof description->text, "%.160s (%s; %s)", window->path,
           window->backend->name, curves);
}

/* Run the work in this process's turn, and in another for as long as it is disturbed. */
static pynq_ecc_outcome take_turns(pynq_ecc_device* device, pynq_ecc_work* work,
                                   pynq_ecc_call* call, pynq_ecc_countdown* countdown,
                                   pynq_ecc_patience patience, pynq_ecc_reason* reason) {
  pynq_ecc_window* const window = &device->window;
  for (unsigned attempt = 1;; attempt++) {
    pynq_ecc_file_lock held;
    if (!pynq_ecc_window_is_intact(window, reason) ||
        !pynq_ecc_lock_file(&held, &device->queue, window->descriptor, countdown, reason)) {
      return PYNQ_ECC_FAILED;
    }
    pynq_ecc_visit visit = {window, &device->queue,
                            patience == PYNQ_ECC_PROBE ? 0 : window->backend->deadline, reason};
    const pynq_ecc_outcome outcome = work(&visit, call);
    const bool again = outcome == PYNQ_ECC_FAILED && pynq_ecc_was_disturbed(&visit, call);
    pynq_ecc_unlock_file(&held);
    if (!again || attempt == PYNQ_ECC_CALL_ATTEMPTS) return outcome;
    *countdown = for_lock(device, patience);
  }
}

static bool open_locked(pynq_ecc_device* device, const pynq_ecc_place* place,
                        pynq_ecc_patience patience, pynq_ecc_description* description,
                        pynq_ecc_reason* reason) {
  pynq_ecc_window* const window = &device->window;
  const pynq_ecc_placeholders streams = pynq_ecc_reserve_streams();
  const bool mapped = pynq_ecc_map_window(window, place, reason);
  pynq_ecc_release_streams(&streams);
  if (!mapped) return false;
  device->lock_wait = window->backend->deadline + LOCK_GRACE;
  pynq_ecc_countdown countdown = for_lock(device, patience);
  pynq_ecc_call call;
  const bool passed =
      take_turns(device, pynq_ecc_test_core, &call, &countdown, patience, reason) == PYNQ_ECC_DONE;
  if (passed) describe(window, &call, description);
  return passed;
}

bool pynq_ecc_open(pynq_ecc_device* device, const pynq_ecc_place* place, pynq_ecc_patience patience,
                   pynq_ecc_description* description, pynq_ecc_reason* reason) {
  pynq_ecc_countdown countdown = for_lock(device, patience);
  if (!pynq_ecc_lock_threads(&device->threads, &countdown, reason)) return false;
  const bool opened = open_locked(device, place, patience, description, reason);
  pynq_ecc_unlock_threads(&device->threads);
  return opened;
}

pynq_ecc_outcome pynq_ecc_run(pynq_ecc_device* device, pynq_ecc_call* call,
                              pynq_ecc_reason* reason) {
  pynq_ecc_countdown countdown = for_lock(device, PYNQ_ECC_WAIT);
  if (!pynq_ecc_lock_threads(&device->threads, &countdown, reason)) return PYNQ_ECC_FAILED;
  const pynq_ecc_outcome outcome =
      take_turns(device, pynq_ecc_call_core, call, &countdown, PYNQ_ECC_WAIT, reason);
  pynq_ecc_unlock_threads(&device->threads);
  return outcome;
}
