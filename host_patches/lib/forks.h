/* Keeping a forked child from inheriting its parent's sessions, channels and locks. */
#ifndef PYNQ_ECC_FORKS_H
#define PYNQ_ECC_FORKS_H

/* It must never be moved or freed. */
typedef struct pynq_ecc_fork_handler {
  void (*in_child)(void* context);
  void* context;
  struct pynq_ecc_fork_handler* next;
} pynq_ecc_fork_handler;

/* Have every later child call `in_child` before fork() returns. */
void pynq_ecc_on_fork(pynq_ecc_fork_handler* handler, void (*in_child)(void*), void* context);

/* No thread forks between these two, so a descriptor can be opened and recorded as one step. They
 * also exclude each other, as a mutex does. Nothing between them may wait. */
void pynq_ecc_hold_forks(void);
void pynq_ecc_allow_forks(void);

#endif
