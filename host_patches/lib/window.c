#include "window.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "board.h"
#include "clock.h"
#include "pynq_ecc_layout.h"
#include "pynq_ecc_system.h"

/* An emulator needs the processor that we would spin on. */
static const pynq_ecc_backend board = {"board", PYNQ_ECC_TIMEOUT_BOARD * PYNQ_ECC_SECOND,
                                       PYNQ_ECC_SPIN_MICROSECONDS * PYNQ_ECC_MILLISECOND / 1000};
static const pynq_ecc_backend other_emulator = {"emulator",
                                                PYNQ_ECC_TIMEOUT_EMULATOR * PYNQ_ECC_SECOND, 0};

/* An emulator names its shared memory after its simulation. */
static const struct {
  const char* memory;
  pynq_ecc_backend backend;
} emulators[] = {
#define EMULATOR(name, memory, seconds) \
  {"memfd:" memory, {name " emulator", seconds * PYNQ_ECC_SECOND, 0}},
    PYNQ_ECC_FOR_EACH_SIMULATION(EMULATOR)};

static const pynq_ecc_backend* emulator_behind(int descriptor) {
  char link[32], name[64] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  if (readlink(link, name, sizeof name - 1) < 0) return &other_emulator;
  for (size_t i = 0; i < sizeof emulators / sizeof *emulators; i++) {
    if (strstr(name, emulators[i].memory) != NULL) return &emulators[i].backend;
  }
  return &other_emulator;
}

static bool is_same_file(const pynq_ecc_window* window, const struct stat* file) {
  return file->st_dev == window->file_system && file->st_ino == window->inode;
}

static bool holds_a_window(const struct stat* file) {
  return S_ISCHR(file->st_mode) ||
         (S_ISREG(file->st_mode) && file->st_size >= (off_t)PYNQ_ECC_WINDOW_BYTES);
}

static void unmap(pynq_ecc_window* window) {
  munmap((void*)window->words, PYNQ_ECC_WINDOW_BYTES);
  window->words = NULL;
}

static void close_descriptors(const pynq_ecc_window* window) {
  close(window->descriptor);
  if (window->manager >= 0) close(window->manager);
  if (window->marker >= 0) close(window->marker);
}

static bool map_descriptor(pynq_ecc_window* window, const pynq_ecc_place* place,
                           pynq_ecc_reason* reason) {
  struct stat file;
  if (fstat(window->descriptor, &file) != 0 || !holds_a_window(&file)) {
    return pynq_ecc_fail(reason, "%s is neither a UIO device nor an emulator's window",
                         window->path);
  }
  window->file_system = file.st_dev;
  window->inode = file.st_ino;
  window->is_device = S_ISCHR(file.st_mode);
  const bool on_board = place->device == NULL || window->is_device;
  window->backend = on_board ? &board : emulator_behind(window->descriptor);
  if (on_board && (window->manager = pynq_ecc_open_manager(place->root, reason)) < 0) return false;
  if (on_board && !pynq_ecc_open_marker(place->root, &window->marker, reason)) return false;
  void* const words =
      mmap(NULL, PYNQ_ECC_WINDOW_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, window->descriptor, 0);
  if (words == MAP_FAILED) return pynq_ecc_fail(reason, "cannot map %s: %m", window->path);
  window->words = words;
  return true;
}

bool pynq_ecc_map_window(pynq_ecc_window* window, const pynq_ecc_place* place,
                         pynq_ecc_reason* reason) {
  const bool mapped = pynq_ecc_window_is_intact(window, reason);
  char found[PATH_MAX];
  if (place->device == NULL && !pynq_ecc_find_uio(place->root, found, reason)) return mapped;
  const char* const path = place->device != NULL ? place->device : found;

  struct stat file;
  if (mapped && (stat(path, &file) != 0 || is_same_file(window, &file))) return true;
  const int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  if (descriptor < 0) return mapped || pynq_ecc_fail(reason, "cannot open %s: %m", path);

  if (window->words != NULL) {
    unmap(window);
    close_descriptors(window);
  }
  window->descriptor = descriptor;
  window->manager = window->marker = -1;
  snprintf(window->path, sizeof window->path, "%s", path);
  if (map_descriptor(window, place, reason)) return true;
  close_descriptors(window);
  return false;
}

bool pynq_ecc_is_truncated(const pynq_ecc_window* window) {
  struct stat file;
  return window->manager < 0 && fstat(window->descriptor, &file) == 0 && !holds_a_window(&file);
}

bool pynq_ecc_window_is_intact(pynq_ecc_window* window, pynq_ecc_reason* reason) {
  if (window->words == NULL) return pynq_ecc_fail(reason, "the core is not open");
  struct stat file;
  if (fstat(window->descriptor, &file) != 0 || !is_same_file(window, &file)) {
    unmap(window); /* The descriptors' numbers may be someone else's by now, so close neither. */
    return pynq_ecc_fail(reason, "the program closed our descriptor of %s", window->path);
  }
  return holds_a_window(&file) || pynq_ecc_fail(reason, "%s has been truncated", window->path);
}
