// The C simulation of a free-running kernel: its own loop calls back between clocks.
#include <hls_stream.h>
#include <string.h>

#include "next_clock.hpp"
#include "streams.hpp"

void ENGINE_TOP(ENGINE_PARAMETERS);

namespace {

struct {
#define DECLARE(name, bits) hls::stream<ap_uint<bits>> name;
  EACH_STREAM_IN(DECLARE)
  EACH_STREAM_OUT(DECLARE)
} ports;

Streams streams;
bool (*server)(Streams&);

template <int kBits>
void connect(Inlet<kBits>& inlet, hls::stream<ap_uint<kBits>>& port) {
  ap_uint<kBits> word = 0;
  memcpy(static_cast<void*>(&word), inlet.data, sizeof inlet.data);
  if (inlet.valid) port.write_nb(word);
}

template <int kBits>
void connect(Outlet<kBits>& outlet, hls::stream<ap_uint<kBits>>& port) {
  ap_uint<kBits> word;
  outlet.arrived = outlet.ready && port.read_nb(word);
  if (outlet.arrived) memcpy(outlet.data, &word, sizeof outlet.data);
}

}  // namespace

bool common::next_clock() {
#define NOTE_READ(name, bits) streams.name.valid = !ports.name.empty();
  EACH_STREAM_IN(NOTE_READ)
  if (!server(streams)) return false;
#define CONNECT(name, bits) connect(streams.name, ports.name);
  EACH_STREAM_IN(CONNECT)
  EACH_STREAM_OUT(CONNECT)
  return true;
}

void run_streams(bool (*serve)(Streams&)) {
  server = serve;
  if (common::next_clock()) ENGINE_TOP(ENGINE_ARGUMENTS(ports));
}
