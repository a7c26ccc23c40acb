"""A packet engine that can be told to misbehave. OpenSSL does its arithmetic."""

import mmap
import os
import threading
import time

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM, ChaCha20Poly1305

from pynq_ecc._device.emulator import anonymous_file
from pynq_ecc._spec import cipher_layout as layout
from pynq_ecc._spec.cipher_layout import At, Channel, Cipher, Register, Status
from pynq_ecc._spec.slots import SLOT


def in_openssl(name, key):
    return (AESGCM if name.upper().startswith("AES") else ChaCha20Poly1305)(key)


def leftovers(device):
    """Return the bytes that are not zero in any channel's memory, rings aside."""
    with open(device, "rb") as file:  # noqa: PTH123
        data = file.read()
    starts = map(layout.emulated_base_of, range(layout.CHANNELS))
    return b"".join(
        data[at + layout.PAGE_BYTES : at + layout.CHANNEL_BYTES].strip(b"\0") for at in starts
    )


class FakeEngine:
    """It takes the place of an emulator's. Set `mischief` to a status, "flip" or "stray"."""

    def __init__(self, core, mischief=None):
        self.mischief = mischief
        size = layout.emulated_base_of(layout.CHANNELS)
        self._file = anonymous_file("fake-engine")
        os.ftruncate(self._file, size)
        self._memory = mmap.mmap(self._file, size)
        self._words = memoryview(self._memory).cast("I")
        for page in (0, *map(layout.doorbell_page_of, range(layout.CHANNELS))):
            self._words[(page + Register.IDENTITY) // 4] = layout.IDENTITY
            self._words[(page + Register.VERSION) // 4] = layout.VERSION
        self.device = f"/proc/{os.getpid()}/fd/{self._file}"
        core.name_engine(self.device)
        self._serving = True
        self._thread = threading.Thread(target=self._serve)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._serving = False
        self._thread.join()
        os.close(self._file)

    def _serve(self):
        done, words = [0] * layout.CHANNELS, self._words
        while self._serving:
            time.sleep(0.001)
            for number in range(layout.CHANNELS):
                block = layout.block_of(number)
                running = words[(block + Channel.CONTROL) // 4] & 1
                words[(block + Channel.STATE) // 4] = running
                doorbell = words[(layout.doorbell_page_of(number) + Register.DOORBELL) // 4]
                done[number] *= running
                while running and (doorbell - done[number]) % 256:
                    self._complete(layout.emulated_base_of(number), done[number])
                    done[number] += 1

    def _complete(self, base, count):
        slot = base + count % layout.RING_SLOTS * layout.SLOT_BYTES
        command, length, *places = SLOT.unpack_from(self._memory, slot)[:8]
        key, nonce, associated, source, destination, tag = (base + at for at in places)

        def read(at, size):
            return self._memory[at : at + size]

        cipher, opens = Cipher(command % layout.OPEN), command & layout.OPEN
        aead = in_openssl(cipher.name, read(key, layout.KEY_BYTES[cipher]))
        nonce, header = read(nonce, 12), read(associated, command >> layout.ASSOCIATED_SHIFT)
        if opens:
            try:
                output = aead.decrypt(nonce, read(source, length) + read(tag, 16), header)
                status = Status.OPENED
            except InvalidTag:
                output, status = bytes(length), Status.BAD_TAG
        else:
            output, status = aead.encrypt(nonce, read(source, length), header), Status.SEALED
            self._memory[tag : tag + 16] = output[length:]
        self._memory[destination : destination + length] = output[:length]
        if self.mischief == "flip":
            self._memory[destination] ^= 1
        elif isinstance(self.mischief, int):
            status = self.mischief
        self._words[slot // 4 + At.CYCLES] = 1
        ticket = command + (self.mischief == "stray") * (1 << layout.TICKET_SHIFT)
        self._words[slot // 4 + At.STATUS] = status | ticket & layout.TICKET_MASK
