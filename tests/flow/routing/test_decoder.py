"""The parts of the decoder that need no database: the file's packets, and the gates' numbers."""

import json
import struct
from random import Random

import pytest

from flow.routing.crc import with_crcs
from flow.routing.decoder.circuit import HIGH, LOW, Gate, Output, Signals, buffer, inverter
from flow.routing.decoder.frames import WORDS, read_frames
from flow.support.errors import BuildError

IDCODE, RESET_CRC = 0x3727093, (0x30008001, 7)
# Each of Vivado's bitstreams for this part ends with these commands, and then this CRC of them.
STARTING = (0x30008001, 10, 0x30008001, 3, 0x30008001, 5, 0x30002001, 0x3BE0000)
STARTING += (0x3000C001, 0x501, 0x3000A001, 0x501)
VIVADOS_CRC = 0xE3AD7EA5


@pytest.fixture
def part(tmp_path):
    """Four rows of frames, with one frame and two of padding in each."""
    columns = {"configuration_columns": {"0": {"frame_count": 1}}}
    rows = {"rows": {"0": {"configuration_buses": {"CLB_IO_CLK": columns, "BLOCK_RAM": columns}}}}
    path = tmp_path / "part.json"
    path.write_text(
        json.dumps({"idcode": IDCODE, "global_clock_regions": {"top": rows, "bottom": rows}})
    )
    return path


def bitstream(word=3 * WORDS + 7, idcode=IDCODE):
    """As xc7frames2bit writes it, with one word set."""
    frames = [0] * (12 * WORDS)
    frames[word] = 0x8001
    words = [0xAA995566, 0x20000000, *RESET_CRC, 0x30018001, idcode, 0x30002001, 0]
    words += [0x30004000, 0x50000000 + len(frames), *frames, *RESET_CRC, *STARTING, *RESET_CRC]
    return b"header" + struct.pack(f">{len(words)}I", *words)


def test_the_crc_is_vivados_and_the_frames_are_found(part):
    data = with_crcs(bitstream())
    assert struct.unpack(">II", data[-8:]) == (0x30000001, VIVADOS_CRC)
    frames = read_frames(data, part)
    assert {at: int(frame[7]) for at, frame in frames.items()} == {
        0: 0,
        0x400000: 0x8001,
        0x800000: 0,
        0xC00000: 0,
    }


@pytest.mark.parametrize(
    ("data", "pattern"),
    [
        (bitstream(), "No CRC covers"),
        (with_crcs(bitstream()).replace(b"\x00\x00\x80\x01", b"\x00\x00\x80\x03", 1), "CRC is"),
        (with_crcs(bitstream())[:-200], "ends in the middle"),
        (with_crcs(bitstream(word=WORDS)), "frame of padding"),
        (with_crcs(bitstream(idcode=1)), "whole of this part"),
        (b"not a bitstream", "no sync word"),
    ],
    ids=["no CRC", "a flipped bit", "cut short", "padding", "another part", "text"],
)
def test_a_bad_file_is_refused(part, data, pattern):
    with pytest.raises(BuildError, match=pattern):
        read_frames(data, part)


def test_gates_have_one_number_just_if_they_are_one_function():
    random, outputs = Random(1), [Output("register", str(n)) for n in range(3)]
    number = Signals().reader(None)
    nets = [LOW, HIGH, *outputs, *map(buffer, outputs), inverter(inverter(HIGH))]

    def value(net, state):
        if isinstance(net, Output):
            return state >> int(net.pin) & 1
        return net.table >> sum(value(each, state) << at for at, each in enumerate(net.inputs)) & 1

    gates = [Gate(tuple(random.choices(nets, k=4)), random.getrandbits(16)) for _ in range(500)]
    pairs = {(number(gate), tuple(value(gate, state) for state in range(8))) for gate in gates}
    numbers, functions = (set(each) for each in zip(*pairs, strict=True))
    assert 50 < len(numbers) == len(functions) == len(pairs) < 250


def test_a_long_chain_is_followed_and_a_loop_is_refused():
    start = Output("register", "Q")
    number = Signals().reader(lambda net: buffer(net - 1) if net else start)
    assert number(5000) == number(start)
    with pytest.raises(BuildError, match="has a loop"):
        Signals().reader(lambda net: inverter(1 - net))(0)
