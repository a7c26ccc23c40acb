"""The description of an engine: all that the lowering, the simulators and the sizing know of it."""

import re
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from flow.support.errors import BuildError

WIDEST_STREAM = 512


@dataclass(frozen=True)
class BufferPort:
    """A RAM of 32-bit words that the host reaches at `offset` bytes into the register window."""

    name: str
    words: int
    offset: int

    @property
    def address_bits(self) -> int:
        return max(1, (self.words - 1).bit_length())

    @property
    def cpp_type(self) -> str:
        return "uint32_t*"


@dataclass(frozen=True)
class Stream:
    """An `hls::stream<ap_uint<bits>>`: the signals `<name>_TDATA`, `_TVALID` and `_TREADY`."""

    name: str
    bits: int

    def __post_init__(self) -> None:
        # Vitis would pad any other width, and the two routes' ports would differ.
        if self.bits % 8 or not 0 < self.bits <= WIDEST_STREAM:
            raise BuildError(
                f"The stream `{self.name}` has {self.bits} bits.",
                f"give it whole bytes, up to {WIDEST_STREAM} bits.",
            )

    @property
    def cpp_type(self) -> str:
        return f"hls::stream<ap_uint<{self.bits}>>&"


class StreamIn(Stream):
    """A stream that the kernel reads."""


class StreamOut(Stream):
    """A stream that the kernel writes."""


Port = BufferPort | StreamIn | StreamOut


@dataclass(frozen=True)
class Shell:
    """The hand-written bus logic around a kernel. Its module has the name of its file."""

    source: Path
    window_bytes: int


@dataclass(frozen=True)
class Harness:
    """The C++ that makes an emulator of a kernel.

    `server` is in both builds, `csim` calls the top, and `rtl` drives the Verilated shell. Where
    they are None, the stream adapters in emulator/ serve, and drive the kernel without its shell.
    """

    server: Path
    csim: Path | None = None
    rtl: Path | None = None


@dataclass(frozen=True)
class Budget:
    """The most that a build may take of an XC7Z020, as Yosys maps it."""

    dsp: int = 200
    lut: int = 37_000
    bram36: int = 100
    logic_ns: float = 5.5


@dataclass(frozen=True)
class Engine:
    """One build of an engine.

    With a buffer port, a kernel is started for each command and says when it is done. With
    streams it is free-running: its loop begins at the end of reset and never ends.
    """

    top: str  # the C++ function, in `sources`/<top>.cpp
    sources: Path
    ports: tuple[Port, ...]  # the top's parameters, in their order
    shell: Shell
    harness: Harness
    budget: Budget
    directory: Path  # for everything that is generated
    features: frozenset[Enum] = frozenset()
    # Promises that a call relies on no register but those with start values. The others then go on
    # between calls, which spares them an enable that would have to cross the whole chip.
    coasts: bool = False

    def __post_init__(self) -> None:
        names = [port.name for port in self.ports]
        for name in (self.top, *names):
            if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
                raise BuildError(f"`{name}` cannot name a top or a port: use a-z, 0-9 and `_`.")
        if not names or len(set(names)) != len(names):
            raise BuildError(f"`{self.top}` needs ports, each with a name of its own.")
        if self.buffer and len(self.ports) > 1:
            raise BuildError(f"`{self.top}` can have one buffer port or streams, but no more.")

    @property
    def name(self) -> str:
        """The build's name, as in reports."""
        return self.directory.name

    @property
    def buffer(self) -> BufferPort | None:
        return next((port for port in self.ports if isinstance(port, BufferPort)), None)

    @property
    def streams(self) -> tuple[Stream, ...]:
        return tuple(port for port in self.ports if isinstance(port, Stream))

    @property
    def free_running(self) -> bool:
        return self.buffer is None

    @property
    def top_source(self) -> Path:
        return self.sources / f"{self.top}.cpp"

    @property
    def include(self) -> Path:
        """The folder of the generated headers."""
        return self.directory / "include"

    @property
    def kernel_module(self) -> str:
        """The lowered module. A free-running one has Vitis's name, as one shell takes either."""
        return self.top if self.free_running else f"{self.top}_kernel"

    @property
    def kernel_verilog(self) -> Path:
        return self.directory / "rtl" / f"{self.kernel_module}.v"

    @property
    def shell_module(self) -> str:
        return self.shell.source.stem

    @property
    def verilog(self) -> tuple[Path, ...]:
        """The whole design."""
        return self.shell.source, self.kernel_verilog


@dataclass(frozen=True)
class Master:
    """An engine whose shell has the bus master `m_axi`, in an overlay beside another engine."""

    engine: Engine
    offset: int  # of its register window, from the other's
