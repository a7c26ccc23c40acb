"""Prove that only the command steers the kernel: `python -m flow.checks.timing CONFIG`."""

import sys
from collections import deque
from collections.abc import Iterator
from itertools import count
from typing import Any

import z3

from flow.checks.elaborated import Net, Netlist, Run, memory_of
from flow.engines.ecc.config import named
from flow.support.errors import BuildError, exit_on_error
from pynq_ecc._spec.layout import FIELDS

_COMMAND = "r_command"
_SEQUENCER = "r_sequencer_"
_CYCLES = _SEQUENCER + "cycles"
_DATA = "buffer_q"
_VISIBLE = ("ap_done", "ap_ready", "ap_idle", "buffer_ce", "buffer_we", "buffer_address")
_COMMAND_AT = FIELDS["command"].offset
_LATEST_LATCH = 8  # clocks after the start


def leaks(netlist: Netlist) -> Iterator[str]:
    """Yield each path from the buffer's data or a RAM to the sequencer or a timing signal.

    Paths run through any number of clocks, and end at the command's register.
    """
    for sink in (*_VISIBLE, *(name for name in netlist.storage if name.startswith(_SEQUENCER))):
        if path := _path_from_data(netlist, sink):
            yield f"an operand can reach {sink}: {' -> '.join(path)}"


def _path_from_data(netlist: Netlist, sink: str) -> tuple[str, ...]:
    seen: set[Net] = set(netlist.nets[_COMMAND])
    crossed: set[int] = set()
    queue: deque[tuple[Net, tuple[str, ...]]] = deque((n, (sink,)) for n in netlist.nets[sink])
    while queue:
        net, path = queue.popleft()
        if net in seen:
            continue
        seen.add(net)
        name, _ = netlist.owners.get(net, (path[0], 0))
        path = path if name == path[0] else (name, *path)
        if name == _DATA:
            return path
        if net in netlist.drivers:
            cell, index = netlist.drivers[net]
            if (memory := memory_of(cell)) and netlist.storage[memory].kind == "ram":
                return (memory, *path)
            ports = cell["connections"]
            if cell["type"] == "$dff":
                queue.append((ports["D"][index], path))
            elif id(cell) not in crossed:
                # Any input of a cell is taken to reach all of its outputs.
                crossed.add(id(cell))
                inputs = (port for port in ports if cell["port_directions"][port] == "input")
                queue.extend((source, path) for port in inputs for source in ports[port])
    return ()


def _always(claim: Any) -> bool:
    solver = z3.Solver()
    solver.add(z3.Not(claim))
    return bool(solver.check() == z3.unsat)


def latch_problems(netlist: Netlist) -> Iterator[str]:
    """Yield why the command's register might hold anything but the buffer's command word."""
    # Clock 0 takes the start, from any state that an earlier command could have left.
    given = {("running", 0): 0, ("ap_start", 0): 1}
    run = Run(netlist, given | {("ap_rst_n", clock): 1 for clock in range(_LATEST_LATCH + 1)})
    reads = []
    for latch in count():
        if not _always(run.value(_COMMAND, latch + 1) == run.value(_COMMAND, latch)):
            break
        if latch == _LATEST_LATCH:
            yield "the command is not latched at the start"
            return
        reading = z3.And(run.value("buffer_ce", latch) == 1, run.value("buffer_we", latch) == 0)
        if not _always(z3.Not(reading)):
            reads.append(z3.And(reading, run.value("buffer_address", latch) == _COMMAND_AT))
    latched = run.value(_COMMAND, latch + 1) == run.value(_DATA, latch)
    cycles = run.value(_CYCLES, latch)
    if not (_always(latched) and z3.is_bv_value(cycles)):
        yield "the command is not latched at a fixed cycle"
        return
    if not (reads and _always(reads[-1])):
        yield "the word that is latched as the command is not the buffer's command word"

    # From any state at all: the counter passes that cycle once in a run, and no other one latches.
    step = Run(netlist, {})
    running, now = step.value("running", 0) == 1, step.value(_CYCLES, 0)
    if not _always(z3.Implies(running, step.value(_CYCLES, 1) == now + 1)):
        yield "the cycle counter does not simply count"
    held = step.value(_COMMAND, 1) == step.value(_COMMAND, 0)
    if not _always(z3.Or(held, z3.And(running, now == cycles))):
        yield "the command can be latched a second time"


def timing_problems(verilog: str) -> list[str]:
    """Return every way in which the kernel's timing might depend on more than its command."""
    netlist = Netlist(verilog)
    return list(leaks(netlist)) or list(latch_problems(netlist))


if __name__ == "__main__":
    with exit_on_error():
        config = named(sys.argv[1])
        if problems := timing_problems(config.kernel_verilog.read_text()):
            raise BuildError("\n".join(problems))
        print(
            f"Proved: only the command steers the sequencer and the buffer's port ({config.name})"
        )
