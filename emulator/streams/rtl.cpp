// The Verilog of a free-running kernel under Verilator, reached through its streams.
#include <string.h>

#include "streams.hpp"
#include ENGINE_MODEL_HEADER

// Verilator 4 asks for this.
double sc_time_stamp() {
  return 0;
}

namespace {

void settle(ENGINE_MODEL& kernel, bool level) {
  kernel.ap_clk = level;
  kernel.eval();
}

}  // namespace

#define DRIVE_IN(name, bits)                 \
  kernel.name##_TVALID = streams.name.valid; \
  memcpy(static_cast<void*>(&kernel.name##_TDATA), streams.name.data, bits / 8);
#define DRIVE_OUT(name, bits) kernel.name##_TREADY = streams.name.ready;
#define SAMPLE_IN(name, bits) streams.name.valid &= !kernel.name##_TREADY;
#define SAMPLE_OUT(name, bits)                                       \
  streams.name.arrived = streams.name.ready && kernel.name##_TVALID; \
  if (streams.name.arrived) memcpy(streams.name.data, &kernel.name##_TDATA, bits / 8);

void run_streams(bool (*serve)(Streams&)) {
  static ENGINE_MODEL kernel;
  Streams streams = {};
  for (const bool released : {false, true}) {
    kernel.ap_rst_n = released;
    settle(kernel, false);
    settle(kernel, true);
  }
  while (serve(streams)) {
    EACH_STREAM_IN(DRIVE_IN)
    EACH_STREAM_OUT(DRIVE_OUT)
    settle(kernel, false);
    EACH_STREAM_IN(SAMPLE_IN)
    EACH_STREAM_OUT(SAMPLE_OUT)
    settle(kernel, true);
  }
}
