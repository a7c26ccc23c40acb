"""Sleeping until the core's interrupt, through Linux's `uio_pdrv_genirq`.

The interrupt is only a hint: the caller looks at the core afterwards, so a line that is dead costs
time and no more.
"""

import os
import select
import sys
from collections.abc import Callable
from contextlib import suppress

from .._spec.backends import LONGEST_SLEEP_MILLISECONDS, SLEEP_GROWTH
from .._spec.layout import DESCRIPTION, IDENTITY, Register
from .bus import Bus, indices_of

_IDENTITY = indices_of(DESCRIPTION[0])[0]
_LINE, _EVENTS, _STATUS = (
    register // 4
    for register in (
        Register.GLOBAL_INTERRUPT_ENABLE,
        Register.INTERRUPT_ENABLE,
        Register.INTERRUPT_STATUS,
    )
)
_DONE = 1
_UNMASK = (1).to_bytes(4, sys.byteorder)


def _is_ours(bus: Bus) -> bool:
    return bool(bus.words.item(_IDENTITY) == IDENTITY)


def _unmask(descriptor: int) -> bool:
    with suppress(OSError):
        os.read(descriptor, len(_UNMASK))  # forgets earlier interrupts, if there were any
    try:
        os.write(descriptor, _UNMASK)
    except OSError:
        return False
    return True


def sleep_on_interrupt(bus: Bus, has_finished: Callable[[], bool], waited: float) -> bool:
    """Sleep for a while, or until the command ends. False means that there is no interrupt."""
    if bus.is_memory or not _is_ours(bus) or not _unmask(bus.descriptor):
        return False
    bus.words[_EVENTS] = _DONE
    # Vitis HLS 2022.1 clears the status when it is read, and the others toggle it by a write.
    if bus.words.item(_STATUS) & _DONE:
        bus.words[_STATUS] = _DONE
    try:
        bus.words[_LINE] = 1
        if not has_finished():
            device = select.poll()
            device.register(bus.descriptor, select.POLLIN)
            device.poll(min(SLEEP_GROWTH * 1000 * waited, LONGEST_SLEEP_MILLISECONDS))
    finally:
        if _is_ours(bus):
            bus.words[_LINE] = 0
    return True
