#include "window.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "board.h"
#include "options.h"

static bool map_descriptor(pynq_ecc_window* window, pynq_ecc_reason* reason) {
  struct stat file;
  if (fstat(window->descriptor, &file) != 0 ||
      !(S_ISCHR(file.st_mode) || file.st_size >= (off_t)PYNQ_ECC_WINDOW_BYTES)) {
    return pynq_ecc_fail(reason, "%.160s is neither a UIO device nor an emulator's window",
                         window->path);
  }
  window->is_device = S_ISCHR(file.st_mode);
  if (options.window == NULL &&
      ((window->manager = pynq_ecc_open_manager(options.root, reason)) < 0 ||
       !pynq_ecc_open_marker(options.root, &window->marker, reason))) {
    return false;
  }
  void* const words =
      mmap(NULL, PYNQ_ECC_WINDOW_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, window->descriptor, 0);
  if (words == MAP_FAILED) return pynq_ecc_fail(reason, "cannot map %.160s: %m", window->path);
  window->words = words;
  return true;
}

static bool map(pynq_ecc_window* window, pynq_ecc_reason* reason) {
  char found[PATH_MAX];
  if (options.window == NULL && !pynq_ecc_find_uio(options.root, found, reason)) return false;
  const char* const path = options.window != NULL ? options.window : found;
  snprintf(window->path, sizeof window->path, "%.255s", path);
  window->manager = window->marker = -1;
  window->descriptor = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  if (window->descriptor < 0) return pynq_ecc_fail(reason, "cannot open %.160s: %m", path);
  if (map_descriptor(window, reason)) return true;
  close(window->descriptor);
  if (window->manager >= 0) close(window->manager);
  if (window->marker >= 0) close(window->marker);
  return false;
}

bool pynq_ecc_reach_window(pynq_ecc_window* window, pynq_ecc_reason* reason) {
  if (window->words == NULL && !map(window, reason)) return false;
  return window->manager < 0 || (pynq_ecc_fabric_is_operating(window->manager, reason) &&
                                 pynq_ecc_overlay_is_loaded(window->marker, reason));
}
