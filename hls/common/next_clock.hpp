// The condition of a free-running loop: `do { ... } while (common::next_clock());`
#pragma once

namespace common {

#if defined(OPEN_LOWERING)
inline bool next_clock() {
  asm volatile("");  // keeps LLVM from giving the loop a way round for each of its branches
  return true;
}
#elif defined(__SYNTHESIS__)
inline bool next_clock() {
  return true;
}
#else
// A simulation defines this, to serve the streams between clocks and to say when to stop.
bool next_clock();
#endif

}  // namespace common
