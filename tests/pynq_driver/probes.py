"""Ways to watch and disturb a connection from underneath."""

import os
import signal
from contextlib import contextmanager

from pynq_ecc._device.bus import indices_of
from pynq_ecc._device.waiting import wait_until
from pynq_ecc._spec.layout import FIELDS, REQUEST, RESPONSE
from tests.pynq_driver.processes import PATIENCE, state_of


def window_of(ecc):
    return ecc._core.window


def word_of(field, word=0):
    """Return the window's index of a word of a buffer field."""
    return indices_of(FIELDS[field])[word]


def leftovers(ecc):
    """Return the non-zero words of the request and the response."""
    return [word for word in window_of(ecc).bus.words[indices_of(*REQUEST, *RESPONSE)] if word]


class _Recorder:
    def __init__(self, words):
        self.words, self.log = words, []

    def __getitem__(self, index):
        self.log.append("read")
        return self.words[index]

    def __setitem__(self, index, value):
        self.log.append("write")
        self.words[index] = value

    def item(self, index):
        self.log.append("poll" if index == 0 else "read")
        return self.words.item(index)


@contextmanager
def recorded_accesses(ecc):
    """Yield a list that gains "read", "write" or "poll" with each access to the mapping."""
    bus = window_of(ecc).bus
    bus.words = recorder = _Recorder(bus.words)
    try:
        yield recorder.log
    finally:
        bus.words, recorder.words = recorder.words, None


def alter_responses(ecc, monkeypatch, change):
    """Pass each intact response through `change`, as if the core had said otherwise."""
    window = window_of(ecc)
    exchange = window.exchange
    monkeypatch.setattr(window, "exchange", lambda *arguments: change(exchange(*arguments)))


@contextmanager
def hung(emulator):
    os.kill(emulator.pid, signal.SIGSTOP)
    assert wait_until(lambda: state_of(emulator.pid) == "T", PATIENCE)
    try:
        yield
    finally:
        os.kill(emulator.pid, signal.SIGCONT)
