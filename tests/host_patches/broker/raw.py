"""A client written from docs/broker.md and docs/layout.md, sharing nothing with the drivers."""

import itertools
import mmap
import os
import socket
import struct

CALLS, CHANNEL, ANY_CHANNEL, PAUSE = 1, 2, 3, 4
DONE, UNSUPPORTED, FAILED, REFUSED, NO_ENGINE, BUSY = range(6)
OK, LOAD, RUN = 0x600DC0DE, 0x1000F, 0xF
CHANNEL_BYTES = 1 << 20

_tags = itertools.count(1)


def message(*runs):
    """Return the request of some runs, each a first word and its bytes."""
    header = b"".join(struct.pack("<HH", at, len(data) // 4) for at, data in runs)
    return struct.pack("<I", len(runs)) + header + b"".join(data for _, data in runs)


def head(command, total=0):
    return 64, struct.pack("<II", command, next(_tags)) + number(total)


def number(value):
    return (value % 2**384).to_bytes(48, "little")


def product(x, y=3):
    return message(head(2, x + y), (78, number(x)), (90, number(y)))


def result_of(answer):
    assert struct.unpack_from("<I", answer)[0] == OK
    return int.from_bytes(answer[16:64], "little")


def send_hello(device, hello, descriptors):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as door:
        door.connect(device)
        socket.send_fds(door, [hello], descriptors)


class Client:
    """A session. `outcome` and `text` are its greeting's."""

    def __init__(self, device, service=CALLS, version=1):
        self.socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.socket.settimeout(120)
        with theirs:
            send_hello(device, struct.pack("<II", version, service), [theirs.fileno()])
        reply, self.descriptors, _, _ = socket.recv_fds(self.socket, 1024, 1)
        self.outcome, self.text = reply[0], reply[8:]
        self.send = self.socket.send

    def receive(self):
        reply = self.socket.recv(1024)
        assert reply, "the broker has closed the session"
        return reply[0], reply[8:]

    def ask(self, request):
        self.send(request)
        return self.receive()

    def works(self):
        outcome, answer = self.ask(product(14))
        return outcome == DONE and result_of(answer) == 42

    def map_memory(self):
        return mmap.mmap(self.descriptors[0], CHANNEL_BYTES, offset=4096)

    def close(self):
        self.socket.close()
        while self.descriptors:
            os.close(self.descriptors.pop())

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()
