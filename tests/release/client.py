"""A released client: a driver written from version 1 of docs/layout.md, and from nothing else.

with Client(device) as core:
    product = core.call("mod_mul", "P-256", x=2, y=3).x
"""

import fcntl
import mmap
import os
import secrets
import threading
import time
from contextlib import contextmanager
from typing import NamedTuple

WINDOW_BYTES = 0x2000
CONTROL, BUFFER = 0x00 // 4, 0x1000 // 4
START, DONE, IDLE = 1, 2, 4
CORE_BYTE, WAITING_BYTE = 0, 1
NUMBER_WORDS = 12

IDENTITY, VERSION, CAPABILITIES, MULTIPLIER_BITS = 0, 1, 2, 6
STATUS, TAG_ECHO, COMMAND_ECHO, CYCLES, RESULT_X, RESULT_Y, RESULT_SUM = 8, 9, 10, 11, 12, 24, 36
COMMAND, TAG, REQUEST_SUM = 64, 65, 66
RESPONSE, REQUEST = range(8, 48), range(64, 186)
INPUTS = {
    "x": 78,
    "y": 90,
    "randomiser": 102,
    "scalar": 114,
    "blinding": 126,
    "scalar2": 138,
    "digest": 150,
    "x2": 162,
    "y2": 174,
}

CURVES = {"P-384": 0, "P-256": 1, "Curve25519": 2}
CURVE_BITS = {"P-384": 384, "P-256": 256, "Curve25519": 255}
NIST = ("P-384", "P-256")


class Operation(NamedTuple):
    code: int
    curves: tuple
    inputs: str
    blinded: bool = False


OPERATIONS = {
    "identify": Operation(1, ("P-384",), ""),
    "mod_mul": Operation(2, tuple(CURVES), "x y"),
    "mod_add": Operation(3, tuple(CURVES), "x y"),
    "mod_sub": Operation(4, tuple(CURVES), "x y"),
    "mod_halve": Operation(5, tuple(CURVES), "x"),
    "mod_inv": Operation(6, tuple(CURVES), "x"),
    "multiply": Operation(7, NIST, "x y randomiser scalar", blinded=True),
    "multiply_base": Operation(8, NIST, "randomiser scalar", blinded=True),
    "ecdh": Operation(9, NIST, "x y randomiser scalar", blinded=True),
    "muladd": Operation(10, NIST, "x y randomiser scalar scalar2 x2 y2", blinded=True),
    "sign": Operation(11, NIST, "randomiser scalar scalar2 digest", blinded=True),
    "verify": Operation(12, NIST, "x y randomiser scalar scalar2 digest"),
    "x25519": Operation(13, ("Curve25519",), "x randomiser scalar"),
    "order_mul": Operation(14, NIST, "x y"),
}
STATUSES = {
    0x600DC0DE: "OK",
    0xBAD00001: "CONTROL_FAULT",
    0xBAD00002: "UNKNOWN_COMMAND",
    0xBAD00004: "BAD_CHECKSUM",
    0xBAD00008: "OPERAND_RANGE",
    0xBAD00010: "SCALAR_RANGE",
    0xBAD00020: "COORDINATE_RANGE",
    0xBAD00040: "NOT_ON_CURVE",
    0xBAD00080: "BAD_RANDOMISER",
    0xBAD00100: "NONCE_RANGE",
    0xBAD00200: "SIGNATURE_RANGE",
    0xBAD00400: "NOT_INVERTIBLE",
    0xBAD00800: "RESULT_FAULT",
    0xBAD01000: "ZERO_RESULT",
}

_MUTEX = threading.Lock()


class ProtocolError(Exception):
    """The window is not the core's, stays busy, or holds a response that fails a check."""


class Refused(Exception):
    """The core answered with another status than OK."""


class Response(NamedTuple):
    status: str
    x: int
    y: int
    cycles: int


class Client:
    """The process's one descriptor of a window: closing any other would drop its lock."""

    def __init__(self, device, seconds=60):
        self.seconds = seconds
        self.descriptor = os.open(device, os.O_RDWR | os.O_SYNC)
        self._mapping = mmap.mmap(self.descriptor, WINDOW_BYTES)
        self.words = memoryview(self._mapping).cast("I")
        self._tag = secrets.randbits(32)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.words.release()
        self._mapping.close()
        os.close(self.descriptor)

    def read(self, word, count=1):
        return sum(self.words[BUFFER + word + i] << 32 * i for i in range(count))

    def write(self, word, value, count=1):
        for i in range(count):
            self.words[BUFFER + word + i] = value >> 32 * i & 0xFFFFFFFF

    def has(self, operation, curve, hardened=False):
        bit = OPERATIONS[operation].code + 16 * hardened
        return bool(self.read(CAPABILITIES + CURVES[curve]) >> bit & 1)

    def call(self, operation, curve="P-384", hardened=False, **operands):
        """Return an accepted response. The random inputs are drawn here, unless given."""
        response = self.attempt(operation, curve, hardened, **operands)
        if response.status != "OK":
            raise Refused(response.status)
        return response

    def attempt(self, operation, curve="P-384", hardened=False, **operands):
        """Return the response, whatever its status."""
        code, _, inputs, blinded = OPERATIONS[operation]
        names = inputs.split() + ["blinding"] * (hardened and blinded)
        fresh = {
            "randomiser": secrets.randbits(CURVE_BITS[curve]),
            "blinding": secrets.randbits(384),
        }
        command = code + 256 * CURVES[curve] + 65536 * hardened
        return self.exchange(command, {name: (fresh | operands)[name] for name in names})

    def verify(self, curve, key, digest, signature, hardened=False):
        (x, y), (r, s) = key, signature
        operands = {"x": x, "y": y, "scalar": r, "scalar2": s, "digest": digest}
        return self.call("verify", curve, hardened, **operands).x == r

    def exchange(self, command, inputs, request_sum=None):
        """Take the page's six steps."""
        with self.locked():
            self._check_description()
            self._wait_for_idle()
            self._tag = self._tag % 0xFFFFFFFF + 1
            self.write(COMMAND, command)
            self.write(TAG, self._tag)
            for name, value in inputs.items():
                self.write(INPUTS[name], value, NUMBER_WORDS)
            total = sum(inputs.values()) if request_sum is None else request_sum
            self.write(REQUEST_SUM, total % 2**384, NUMBER_WORDS)
            self.run()
            try:
                return self._response(command)
            finally:
                self.write(RESPONSE.start, 0, len(RESPONSE))

    def run(self):
        """Start the core on the buffer as it stands, and wait for it."""
        self.words[CONTROL] = START
        self._wait_for_idle()

    @contextmanager
    def locked(self):
        with _MUTEX:
            try:
                self.wait(lambda: self.try_lock(WAITING_BYTE), "the turn to wait")
                self.wait(lambda: self.try_lock(CORE_BYTE), "the lock")
                self.unlock(WAITING_BYTE)
                yield
            finally:
                self.unlock(WAITING_BYTE)
                self.unlock(CORE_BYTE)

    def try_lock(self, byte):
        try:
            fcntl.lockf(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
        except (BlockingIOError, PermissionError):
            return False
        return True

    def unlock(self, byte):
        fcntl.lockf(self.descriptor, fcntl.LOCK_UN, 1, byte)

    def wait(self, condition, what):
        deadline = time.monotonic() + self.seconds
        while not condition():
            if time.monotonic() > deadline:
                raise ProtocolError(f"timed out waiting for {what}")
            time.sleep(0.001)

    def _wait_for_idle(self):
        self.wait(lambda: self.words[CONTROL] & (START | IDLE) == IDLE, "the core")

    def _check_description(self):
        if self.read(IDENTITY).to_bytes(4, "little") != b"PECC" or self.read(VERSION) != 1:
            raise ProtocolError("this is not version 1 of the core")

    def _response(self, command):
        x, y, total = (self.read(at, NUMBER_WORDS) for at in (RESULT_X, RESULT_Y, RESULT_SUM))
        if (self.read(TAG_ECHO), self.read(COMMAND_ECHO)) != (self._tag, command):
            raise ProtocolError("the echoes do not match")
        if (x + y) % 2**384 != total:
            raise ProtocolError("the result's sum is wrong")
        status = self.read(STATUS)
        return Response(STATUSES.get(status, hex(status)), x, y, self.read(CYCLES))
