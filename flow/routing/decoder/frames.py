"""The packets of a .bit file, as AMD's UG470 describes them, and the frames that they load."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flow.support.errors import BuildError

Frames = dict[int, NDArray[np.uint32]]  # by address

WORDS = 101
_SYNC = bytes.fromhex("aa995566")
_WRITE = 2
_CRC, _FAR, _FDRI, _CMD, _IDCODE = 0, 1, 2, 4, 12
_RESET_CRC = 7
_BUSES = {"CLB_IO_CLK": 0, "BLOCK_RAM": 1}
_PADDING_FRAMES = 2  # after each row
_ECC_WORD, _ECC_BITS = 50, 0x1FFF  # for the chip's own scrubbing, and no part of the design


def _writes(data: bytes) -> Iterator[tuple[int, NDArray[np.uint32]]]:
    """Yield the register and the words of each write."""
    if _SYNC not in data:
        raise BuildError("The bitstream has no sync word.")
    body = data.partition(_SYNC)[2]
    words = np.frombuffer(body, ">u4", len(body) // 4).astype(np.uint32)
    at = register = 0
    while at < len(words):
        header = int(words[at])
        if header >> 29 == 1:
            register, count = header >> 13 & 0x1F, header & 0x7FF
        elif header >> 29 == 2:
            count = header & 0x7FFFFFF
        else:
            raise BuildError(f"The bitstream has the word {header:#x} where a packet should begin.")
        at += 1 + count
        if at > len(words):
            raise BuildError("The bitstream ends in the middle of a packet.")
        if header >> 27 & 3 == _WRITE and count:
            yield register, words[at - count : at]


def _shifted(values: NDArray[np.uint32], bits: int) -> NDArray[np.uint32]:
    for _ in range(bits):
        values = values >> 1 ^ (values & 1) * np.uint32(0x82F63B78)
    return values


def _checked_writes(data: bytes) -> Iterator[tuple[int, NDArray[np.uint32]]]:
    """Yield the writes, and fail unless a CRC covers each one that configures anything."""
    halves = np.arange(1 << 16, dtype=np.uint32)
    low, high = _shifted(halves, 37).tolist(), _shifted(halves * np.uint32(1 << 16), 37).tolist()
    crc, is_covered = 0, True
    for register, words in _writes(data):
        if register == _CRC:
            if words[0] != crc:
                raise BuildError(f"The bitstream's CRC is {words[0]:#x}, and should be {crc:#x}.")
            crc, is_covered = 0, True
        elif register == _CMD and words[0] == _RESET_CRC:
            if not is_covered:
                break
            crc = 0
        else:
            of_register = int(_shifted(np.array([register], np.uint32), 5)[0])
            for word in words.tolist():
                crc ^= word
                crc = low[crc & 0xFFFF] ^ high[crc >> 16] ^ of_register
            is_covered &= register != _FDRI
            yield register, words
    if not is_covered:
        raise BuildError("No CRC covers the bitstream's frames.")


def _addresses(part: dict[str, Any]) -> Iterator[int | None]:
    """Yield each frame's address in the order of loading, and None for padding."""
    for bus, bus_number in _BUSES.items():
        for is_bottom, half in enumerate(("top", "bottom")):
            rows = part["global_clock_regions"][half]["rows"]
            for row in sorted(rows, key=int):
                columns = rows[row]["configuration_buses"][bus]["configuration_columns"]
                for column in sorted(columns, key=int):
                    first = bus_number << 23 | is_bottom << 22 | int(row) << 17 | int(column) << 7
                    yield from range(first, first + columns[column]["frame_count"])
                yield from [None] * _PADDING_FRAMES


def read_frames(data: bytes, part_file: Path) -> Frames:
    """Return the frames of a whole bitstream for this part, without their ECC bits."""
    part = json.loads(part_file.read_text())
    addresses = list(_addresses(part))
    registers: dict[int, int] = {}
    loads = []
    for register, words in _checked_writes(data):
        if register == _FDRI:
            loads.append((registers.get(_IDCODE), registers.get(_FAR), words))
        registers[register] = int(words[-1])
    if [(*load[:2], len(load[2])) for load in loads] != [
        (part["idcode"], 0, WORDS * len(addresses))
    ]:
        raise BuildError("The bitstream does not load the whole of this part in one piece.")
    frames = loads[0][2].reshape(-1, WORDS)
    frames[:, _ECC_WORD] &= ~np.uint32(_ECC_BITS)
    if frames[[address is None for address in addresses]].any():
        raise BuildError("The bitstream sets a bit in a frame of padding.")
    return {at: frame for at, frame in zip(addresses, frames, strict=True) if at is not None}
