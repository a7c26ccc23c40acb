#include "interrupt.h"

#include <poll.h>
#include <unistd.h>

#include "clock.h"
#include "pynq_ecc_system.h"

#define LINE (PYNQ_ECC_REGISTER_GLOBAL_INTERRUPT_ENABLE / 4)
#define EVENTS (PYNQ_ECC_REGISTER_INTERRUPT_ENABLE / 4)
#define STATUS (PYNQ_ECC_REGISTER_INTERRUPT_STATUS / 4)
#define DONE 1u
#define LONGEST_SLEEP (PYNQ_ECC_LONGEST_SLEEP_MILLISECONDS * PYNQ_ECC_MILLISECOND)

static bool is_ours(const volatile uint32_t* words) {
  return words[PYNQ_ECC_BUFFER_OFFSET / 4 + PYNQ_ECC_AT_IDENTITY] == PYNQ_ECC_IDENTITY;
}

/* The read forgets earlier interrupts, and fails if there were none. */
static bool unmask(int descriptor) {
  uint32_t count;
  (void)!read(descriptor, &count, sizeof count);
  return write(descriptor, &(uint32_t){1}, sizeof(uint32_t)) > 0;
}

__attribute__((noinline, flatten)) bool pynq_ecc_wait_for_interrupt(const pynq_ecc_window* window,
                                                                    int64_t waited) {
  volatile uint32_t* const words = window->words;
  if (!is_ours(words) || !unmask(window->descriptor)) return false;
  words[EVENTS] = DONE;
  /* Vitis HLS 2022.1 clears the status when it is read, and the others toggle it by a write. */
  if (words[STATUS] & DONE) words[STATUS] = DONE;
  words[LINE] = 1;
  if (!pynq_ecc_is_idle(words)) {
    const int64_t grown = PYNQ_ECC_SLEEP_GROWTH * waited;
    const struct timespec most = {.tv_nsec = (long)(grown < LONGEST_SLEEP ? grown : LONGEST_SLEEP)};
    ppoll(&(struct pollfd){.fd = window->descriptor, .events = POLLIN}, 1, &most, NULL);
  }
  if (is_ours(words)) words[LINE] = 0;
  return true;
}
