#include "device.h"

#include <stdio.h>
#include <string.h>

#include "bus.h"
#include "clock.h"
#include "exchange.h"
#include "pynq_ecc_system.h"

#define LOCK_GRACE (PYNQ_ECC_LOCK_GRACE * PYNQ_ECC_SECOND)
#define PROBE_LOCK_WAIT (50 * PYNQ_ECC_MILLISECOND)

void pynq_ecc_init_device(pynq_ecc_device* device) {
  *device = (pynq_ecc_device){.lock_wait = LOCK_GRACE};
  pynq_ecc_init_thread_lock(&device->threads);
}

static int64_t lock_deadline(const pynq_ecc_device* device, pynq_ecc_patience patience) {
  return pynq_ecc_now() + (patience == PYNQ_ECC_PROBE ? PROBE_LOCK_WAIT : device->lock_wait);
}

static void describe(const pynq_ecc_window* window, pynq_ecc_description* description) {
  char curves[64] = "";
  for (unsigned code = 0; code < PYNQ_ECC_CURVE_COUNT; code++) {
    if (!pynq_ecc_has_curve(window->words, code)) continue;
    const size_t used = strlen(curves);
    snprintf(curves + used, sizeof curves - used, "%s%s", used > 0 ? ", " : "",
             pynq_ecc_curves[code].name);
  }
  snprintf(description->text, sizeof description->text, "%.160s (%s; %s)", window->path,
           window->backend->name, curves);
}

static bool open_locked(pynq_ecc_device* device, const pynq_ecc_place* place,
                        pynq_ecc_patience patience, pynq_ecc_description* description,
                        pynq_ecc_reason* reason) {
  pynq_ecc_window* const window = &device->window;
  if (!pynq_ecc_map_window(window, place, reason)) return false;
  device->lock_wait = window->backend->deadline + LOCK_GRACE;
  pynq_ecc_file_lock held;
  if (!pynq_ecc_lock_file(&held, window->descriptor, lock_deadline(device, patience), reason)) {
    return false;
  }
  const int64_t for_earlier_call = patience == PYNQ_ECC_PROBE ? 0 : window->backend->deadline;
  const bool passed = pynq_ecc_test_core(window, for_earlier_call, reason);
  if (passed) describe(window, description);
  pynq_ecc_unlock_file(&held);
  return passed;
}

bool pynq_ecc_open(pynq_ecc_device* device, const pynq_ecc_place* place, pynq_ecc_patience patience,
                   pynq_ecc_description* description, pynq_ecc_reason* reason) {
  if (!pynq_ecc_lock_threads(&device->threads, lock_deadline(device, patience), reason)) {
    return false;
  }
  const bool opened = open_locked(device, place, patience, description, reason);
  pynq_ecc_unlock_threads(&device->threads);
  return opened;
}

static pynq_ecc_outcome run_locked(pynq_ecc_window* window, pynq_ecc_call* call, int64_t deadline,
                                   pynq_ecc_reason* reason) {
  pynq_ecc_file_lock held;
  if (!pynq_ecc_window_is_intact(window, reason) ||
      !pynq_ecc_lock_file(&held, window->descriptor, deadline, reason)) {
    return PYNQ_ECC_FAILED;
  }
  const pynq_ecc_outcome outcome =
      pynq_ecc_call_core(window, call, window->backend->deadline, reason);
  pynq_ecc_unlock_file(&held);
  return outcome;
}

pynq_ecc_outcome pynq_ecc_run(pynq_ecc_device* device, pynq_ecc_call* call,
                              pynq_ecc_reason* reason) {
  const int64_t deadline = lock_deadline(device, PYNQ_ECC_WAIT);
  if (!pynq_ecc_lock_threads(&device->threads, deadline, reason)) return PYNQ_ECC_FAILED;
  const pynq_ecc_outcome outcome = run_locked(&device->window, call, deadline, reason);
  pynq_ecc_unlock_threads(&device->threads);
  return outcome;
}
