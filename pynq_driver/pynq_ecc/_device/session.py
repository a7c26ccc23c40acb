"""A session with the broker: a socket that is this process's alone."""

import os
import select
import socket
import weakref
from array import array
from typing import NamedTuple

from .._errors import DeviceError
from .._spec import broker
from .._spec.broker import GREETING, HELLO, REPLY, Outcome, Service
from . import forks
from .descriptors import opening
from .waiting import wait_until

_MOST_REPLY_BYTES = REPLY.size + 4 * broker.MOST_ANSWER_WORDS
_DONE = bytes(4)
_QUIETLY = int(socket.MSG_NOSIGNAL)


class CutOff(DeviceError):
    """The broker has ended, and another may be there."""


class Refused(DeviceError):
    """The broker has answered with an outcome other than `DONE`."""

    def __init__(self, outcome: int, text: str) -> None:
        super().__init__(text)
        self.outcome = outcome


class Greeting(NamedTuple):
    """What the broker says of itself when a session opens."""

    timeout: float
    has_engine: bool
    backend: str
    window: str  # empty on a board


def _text(field: bytes) -> str:
    return os.fsdecode(field.partition(b"\0")[0])


def _body_of(reply: bytes) -> bytes:
    if len(reply) < REPLY.size:
        raise CutOff("the broker has ended")
    if not reply.startswith(_DONE):
        outcome, text = REPLY.unpack_from(reply)[0], _text(reply[REPLY.size :])
        if outcome == Outcome.UNSUPPORTED:
            text += ": `pynq-ecc info` lists what it has, and CONFIG=full has everything"
        raise Refused(outcome, text)
    return reply[REPLY.size :]


class BrokerSocket:
    """A connection that only ever sends hellos, so forked children may share it.

    It still opens sessions after a chroot, a change of user and the broker's restart.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self._socket = opening(lambda: socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        self.close = weakref.finalize(self, self._socket.close)
        self.close.atexit = False  # a daemon thread may be in mid-call
        self._socket.setblocking(False)
        try:
            opening(self._connect)
        except OSError as error:
            self.close()
            raise self._unreachable(error) from None

    def _connect(self) -> None:
        node = os.open(self.path, os.O_PATH)
        try:
            self._socket.connect(f"/proc/self/fd/{node}")  # the path may be too long for a socket
        finally:
            os.close(node)

    def _unreachable(self, error: OSError) -> DeviceError:
        is_forbidden = isinstance(error, PermissionError)
        remedy = "; it takes root, or a member of the group pynq-ecc" if is_forbidden else ""
        kind = DeviceError if is_forbidden else CutOff
        return kind(f"cannot reach the broker at {self.path}: {error.strerror}{remedy}")

    def send_hello(self, service: Service, end: socket.socket) -> bool:
        """Give the broker one end of a session. False means that its queue is full."""
        hello = [HELLO.pack(broker.VERSION, service)]
        rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array("i", [end.fileno()]))]
        try:
            try:
                self._socket.sendmsg(hello, rights, _QUIETLY)
            except BlockingIOError:
                raise
            except OSError:  # that socket has gone, and another may have its path
                self._connect()
                self._socket.sendmsg(hello, rights, _QUIETLY)
        except BlockingIOError:
            return False
        except OSError as error:
            raise self._unreachable(error) from None
        return True


class Session:
    """For one thread at a time. A forked child finds it closed.

    Attributes
    ----------
    patience : float
        The seconds to wait for each reply.
    """

    def __init__(self, to: BrokerSocket, service: Service, patience: float) -> None:
        self.patience = patience
        if not wait_until(lambda: opening(lambda: self._begin(to, service)), patience):
            raise self._timed_out()
        self._poll = select.poll()
        self._poll.register(self._socket, select.POLLIN)

    def _begin(self, to: BrokerSocket, service: Service) -> bool:
        with forks.held:
            self._socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
            self._close = weakref.finalize(self, self._socket.close)
            self._close.atexit = False
            forks.close_in_children(self)
            self._socket.setblocking(False)
            with theirs:
                if not (sent := to.send_hello(service, theirs)):
                    self.close()
        return sent

    @property
    def is_open(self) -> bool:
        return self._socket.fileno() >= 0

    def close(self) -> None:
        """End the session. The broker drops whatever is still queued in it."""
        self._close()

    def interrupt(self) -> None:
        """End the session from outside its thread, or in a signal handler."""
        if self.is_open:
            self._socket.shutdown(socket.SHUT_RDWR)

    def _timed_out(self) -> DeviceError:
        return DeviceError(f"timed out after {self.patience:g} s: the broker did not answer")

    def await_reply(self) -> None:
        """Return once there is a reply to take, or the broker has ended."""
        if not self._poll.poll(1000 * self.patience):
            raise self._timed_out()

    def greeting(self) -> tuple[Greeting, list[int]]:
        """Return the first reply, and the descriptor that comes with it if one does."""
        self.await_reply()
        try:
            reply, passed, _, _ = socket.recv_fds(self._socket, _MOST_REPLY_BYTES, 1)
        except OSError:
            raise CutOff("the broker has ended") from None
        for descriptor in passed:
            os.set_inheritable(descriptor, False)
        milliseconds, has_engine, backend, window = GREETING.unpack(_body_of(reply))
        return Greeting(
            milliseconds / 1000, bool(has_engine), _text(backend), _text(window)
        ), passed

    def send(self, request: bytes) -> None:
        """Queue a request."""
        try:
            self._socket.send(request, _QUIETLY)
        except OSError:
            raise CutOff("the broker has ended") from None

    def receive(self) -> bytes:
        """Return the body of the next reply, or raise `Refused`."""
        if not self._poll.poll(1000 * self.patience):  # calling `await_reply` costs more than this
            raise self._timed_out()
        try:
            reply = self._socket.recv(_MOST_REPLY_BYTES)
        except OSError:
            raise CutOff("the broker has ended") from None
        body = reply[REPLY.size :]
        return body if body and reply[:4] == _DONE else _body_of(reply)
