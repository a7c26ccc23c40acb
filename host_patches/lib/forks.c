#include "forks.h"

#include <errno.h>
#include <pthread.h>
#include <stddef.h>

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static pynq_ecc_fork_handler* handlers;

void pynq_ecc_hold_forks(void) {
  pthread_mutex_lock(&guard);
}

void pynq_ecc_allow_forks(void) {
  pthread_mutex_unlock(&guard);
}

static void in_child(void) {
  const int error = errno;
  for (const pynq_ecc_fork_handler* each = handlers; each != NULL; each = each->next) {
    each->in_child(each->context);
  }
  pynq_ecc_allow_forks();
  errno = error;
}

__attribute__((constructor)) static void watch_for_forks(void) {
  pthread_atfork(pynq_ecc_hold_forks, pynq_ecc_allow_forks, in_child);
}

void pynq_ecc_on_fork(pynq_ecc_fork_handler* handler, void (*function)(void*), void* context) {
  pynq_ecc_hold_forks();
  *handler = (pynq_ecc_fork_handler){function, context, handlers};
  handlers = handler;
  pynq_ecc_allow_forks();
}
