// Serves the core's register window from shared memory, so that drivers run as they do on a board.
//
// Usage: PROGRAM DESCRIPTOR [WINDOW_AT], where the inherited descriptor is the window's file, which
// may be a guest's RAM: then each change of the interrupt is printed. It prints `ready` once the
// window is usable, and ends when its standard input does, so it never outlives its owner. This is
// for development: it does nothing to protect keys.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../waiting.hpp"
#include "simulation.hpp"

namespace {

uint32_t load(const uint32_t& word) {
  return __atomic_load_n(&word, __ATOMIC_ACQUIRE);
}
void store(uint32_t& word, uint32_t value) {
  __atomic_store_n(&word, value, __ATOMIC_RELEASE);
}

// Words that the core left alone stay as they are, as they would in its RAM.
void serve_call(uint32_t* window) {
  uint32_t* const shared = window + PYNQ_ECC_BUFFER_OFFSET / 4;
  uint32_t before[PYNQ_ECC_BUFFER_WORDS];
  uint32_t after[PYNQ_ECC_BUFFER_WORDS];
  for (uint32_t i = 0; i < PYNQ_ECC_BUFFER_WORDS; ++i) after[i] = before[i] = load(shared[i]);
  run_core(after);
  for (uint32_t i = 0; i < PYNQ_ECC_BUFFER_WORDS; ++i) {
    if (after[i] != before[i] && i != PYNQ_ECC_AT_STATUS) store(shared[i], after[i]);
  }
  store(shared[PYNQ_ECC_AT_STATUS], after[PYNQ_ECC_AT_STATUS]);
  store(window[PYNQ_ECC_REGISTER_CONTROL / 4], PYNQ_ECC_CONTROL_IDLE | PYNQ_ECC_CONTROL_DONE);
}

// The shell's interrupt. A write to plain memory shows only if it changes the word, so the status
// is kept with a mark that no driver writes.
class Interrupt {
 public:
  explicit Interrupt(uint32_t* window) : window_(window) {}

  void update(bool done) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    uint32_t& shown = window_[PYNQ_ECC_REGISTER_INTERRUPT_STATUS / 4];
    const uint32_t found = load(shown);
    if ((found & kMark) == 0) status_ ^= found & 1;
    if (done) status_ |= load(window_[PYNQ_ECC_REGISTER_INTERRUPT_ENABLE / 4]) & 1;
    if (found != (status_ | kMark)) store(shown, status_ | kMark);
    const uint32_t level = status_ & load(window_[PYNQ_ECC_REGISTER_GLOBAL_INTERRUPT_ENABLE / 4]);
    if (level == level_) return;
    printf("interrupt %u\n", level_ = level);
    fflush(stdout);
  }

 private:
  static constexpr uint32_t kMark = 1u << 31;
  uint32_t* const window_;
  uint32_t status_ = 0, level_ = 0;
};

uint32_t* map_window(const char* argument, off_t at) {
  char* end = nullptr;
  const int descriptor = int(strtol(argument, &end, 10));
  struct stat file;
  if (end == argument || *end != '\0' || fstat(descriptor, &file) != 0 ||
      file.st_size - off_t(PYNQ_ECC_WINDOW_BYTES) < at) {
    return nullptr;
  }
  void* const window =
      mmap(nullptr, PYNQ_ECC_WINDOW_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, at);
  return window == MAP_FAILED ? nullptr : static_cast<uint32_t*>(window);
}

}  // namespace

int main(int argc, char** argv) {
  const off_t at = argc == 3 ? strtoll(argv[2], nullptr, 0) : 0;
  uint32_t* const window = argc == 2 || argc == 3 ? map_window(argv[1], at) : nullptr;
  if (window == nullptr) {
    fprintf(stderr,
            "This needs the descriptor of a writable file of %u bytes. "
            "To run a program on the emulator: pynq-ecc emulate -- COMMAND\n",
            PYNQ_ECC_WINDOW_BYTES);
    return 2;
  }
  // Ctrl-C is for the client. A core on a board would go on too.
  signal(SIGINT, SIG_IGN);

  // What the loader does on a board.
  store(window[PYNQ_ECC_BUFFER_OFFSET / 4 + PYNQ_ECC_AT_COMMAND], PYNQ_ECC_OP_IDENTIFY);
  serve_call(window);
  store(window[PYNQ_ECC_REGISTER_CONTROL / 4], PYNQ_ECC_CONTROL_IDLE);
  puts("ready");
  fflush(stdout);

  Idleness idleness;
  const bool in_guest = argc == 3;
  Interrupt interrupt(window);
  while (!owner_left(idleness.nap_ns)) {
    const bool started = load(window[PYNQ_ECC_REGISTER_CONTROL / 4]) & PYNQ_ECC_CONTROL_START;
    if (in_guest) interrupt.update(false);
    if (started) {
      serve_call(window);
      if (in_guest) interrupt.update(true);
      idleness = {};
    } else {
      idleness.grow();
    }
  }
  return 0;
}
