"""Clients that have stopped, and the locks that each kind holds."""

import fcntl
import os
import signal
from contextlib import contextmanager

from pynq_ecc._device.byte_locks import ByteLocks

from pynq_ecc._device.waiting import wait_until
from pynq_ecc._spec import locks
from tests.pynq_driver.processes import PATIENCE, fork, state_of
from tests.release import client as released


@contextmanager
def child(work):
    pid = fork(work)
    try:
        yield pid
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def stop(pid):
    os.kill(pid, signal.SIGSTOP)
    assert wait_until(lambda: state_of(pid) in ("T", None), PATIENCE)


@contextmanager
def asleep_with(device, *held):
    """A process that holds each lock (kind, start, length), and never renews one."""
    ready, tell = os.pipe()

    def hold():
        file = ByteLocks(os.open(device, os.O_RDWR), fcntl.F_SETLK)
        assert all(file.try_lock(*lock) for lock in held)
        os.write(tell, b".")
        signal.pause()

    with child(hold) as pid:
        os.close(tell)
        assert os.read(ready, 1)
        os.close(ready)
        yield pid


IN_MID_CALL = (fcntl.F_WRLCK, locks.FIRST_TICKET, 1), (fcntl.F_RDLCK, released.CORE_BYTE, 1)
WAITING = ((fcntl.F_RDLCK, locks.FIRST_TICKET, 2),)
RELEASED_AND_WAITING = ((fcntl.F_WRLCK, released.WAITING_BYTE, 1),)
RELEASED_IN_MID_CALL = ((fcntl.F_WRLCK, released.CORE_BYTE, 1),)
LOADING = ((fcntl.F_WRLCK, locks.FIRST_TICKET, locks.TICKET_BYTES),)
