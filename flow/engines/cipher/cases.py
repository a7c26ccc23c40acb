"""The one generator of packets: where each lies in memory, and what must become of it."""

from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

from cryptography.hazmat.primitives.ciphers.aead import AESGCM, ChaCha20Poly1305

from pynq_ecc._spec.cipher_layout import KEY_BYTES, NONCE_BYTES, TAG_BYTES, Cipher, Status
from pynq_ecc._spec.slots import Descriptor


@dataclass(frozen=True)
class Packet:
    """A plain text, to be sealed or got back. `forgery` is XORed into the tag that is opened."""

    cipher: Cipher
    key: bytes
    nonce: bytes
    associated: bytes
    text: bytes
    opens: bool = False
    forgery: int = 0

    @cached_property
    def sealed(self) -> tuple[bytes, bytes]:
        """OpenSSL's cipher text and tag."""
        kind = ChaCha20Poly1305 if self.cipher is Cipher.CHACHA20_POLY1305 else AESGCM
        whole = kind(self.key).encrypt(self.nonce, self.text, self.associated)
        return whole[:-TAG_BYTES], whole[-TAG_BYTES:]

    def forged(self, forgery: int) -> "Packet":
        return replace(self, opens=True, forgery=forgery)


def random_packet(
    cipher: Cipher, text_bytes: int, associated_bytes: int, random: Random, opens: bool = False
) -> Packet:
    """Draw every byte uniformly."""
    lengths = (KEY_BYTES[cipher], NONCE_BYTES, associated_bytes, text_bytes)
    key, nonce, associated, text = map(random.randbytes, lengths)
    return Packet(cipher, key, nonce, associated, text, opens)


@dataclass(frozen=True)
class Placed:
    """A packet's descriptor, the bytes that it needs and leaves, by offset, and its status."""

    descriptor: Descriptor
    inputs: tuple[tuple[int, bytes], ...]
    outputs: tuple[tuple[int, bytes], ...]
    status: Status
    end: int


def place(packet: Packet, begin: int, random: Random | None, in_place: bool = False) -> Placed:
    """Lay a packet's buffers out from `begin` on, with random gaps, or else each on 8 bytes."""
    end = begin

    def room(length: int) -> int:
        nonlocal end
        at = end + (random.randrange(128) if random else -end % 8)
        end = at + length
        return at

    size = len(packet.text)
    key, nonce, associated = (room(len(b)) for b in (packet.key, packet.nonce, packet.associated))
    source = room(size)
    destination, tag = source if in_place else room(size), room(TAG_BYTES)
    offsets = (key, nonce, associated, source, destination, tag)
    descriptor = Descriptor(packet.cipher, packet.opens, len(packet.associated), size, *offsets)

    given = ((key, packet.key), (nonce, packet.nonce), (associated, packet.associated))
    cipher_text, right_tag = packet.sealed
    if not packet.opens:
        outputs = ((destination, cipher_text), (tag, right_tag))
        return Placed(descriptor, (*given, (source, packet.text)), outputs, Status.SEALED, end)
    shown = (int.from_bytes(right_tag, "little") ^ packet.forgery).to_bytes(TAG_BYTES, "little")
    text, status = (bytes(size), Status.BAD_TAG) if packet.forgery else (packet.text, Status.OPENED)
    inputs = (*given, (source, cipher_text), (tag, shown))
    return Placed(descriptor, inputs, ((destination, text),), status, end)
