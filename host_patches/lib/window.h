/* The mapping of the register window: a board's UIO device, or an emulator's shared memory. */
#ifndef PYNQ_ECC_WINDOW_H
#define PYNQ_ECC_WINDOW_H

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#include "reason.h"

/* Where to look for the core. */
typedef struct {
  const char* device; /* a file to map, or NULL to search sysfs */
  const char* root;   /* the folder that holds sys/ and dev/; "" for the real ones */
} pynq_ecc_place;

/* What differs between a board and each kind of emulator. Times are in nanoseconds. */
typedef struct {
  const char* name;
  int64_t deadline; /* for one call */
  int64_t spin;     /* poll without sleeping for this long */
} pynq_ecc_backend;

typedef struct {
  volatile uint32_t* words; /* NULL when nothing is mapped */
  const pynq_ecc_backend* backend;
  int descriptor;
  bool is_device; /* and not a plain file, so it may have an interrupt */
  int manager;    /* the FPGA manager's state; -1 on an emulator */
  int marker;     /* the loader's; -1 where none is needed */
  dev_t file_system;
  ino_t inode;
  char path[PATH_MAX];
} pynq_ecc_window;

/* Map the window. One that is mapped already stays, unless the place now holds another file: after
 * a chroot or a change of user it could not be opened again. */
bool pynq_ecc_map_window(pynq_ecc_window* window, const pynq_ecc_place* place,
                         pynq_ecc_reason* reason);

/* Tell whether an emulator's file has been cut short, so that an access would be fatal. */
bool pynq_ecc_is_truncated(const pynq_ecc_window* window);

/* Tell whether the descriptor is still ours and the mapping still has its file behind it. */
bool pynq_ecc_window_is_intact(pynq_ecc_window* window, pynq_ecc_reason* reason);

#endif
