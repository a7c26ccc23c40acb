// How an emulator waits for work, and notices that its owner has gone.
#pragma once

#include <poll.h>
#include <sched.h>
#include <unistd.h>

// The owner holds the other end of the standard input.
inline bool owner_left(long wait_ns) {
  pollfd input = {STDIN_FILENO, POLLIN, 0};
  const timespec wait = {0, wait_ns};
  char byte;
  return ppoll(&input, 1, &wait, nullptr) > 0 && read(STDIN_FILENO, &byte, 1) <= 0;
}

// Look often just after some work, when more is likely, and seldom when nobody is calling.
struct Idleness {
  static constexpr long kBusyLooks = 200, kLongestNapNs = 2000000;
  long looks = 0, nap_ns = 0;

  void grow() {
    if (++looks < kBusyLooks) {
      sched_yield();
    } else if (nap_ns < kLongestNapNs) {
      nap_ns += nap_ns / 16 + 10000;
    }
  }
};
