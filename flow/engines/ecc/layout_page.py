"""Generate docs/layout.md from the layout's definition: `make docs`."""

from collections.abc import Iterable, Sequence

from flow.support.errors import exit_on_error
from flow.support.paths import ROOT, write_if_changed
from pynq_ecc._spec import backends, layout, locks
from pynq_ecc._spec.curves import CURVES

PAGE = ROOT / "docs" / "layout.md"


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return a table in Markdown."""
    lines = (headings, ["---"] * len(headings), *rows)
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def _fields(section: Sequence[layout.Field]) -> str:
    rows = ((field.offset, field.words, f"`{field.name}`", field.meaning) for field in section)
    return table(("Word", "Words", "Name", "Meaning"), rows)


def _operations() -> str:
    rows = (
        (
            operation.code,
            f"`{operation.name}`",
            ", ".join(curve.name for curve in operation.curves),
            " ".join(f"`{name}`" for name in operation.inputs)
            + " (`blinding`)" * operation.blinded,
            operation.meaning.replace("*", "·"),
            operation.hardening.value.capitalize() * operation.hardens,
            " ".join(f"`{status.name}`" for status in operation.refusals),
        )
        for operation in layout.OPERATIONS
    )
    return table(("Code", "Operation", "Curves", "Inputs", "Result", "Hardened", "Refusals"), rows)


def render() -> str:
    """Return the page's text."""
    registers = ((f"`{r.value:#04x}`", r.name.replace("_", " ").lower()) for r in layout.Register)
    bits = ", ".join(f"{bit.name.lower()} (bit {bit.bit_length() - 1})" for bit in layout.Control)
    codes = ", ".join(f"{curve.code} for {curve.name}" for curve in CURVES)
    statuses = ((f"`{s.value:#010x}`", f"`{s.name}`", m) for s, m in layout.STATUS_MEANINGS.items())
    timeouts = ((f"`{name}`", t, t + backends.LOCK_GRACE) for name, t in backends.TIMEOUTS.items())
    return f"""\
# The register window

This is version {layout.VERSION} of the layout, for anyone who writes a driver. `make docs` generates this page from
[`layout.py`](../pynq_driver/pynq_ecc/_spec/layout.py), as the build does the C header. Offsets and codes
never change; later versions only add to them.

The window has {layout.WINDOW_BYTES:#x} bytes, and takes 32-bit accesses. Its control words are those of Vitis's `s_axilite`:

{table(("Byte", "Word"), registers)}

The control word has {bits}. Any read clears done and ready.

The buffer is {layout.BUFFER_WORDS} words from byte {layout.BUFFER_OFFSET:#x}. A number is {layout.NUMBER_WORDS} words on every curve, the least significant first.

## One call

1. **Lock**, as [below](#locking).
2. **Check `identity` and `version`, by reading only.** Another overlay may be at this address. On a board, leave
   the bus alone unless the FPGA manager says `operating`. The loader's `identify` first writes these words.
3. **Wait** until start is low and idle is high. A killed client may have left a call running.
4. **Write** the command, a fresh tag, the operation's inputs and their sum. Write 1 to the control word, and wait again.
5. **Accept** the result only if the status is `OK`, both echoes match and `result_sum` is right. After `verify`,
   compare the returned value with r yourself.
6. **Wipe** the response, and release the lock.

## Locking

Take three locks in this order, under one deadline, and release them in reverse:

| Excludes | Lock |
| --- | --- |
| Your driver's other threads | A mutex |
| Other drivers in your process | An open-file-description lock (`F_OFD_SETLK`) on your process's byte of the device |
| Other processes, forked children too | A record lock (`F_SETLK`) on byte {locks.CORE_PAIR} of the device |

While you wait for a byte, hold the next one, which keeps a busy client from starving you.

Record locks belong to a process, so they cannot tell two drivers in it apart. Open-file-description locks can, but a
forked child shares them, so each process has a byte of its own: {locks.FIRST_PROCESS_PAIR:#x} + {locks.PAIR_BYTES} · (mark · 2^{locks.PID_BITS} + pid). The mark
is the XOR of the eight little-endian 16-bit words at the kernel's `AT_RANDOM`. A process that is killed in mid-call
leaves its byte locked while a relative by fork lives, and the mark keeps a later program with its pid off that byte.
No lock needs a file to be opened again, so all three outlast a chroot and a change of user.

A driver that is alone in its process may leave out the second lock, as release 0.1.0 does. It excludes other processes
and is excluded by them.

Closing any descriptor of the device drops the process's record lock, whichever driver holds it. So keep the device
open, or close it while you hold the second lock through a descriptor that no child shares.

## Time-outs

Both drivers wait this many seconds. `emulator` is any window that is neither a device nor a known simulation's.

{table(("Back-end", "For the core", "For the lock"), timeouts)}

## Description

The core rewrites this with every command.

{_fields(layout.DESCRIPTION)}

## Response

The core writes all of this with every command, the status last.

{_fields(layout.RESPONSE)}

## Request

The core reads each input once, ignores the other fields, and zeroes them all.

{_fields(layout.REQUEST)}

## Operations

The curve is {codes}. A hardened command also takes the input in brackets.
In the hardened mode a driver sets the hardened bit only where the table says what it does.
An operation's refusals blame the caller's input. Any other status but `OK` is a fault of the core, the bus or the driver.

{_operations()}

## Status

A refused command runs its full length, and its results are zero. Of several reasons, the core reports the first listed.

{table(("Value", "Name", "Meaning"), statuses)}
"""  # noqa: E501


if __name__ == "__main__":
    with exit_on_error():
        write_if_changed(PAGE, render())
