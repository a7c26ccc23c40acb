"""Generate docs/layout.md from the layout's definition: `make docs`."""

from collections.abc import Sequence

from flow.support.errors import exit_on_error
from flow.support.markdown import table
from flow.support.paths import ROOT, write_if_changed
from pynq_ecc._spec import backends, layout, locks, programs, rsa
from pynq_ecc._spec.curves import CURVES

PAGE = ROOT / "docs" / "layout.md"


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


def _rsa_sizes() -> str:
    rows = (
        (
            s.code,
            s.modulus_bits,
            s.prime_bits,
            s.modulus_limbs,
            s.prime_limbs,
            f"2^{s.constant_bits}",
        )
        for s in rsa.SIZES
    )
    bits, limbs = ("Bits of n", "Bits of a prime"), ("Limbs of n", "Limbs of a prime")
    return table(("Size", *bits, *limbs, "`rsa_constant`, mod n"), rows)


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
| Other processes, forked children too | Record locks (`F_SETLK`) on the device: a place in [the queue](#the-queue), then byte {locks.CORE_PAIR} |

While you wait for a byte, hold the next one, its turnstile, which keeps a busy client from starving you.

Record locks belong to a process, so they cannot tell two drivers in it apart. Open-file-description locks can, but a
forked child shares them, so each process has a byte of its own: {locks.FIRST_PROCESS_PAIR:#x} + {locks.PAIR_BYTES} · (mark · 2^{locks.PID_BITS} + pid). The mark
is the XOR of the eight little-endian 16-bit words at the kernel's `AT_RANDOM`. A process that is killed in mid-call
leaves its byte locked while a relative by fork lives, and the mark keeps a later program with its pid off that byte.
No lock needs a file to be opened again, so all three outlast a chroot and a change of user.

A simple driver that is alone in its process needs only the mutex and a write lock on byte {locks.CORE_PAIR}, as release 0.1.0 has.
It excludes other processes and is excluded by them. While it holds that byte it is never passed, even if it is
stopped, because it would not notice.

Closing any descriptor of the device drops the process's record lock, whichever driver holds it. So keep the device
open, or close it while you hold the second lock through a descriptor that no child shares.

### The queue

Processes get the core in the order of their arrival, and pass over any that has stopped. The queue is made of record
locks alone, so it needs no file or shared memory, and a killed client's place vanishes with it.

1. **Take a ticket:** write-lock the byte at {locks.FIRST_TICKET:#x} + {locks.TICKET_BYTES} · t, where t is the monotonic clock in
   units of {locks.TICKET_NANOSECONDS // 1000} µs, and greater than your last t. If the byte is taken, or `F_GETLK` shows a later ticket, unlock and take a still later one.
2. **Renew it** every {locks.BEAT_MILLISECONDS} ms, while you wait for the queue or for the core, by locking one more byte. Make it a read
   lock while you wait for the queue, and a write lock before you touch the window.
3. **Wait** until each earlier ticket is gone, or you have seen it stay the same for {locks.LEASE_MILLISECONDS} ms, the lease. Log the pid of
   each that you pass. Never pass a ticket of all {locks.TICKET_BYTES} bytes: its owner is loading a bitstream.
4. **Read-lock byte {locks.CORE_PAIR}**, by way of its turnstile. That shuts out simple drivers, but not a stopped client of the queue. Pass
   a turnstile too that has stayed taken for a lease.

### After a stop

A client can be stopped between any two words, and wake in the middle of another's call. Tags and sums do not cover
that. The rest of its request can land under the other's tag, and the rest of its wipe can leave zeros with a right sum.
So there are two rules:

- **Look at the clock** before you write or wipe a section, before you start the core, and after you have read the response.
  If a lease has gone by since you began your last renewal, write nothing more and trust nothing. Queue again, and
  repeat the call with a fresh tag.
- **Run each call once more for every write-locked ticket that you passed**, and accept only answers that are intact and
  all the same. By the first rule a waking client finishes at most one block of writes, which can forge at most one answer.

So the core does half as many calls while one client stays stopped in mid-call. A call that is disturbed
{locks.CALL_ATTEMPTS} times running fails.

## Batches

A driver may keep the lock for many calls on a curve, and then has the core wait only while a request is written.

1. **Write a whole request first**, zeros too. The core zeroes the section, so later ones may leave out words that are zero.
2. **When the core is idle,** read `status`, which the next command withdraws at once. Write the next request and start it.
3. **Read the rest of the response,** in order, and then `tag_echo` again. If that is the new tag, the response has been
   overwritten: send both requests again. Otherwise no new result can have been read, since the echo follows each
   result word sooner than the words after it can be read. Accept the response as for one call.
4. **End the turn,** with a wipe, as soon as somebody holds a turnstile or a ticket.

The rules for a stop hold throughout. A driver that has passed a write-locked ticket makes single calls.

## Time-outs

Both drivers wait this many seconds. A stop of their own process counts as one lease at most. `emulator` is any window that is neither a device nor a known simulation's.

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

## RSA

RSA has curve code {rsa.CURVE_CODE}, and the operation `size + 4 * any_exponent + 8 * private`. Check its bit in `capabilities` before you
touch a word from 256 on: a core without RSA may have no more. A limb is {layout.NUMBER_WORDS} words. Take the first size that the modulus
and, for a private command, the larger prime fit. The primes may be in either order.

{_rsa_sizes()}

Write the size's limbs of each field. A public command takes the first three.

{_fields(layout.RSA_REQUEST)}

- Without `any_exponent`, e is {rsa.USUAL_EXPONENT}. With it, `scalar` holds any odd e below 2^{rsa.EXPONENT_BITS}.
- A hardened private command also takes `randomiser`, as for P-384, and `blinding`. A hardened public one is the plain one.
- `request_sum` is the sum of every limb that you send, and `result_sum` that of the result's, mod 2^384.
- The result stands in `rsa_value`: wipe it with the response. `result_x` and `result_y` are zero.
- A command zeroes the whole of each field that it takes. Only RSA and programs touch this section, so wipe it yourself if you give up.
- `OPERAND_RANGE` means that n, p, q or e is even, n or e is too wide, the value is not below n, or the constant is wrong.
  A private key whose parts disagree gives `RESULT_FAULT`, as a fault does.

## Programs

Operation {programs.OPERATION} runs [the loaded program](programs.md) modulo the curve's prime, and the command `{programs.LOAD:#x}` loads a page of one. Each has
its bit in `capabilities`. A program suits only a core whose `instruction_set` it was compiled for.

- **To load,** write the page's number to word {programs.PAGE_NUMBER.offset} and its {programs.PAGE.words} words from word {programs.PAGE.offset}. Pages 0 to {programs.STEP_PAGE - 1} hold the instructions,
  the low word first, and page {programs.STEP_PAGE} the steps. The core zeroes RSA's first three fields, and `request_sum` is not used.
- **To run,** write {len(programs.INPUT_ROWS)} limbs and their sum, as for a public RSA command of size {programs.FRAME.size.code}. The {len(programs.RESULT_ROWS)} results stand in `rsa_value`.
- `result_y` is the **trace**, a {programs.TRACE_BITS}-bit checksum of every instruction that ran, and `result_sum` covers it too. Another client may
  have loaded its own program, so accept only your own trace. If you see another, load yours and run it without releasing the lock.

## Status

A refused command runs its full length, and its results are zero. Of several reasons, the core reports the first listed.

{table(("Value", "Name", "Meaning"), statuses)}
"""  # noqa: E501


if __name__ == "__main__":
    with exit_on_error():
        write_if_changed(PAGE, render())
