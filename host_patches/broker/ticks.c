#include "ticks.h"

#include <err.h>
#include <signal.h>
#include <unistd.h>

#include "clock.h"

#define TICK (10 * PYNQ_ECC_MILLISECOND)

static _Thread_local timer_t timer;
static _Thread_local bool has_timer, is_ticking;

static void ignore(int number) {
  (void)number;
}

static void make_timer(void) {
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
  pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};
  event._sigev_un._tid = gettid();
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) err(1, "cannot make a timer");
  has_timer = true;
}

void set_ticking(bool ticks) {
  if (ticks == is_ticking) return;
  if (!has_timer) make_timer();
  const struct timespec period = pynq_ecc_timespec(ticks ? TICK : 0);
  timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
  is_ticking = ticks;
}
