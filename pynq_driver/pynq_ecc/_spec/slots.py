"""A slot of the packet engine's ring, as values and as bytes."""

import struct
from typing import NamedTuple

from .cipher_layout import ASSOCIATED_SHIFT, OPEN, TICKET_MASK, TICKET_SHIFT, Status

# The descriptor's eight words, then the completion's two.
SLOT = struct.Struct("<10I")


class Descriptor(NamedTuple):
    """One packet. The last six members are offsets into the channel's memory."""

    cipher: int
    opens: bool
    associated_bytes: int
    text_bytes: int
    key: int
    nonce: int
    associated: int
    source: int
    destination: int
    tag: int

    @property
    def success(self) -> Status:
        """The one status that says it was done as asked."""
        return Status.OPENED if self.opens else Status.SEALED

    def pack(self, ticket: int = 0) -> bytes:
        """Return the slot, with its completion pending. The ticket counts modulo 256."""
        command = self.cipher | OPEN * self.opens | self.associated_bytes << ASSOCIATED_SHIFT
        return SLOT.pack(
            command | ticket << TICKET_SHIFT & TICKET_MASK, *self[3:], Status.PENDING, 0
        )


class Completion(NamedTuple):
    """What the engine wrote. A faulty one may give a status that `Status` does not have."""

    status: int
    cycles: int


def completion_in(slot: bytes) -> Completion:
    """Read a complete slot. A status with another ticket was meant for another slot."""
    command, *_, status, cycles = SLOT.unpack(slot)
    status ^= command & TICKET_MASK
    return Completion(Status.FAULT if status & TICKET_MASK else status, cycles)
