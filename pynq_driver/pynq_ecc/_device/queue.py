"""The queue for the core among processes, which passes over any that has stopped.

A client's place is a record lock, its ticket, which it lengthens to show that it is running.
docs/layout.md gives the rules, and host_patches/lib/queue.c keeps them too.
"""

import logging
import time
from dataclasses import dataclass
from fcntl import F_RDLCK, F_SETLK, F_UNLCK, F_WRLCK

from .._spec.locks import (
    BEAT_MILLISECONDS,
    CORE_PAIR,
    FIRST_TICKET,
    LEASE_MILLISECONDS,
    PAIR_BYTES,
    TICKET_BYTES,
    TICKET_NANOSECONDS,
    TURNSTILE,
)
from .byte_locks import ByteLock, ByteLocks, question
from .waiting import Patience, wait_with

_LEASE, _BEAT = LEASE_MILLISECONDS / 1000, BEAT_MILLISECONDS / 1000
_TURNSTILE = CORE_PAIR + TURNSTILE
_END = (1 << 63) - 1
_WAITING, _CALLING = F_RDLCK, F_WRLCK
# Those with a ticket, and a released client at its turnstile.
WAITERS = (question(FIRST_TICKET, 0), question(_TURNSTILE, 1))

_log = logging.getLogger("pynq_ecc")


@dataclass
class _Sighting:
    since: float
    logged: bool = False


class Queue:
    """One driver's place. `suspects` counts the clients that it passed in their mid-call."""

    def __init__(self, descriptor: int) -> None:
        self.file = ByteLocks(descriptor, F_SETLK)
        self.suspects = 0
        self._entered = False
        self._ticket = FIRST_TICKET
        self._length = 0  # while there is no ticket
        self._kind = _CALLING
        self._renewed = 0.0
        self._seen: dict[ByteLock, _Sighting] = {}

    def take(self, patience: Patience) -> bool:
        """Say whether the turn came in time. Whatever happens, `release` must follow."""
        self._entered = False
        self._entered = self._try_to_enter() or wait_with(patience, self._try_to_enter)
        return self._entered

    def has_turn(self) -> bool:
        """Say whether the core has been this driver's ever since `take`. Ask every beat."""
        return self._entered and self._keep_place()

    def sure_until(self) -> float:
        """Return the time before which `has_turn`, having said yes, need not be asked again."""
        return self._renewed + _BEAT

    def release(self) -> None:
        """Leave the queue, from any place or none."""
        self._length = 0
        self.file.try_lock(F_UNLCK, 0, _END)

    def _keep_place(self) -> bool:
        """Renew the ticket if that is due. False means that others may have passed it."""
        if self._length == TICKET_BYTES:
            return True
        now = time.monotonic()
        if self._length == 0 or now - self._renewed >= _LEASE:
            return False
        return now - self._renewed < _BEAT or self._renew(self._kind, self._length + 1)

    def pin(self) -> bool:
        """Make the ticket one that nobody passes, for work that cannot renew it."""
        return self._keep_place() and self._renew(self._kind, TICKET_BYTES)

    def holder(self) -> int:
        """Return the pid of a process that has the core, or 0 if none is known."""
        lock = self.file.find(F_WRLCK, CORE_PAIR, 1)
        return lock.pid if lock else 0

    def _renew(self, kind: int, length: int) -> bool:
        now = time.monotonic()
        # The clock is read again, as this process may have been stopped before the lock changed.
        if not (
            self.file.try_lock(kind, self._ticket, length)
            and time.monotonic() - self._renewed < _LEASE
        ):
            return False
        self._kind, self._length, self._renewed = kind, length, now
        return True

    def _join(self) -> list[ByteLock] | None:
        """Take a ticket behind all others and return those, or None to try again."""
        if self._length:
            self.release()
        by_clock = FIRST_TICKET + time.monotonic_ns() // TICKET_NANOSECONDS * TICKET_BYTES
        self._ticket = max(by_clock, self._ticket + TICKET_BYTES)
        self._renewed = time.monotonic()
        if not self._renew(_CALLING, 1):
            self.release()
            return None
        others = self._tickets(FIRST_TICKET, _END)
        if others and others[-1].start > self._ticket:  # its owner may not have seen ours
            self._ticket = others[-1].start
            self.release()
            return None
        return others

    def _tickets(self, start: int, end: int) -> list[ByteLock]:
        """Return others' tickets in order. The kernel shows any one lock of a range."""
        lock = self.file.find(F_WRLCK, start, end - start) if start < end else None
        if lock is None or lock.start < start:  # the second is a lock on the whole file
            return []
        after = lock.start + TICKET_BYTES
        return [*self._tickets(start, lock.start), lock, *self._tickets(after, end)]

    def _try_to_enter(self) -> bool:
        looked = time.monotonic()
        ahead = self._tickets(FIRST_TICKET, self._ticket) if self._keep_place() else self._join()
        if ahead is None:
            return False
        if not ahead and self.file.try_lock(F_RDLCK, CORE_PAIR, PAIR_BYTES):
            self._seen = {}
        elif not self._passes(ahead, looked):
            if self._kind == _CALLING:
                self._renew(_WAITING, self._length + 1)
            return False
        self.file.try_lock(F_UNLCK, _TURNSTILE, 1)
        if self._kind == _WAITING and not self._renew(_CALLING, self._length + 1):
            return False
        self.suspects = sum(lock.kind == _CALLING for lock in ahead)
        self._log_passed()
        return True

    def _passes(self, ahead: list[ByteLock], looked: float) -> bool:
        """Take the core's byte if all who are ahead have stopped, a released waiter too."""
        waiter = self.file.find(F_RDLCK, _TURNSTILE, 1)
        locks = [*ahead, waiter] if waiter else ahead
        self._seen = {lock: self._seen.get(lock) or _Sighting(time.monotonic()) for lock in locks}
        return (
            all(lock.length != TICKET_BYTES for lock in locks)
            and all(looked - sighting.since >= _LEASE for sighting in self._seen.values())
            and (waiter is not None or self.file.try_lock(F_RDLCK, _TURNSTILE, 1))
            and self.file.try_lock(F_RDLCK, CORE_PAIR, 1)
        )

    def _log_passed(self) -> None:
        for lock, sighting in self._seen.items():
            if not sighting.logged:
                sighting.logged = True
                _log.warning(
                    "pynq-ecc: process %d is stopped or stuck: going ahead of it", lock.pid
                )
