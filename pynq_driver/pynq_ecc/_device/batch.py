"""A window's calls back to back, by the rules for batches in docs/layout.md.

The core stands still only while a request is written. Packing the next one, reading and judging
the last response, and looking for other clients all happen while it works.
"""

from collections import deque
from collections.abc import Callable, Iterator
from time import monotonic
from typing import Generic, TypeVar

from .._spec.layout import FIELDS, Control, Register
from .bus import fence, indices_of
from .messages import Request, Response, retagged, unpack_response
from .packing import whole
from .window import Window

Note = TypeVar("Note")  # what the caller needs to judge a response

# After this long the lock is given up, even if nobody waits, and the overlay is checked again.
TURN_SECONDS = 0.1

_QUICK_POLLS = 250  # on a board, more than a command on a curve lasts
_CONTROL = Register.CONTROL // 4
_STATUS, _TAG_ECHO = indices_of(FIELDS["status"], FIELDS["tag_echo"]).tolist()
_START, _IDLE = int(Control.START), int(Control.IDLE)


class Batch(Generic[Note]):
    """Requests on a curve. `accept` gets each with its response and its note, once and in order.

    Both `jobs` and `accept` may run under the lock, so neither may call the core.
    """

    def __init__(
        self,
        window: Window,
        jobs: Iterator[tuple[Request, Note]],
        accept: Callable[[Request, Response, Note], None],
    ) -> None:
        self._window, self._jobs, self._accept = window, jobs, accept
        self._open: deque[tuple[Request, Note]] = deque()  # packed, and not yet accepted
        self._unsettled = 0  # of those, how many a turn has begun

    def run(self, between_turns: Callable[[], None]) -> None:
        """Make every call. What a turn leaves unsettled is sent again, as a single call."""
        while self._open or self._pack_next():
            self._window._locked(self._take_turn)
            while self._unsettled:
                self._settle(self._window.exchange(retagged(whole(self._open[0][0]))))
            between_turns()

    def _pack_next(self) -> bool:
        job = next(self._jobs, None)
        if job:
            self._open.append(job)
        return bool(job)

    def _settle(self, response: Response) -> None:
        request, note = self._open.popleft()
        self._unsettled -= 1
        self._accept(request, response, note)

    def _take_turn(self) -> None:
        window = self._window
        if self._unsettled:  # this process was stopped in mid-turn
            return
        self._unsettled = 1
        if window.bus.lock.queue.suspects:  # then each call must be made several times
            return
        window._check_identity()
        window._wait_for_idle("an earlier command")
        window._check_turn()
        try:
            window._start(whole(self._open[0][0]))
            in_step = self._keep_busy()
            last = window._finish(self._open[self._unsettled - 1][0])
        except BaseException:
            window._abandon()
            raise
        if in_step:
            self._settle(last)

    def _keep_busy(self) -> bool:
        """Start calls until the turn is over. False means that a response was overwritten.

        A board's Python has time for few steps in a command, and the core waits for those from the
        polling to the start. So they are written out in place.
        """
        window, bus, pending = self._window, self._window.bus, self._open
        is_memory, is_wanted = bus.is_memory, bus.lock.is_wanted
        now = monotonic()
        end, sure_until = now + TURN_SECONDS, bus.lock.queue.sure_until()
        # Locals are quicker to load than globals.
        control, start, idle, start_or_idle = _CONTROL, _START, _IDLE, _START | _IDLE
        status_word, clock = _STATUS, monotonic
        for job in self._jobs:
            pending.append(job)
            if now >= end or is_wanted():
                break
            (running, note), following = pending[0], job[0]
            indices, words = following.indices, following.words
            self._unsettled = 2
            if is_memory:
                window._check_size()
            # For the writes below. The quick polls in between are far shorter than a lease.
            if clock() >= sure_until or window._closed_in_mid_call:
                window._check_turn()

            polls = _QUICK_POLLS
            while bus.cells[control] & start_or_idle != idle:
                if not (polls := polls - 1):
                    window._wait_for_idle("the command")
                    window._check_turn()
                    polls = _QUICK_POLLS
            if is_memory:
                fence()
            status = bus.cells[status_word]  # which the start withdraws
            bus.words[indices] = words
            if is_memory:
                fence()
            if clock() >= sure_until or window._closed_in_mid_call:
                window._check_turn()
            bus.cells[control] = start

            data = bus.words[running.answer].tobytes()
            if is_memory:
                fence()
            overwritten = bus.cells[_TAG_ECHO] == following.tag
            if (now := clock()) >= sure_until or window._closed_in_mid_call:
                window._check_turn()
            if overwritten:
                return False
            pending.popleft()
            self._unsettled = 1
            self._accept(running, unpack_response(data, running, status), note)
        return True
