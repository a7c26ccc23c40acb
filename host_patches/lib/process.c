#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const int write_signals[] = {SIGXFSZ, SIGPIPE};

/* Reading or writing a placeholder fails just as it would on a closed stream. */
pynq_ecc_placeholders pynq_ecc_reserve_streams(void) {
  pynq_ecc_placeholders taken;
  for (size_t i = 0; i < COUNT(taken.descriptors); i++) {
    taken.descriptors[i] = open("/", O_PATH | O_CLOEXEC);
  }
  return taken;
}

void pynq_ecc_release_streams(const pynq_ecc_placeholders* placeholders) {
  for (size_t i = 0; i < COUNT(placeholders->descriptors); i++) {
    if (placeholders->descriptors[i] >= 0) close(placeholders->descriptors[i]);
  }
}

pynq_ecc_signal_state pynq_ecc_mute_write_signals(void) {
  pynq_ecc_signal_state before;
  sigset_t muted;
  sigemptyset(&muted);
  for (size_t i = 0; i < COUNT(write_signals); i++) sigaddset(&muted, write_signals[i]);
  pthread_sigmask(SIG_BLOCK, &muted, &before.mask);
  sigpending(&before.pending);
  return before;
}

void pynq_ecc_restore_write_signals(const pynq_ecc_signal_state* before) {
  const int error = errno;
  for (size_t i = 0; i < COUNT(write_signals); i++) {
    if (sigismember(&before->pending, write_signals[i])) continue; /* the program's own */
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, write_signals[i]);
    sigtimedwait(&ours, NULL, &(struct timespec){0});
  }
  pthread_sigmask(SIG_SETMASK, &before->mask, NULL);
  errno = error;
}
