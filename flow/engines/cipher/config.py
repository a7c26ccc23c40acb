"""The packet engine's description. It has one build."""

from flow.engines.cipher import layout_header
from flow.support.engine import Budget, Engine, Harness, Master, Shell, StreamIn, StreamOut
from flow.support.paths import BUILD, EMULATOR, HLS, RTL, write_if_changed
from pynq_ecc._spec.cipher_layout import WINDOW_BYTES, WINDOW_OFFSET

# hls/cipher/ports.hpp says what their words hold.
_PORTS = (
    StreamIn("accesses", 56),
    StreamOut("answers", 32),
    StreamOut("interrupts", 8),
    StreamOut("read_bursts", 40),
    StreamIn("descriptor_beats", 72),
    StreamIn("read_beats", 72),
    StreamOut("write_bursts", 40),
    StreamOut("write_beats", 80),
    StreamIn("write_responses", 8),
)

CIPHER = Engine(
    top="pynq_ecc_cipher",
    sources=HLS / "cipher",
    ports=_PORTS,
    shell=Shell(RTL / "pynq_ecc_cipher_axi.v", WINDOW_BYTES),
    harness=Harness(EMULATOR / "cipher" / "serve.cpp"),
    budget=Budget(dsp=32, lut=12_000, bram36=30),
    directory=BUILD / "cipher",
    coasts=True,
)
BESIDE_THE_CORE = Master(CIPHER, WINDOW_OFFSET)


def write_headers(engine: Engine = CIPHER) -> None:
    """Write the one header that the engine's C++ needs."""
    write_if_changed(engine.include / layout_header.NAME, layout_header.render())
