// What a server sees of a free-running kernel, in either simulation. Words are little-endian.
#pragma once

#include <stdint.h>

#include "engine_streams.h"

// The server sets `data` and `valid`, and leaves them until the kernel's read clears `valid`.
template <int kBits>
struct Inlet {
  uint8_t data[kBits / 8];
  bool valid;
};

// The server sets `ready` for each clock. `arrived` says that the last clock brought `data`.
template <int kBits>
struct Outlet {
  uint8_t data[kBits / 8];
  bool ready;
  bool arrived;
};

struct Streams {
#define INLET(name, bits) Inlet<bits> name;
#define OUTLET(name, bits) Outlet<bits> name;
  EACH_STREAM_IN(INLET)
  EACH_STREAM_OUT(OUTLET)
#undef INLET
#undef OUTLET
};

// Resets the kernel, then runs a clock after each call of `serve` that returns true. Call it once.
void run_streams(bool (*serve)(Streams&));
