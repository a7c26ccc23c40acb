"""The packet engine's registers and rings, defined once. Its C header and page come from this.

Released offsets and codes never change: add new ones in the spare room.
"""

from enum import IntEnum

IDENTITY = int.from_bytes(b"PECP", "little")
VERSION = 1

# From the core's address. The stock UIO node ends here, so it cannot reach the bounds.
WINDOW_OFFSET = 0x10000
WINDOW_BYTES = 0x10000
PAGE_BYTES = 0x1000
CHANNELS = 8
CHANNEL_BLOCKS = 0x100
CHANNEL_BLOCK_BYTES = 0x20
DOORBELL_PAGES = 0x8000

RING_SLOTS = 64
SLOT_BYTES = 64
MOST_IN_FLIGHT = 3

OPEN = 0x10
# The host's own bits of a command. They come back beside the status, and say whose it is.
TICKET_SHIFT = 8
TICKET_MASK = 0xFF << TICKET_SHIFT
ASSOCIATED_SHIFT = 16
MOST_ASSOCIATED_BYTES = 0xFFFF
MOST_TEXT_BYTES = 0x10000
NONCE_BYTES = 12
TAG_BYTES = 16

# What a process gets from the kernel module's device, and where `mmap` finds it.
DEVICE_PATH = "/dev/pynq_ecc_cipher"
CHANNEL_BYTES = 0x100000
MAP_DOORBELL = 0
MAP_MEMORY = 0x1000
# After this ioctl, the channel stops as soon as its caller closes the device or ends, whoever else
# has it open or mapped. That is how the broker lends a channel, and takes it back.
IOCTL_LEND = 0xEC01
# The last cache line of that memory holds no packet. The client counts its uses in one word, so
# that the broker can tell an idle channel. Whoever stops the channel sets the other word.
LEASE_AT = CHANNEL_BYTES - 64
USES_AT = LEASE_AT
REVOKED_AT = LEASE_AT + 4

# Only an emulator has this word of the owner's page: the clocks from the latest doorbell until its
# memory answered the latest write. That memory answers after so many clocks.
EMULATED_STOPWATCH = 0xFF8
EMULATED_MEMORY_CLOCKS = 37


class Register(IntEnum):
    """Byte offsets into a page of the window."""

    IDENTITY = 0x00
    VERSION = 0x04
    DOORBELL = 0x08
    COMPLETIONS = 0x10
    ACKNOWLEDGED = 0x14


class Channel(IntEnum):
    """Byte offsets into a channel's block, which is in the owner's page."""

    CONTROL = 0x00
    STATE = 0x04
    BASE = 0x08
    SIZE = 0x0C
    RING = 0x10


class Control(IntEnum):
    """Masks of the bits in a channel's control word."""

    RUN = 1
    INTERRUPT = 2


class At(IntEnum):
    """Words into a slot of a ring: the descriptor, then its completion."""

    COMMAND = 0
    TEXT_BYTES = 1
    KEY = 2
    NONCE = 3
    ASSOCIATED = 4
    SOURCE = 5
    DESTINATION = 6
    TAG = 7
    STATUS = 8
    CYCLES = 9


class Cipher(IntEnum):
    """The low bits of a command. Zero is none, so that an empty slot is refused."""

    AES_128_GCM = 1
    AES_192_GCM = 2
    AES_256_GCM = 3
    CHACHA20_POLY1305 = 4


KEY_BYTES = {
    Cipher.AES_128_GCM: 16,
    Cipher.AES_192_GCM: 24,
    Cipher.AES_256_GCM: 32,
    Cipher.CHACHA20_POLY1305: 32,
}


class Status(IntEnum):
    """How a descriptor ended. Any two codes differ in four bits or more."""

    PENDING = 0x00
    SEALED = 0x0F
    OPENED = 0x33
    BAD_TAG = 0x55
    BAD_DESCRIPTOR = 0x66
    OUT_OF_BOUNDS = 0x99
    BUS_ERROR = 0xAA
    FAULT = 0xCC


STATUS_MEANINGS = {
    Status.PENDING: "the engine has not answered",
    Status.SEALED: "the text is encrypted and the tag written",
    Status.OPENED: "the tag is right and the text decrypted",
    Status.BAD_TAG: "the tag is wrong",
    Status.BAD_DESCRIPTOR: "the command is unknown or the text too long",
    Status.OUT_OF_BOUNDS: "a buffer lies outside the channel's memory",
    Status.BUS_ERROR: "the memory answered with an error",
    Status.FAULT: "the engine found a fault in itself: load the overlay again",
}


def block_of(channel: int) -> int:
    """Return where a channel's block is in the window."""
    return CHANNEL_BLOCKS + channel * CHANNEL_BLOCK_BYTES


def doorbell_page_of(channel: int) -> int:
    """Return where a channel's doorbell page is in the window."""
    return DOORBELL_PAGES + channel * PAGE_BYTES


def emulated_base_of(channel: int) -> int:
    """Return where a process's channel has its memory in an emulator's file."""
    return (channel + 1) * CHANNEL_BYTES
