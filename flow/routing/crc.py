"""Give a bitstream the CRCs that Vivado writes, so that the chip refuses a corrupted one."""

import struct

from flow.support.errors import BuildError

_SYNC = struct.pack(">I", 0xAA995566)
_POLYNOMIAL = 0x82F63B78  # CRC-32C, from the lowest bit
_WRITE_CRC, _WRITE_COMMAND, _RESET_CRC = 0x30000001, 0x30008001, 7


def _table(bits: int) -> list[int]:
    entries = list(range(1 << bits))
    for _ in range(bits):
        entries = [each >> 1 ^ _POLYNOMIAL * (each & 1) for each in entries]
    return entries


def with_crcs(bitstream: bytes) -> bytes:
    """Check the CRC wherever xc7frames2bit only resets it, apart from at the start."""
    header, _, body = bitstream.partition(_SYNC)
    words = list(struct.unpack(f">{len(body) // 4}I", body))
    of_16, of_5 = _table(16), _table(5)
    at = register = crc = resets = 0
    while at < len(words):
        is_long = words[at] >> 29 == 2  # it goes on with the register of the packet before
        count = words[at] & (0x7FFFFFF if is_long else 0x7FF)
        register = register if is_long else words[at] >> 13 & 0x1F
        if words[at : at + 2] == [_WRITE_COMMAND, _RESET_CRC]:
            if resets:
                words[at : at + 2] = _WRITE_CRC, crc
            crc, resets = 0, resets + 1
        else:
            for word in words[at + 1 : at + 1 + count]:  # each with its register's 5 bits above
                crc ^= word
                crc = crc >> 16 ^ of_16[crc & 0xFFFF]
                crc = crc >> 16 ^ of_16[crc & 0xFFFF] ^ register
                crc = crc >> 5 ^ of_5[crc & 0x1F]
        at += 1 + count
    if resets < 2:
        raise BuildError("xc7frames2bit left no place for a CRC after the frames.")
    return header + _SYNC + struct.pack(f">{len(words)}I", *words)
