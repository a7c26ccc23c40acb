"""The kernel's Verilog as Yosys reads it, so that a check does not rest on our own lowering."""

import json
import operator
import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import z3

from flow.checks.storage import declarations, without_contents
from flow.support.errors import BuildError
from flow.synthesis.yosys import yosys

Net = int | str  # a number, or a constant as text
YosysCell = dict[str, Any]


class Netlist:
    """The cells, by the nets that they drive."""

    def __init__(self, verilog: str) -> None:
        self.storage = declarations(verilog)
        with tempfile.TemporaryDirectory() as scratch:
            work = Path(scratch)
            (work / "kernel.v").write_text(without_contents(verilog))
            script = ["read_verilog kernel.v", "proc", "opt_clean", "write_json kernel.json"]
            yosys(script, work, "log")
            (module,) = json.loads((work / "kernel.json").read_text())["modules"].values()
        self.nets: dict[str, list[Net]] = {n: w["bits"] for n, w in module["netnames"].items()}
        self.inputs = [n for n, port in module["ports"].items() if port["direction"] == "input"]
        self.outputs = [name for name in module["ports"] if name not in self.inputs]
        self.writers = [cell for cell in module["cells"].values() if "$memwr" in cell["type"]]
        self.drivers: dict[Net, tuple[YosysCell, int]] = {
            net: (cell, index)
            for cell in module["cells"].values()
            for port, nets in cell["connections"].items()
            if cell["port_directions"][port] == "output"
            for index, net in enumerate(nets)
        }
        named = [*self.inputs, *(n for n, item in self.storage.items() if item.kind == "register")]
        self.owners = {net: (n, i) for n in named for i, net in enumerate(self.nets.get(n, ()))}


def memory_of(cell: YosysCell) -> str:
    """Return the name of the memory that a cell reads or writes, or nothing."""
    return str(cell["parameters"].get("MEMID", "")).lstrip("\\")


def always(claim: Any) -> bool:
    """Say whether a formula holds for every value of its unknowns."""
    solver = z3.Solver()
    solver.add(z3.Not(claim))
    return bool(solver.check() == z3.unsat)


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "$add": operator.add,
    "$sub": operator.sub,
    "$and": operator.and_,
    "$or": operator.or_,
    "$xor": operator.xor,
    "$not": operator.invert,
}
_TESTS: dict[str, Callable[..., Any]] = {
    "$eq": operator.eq,
    "$ne": operator.ne,
    "$lt": z3.ULT,
    "$logic_not": lambda a: a == 0,
    "$reduce_bool": lambda a: a != 0,
}


class Run:
    """Formulas for nets at each clock. The first state is arbitrary, apart from what is `given`."""

    def __init__(self, netlist: Netlist, given: dict[tuple[str, int], int]) -> None:
        self._netlist = netlist
        self._given = given
        self._cells: dict[tuple[int, int], Any] = {}
        self._bit = cache(self._work_out_bit)

    def value(self, name: str, clock: int) -> Any:
        """Return a port's or a register's value."""
        return self.word(self._netlist.nets[name], clock)

    def word(self, nets: Sequence[Net], clock: int) -> Any:
        """Return the value of some nets, the lowest bit first."""
        bits = [self._bit(net, clock) for net in reversed(nets)]
        return z3.simplify(z3.Concat(bits) if len(bits) > 1 else bits[0])

    def _work_out_bit(self, net: Net, clock: int) -> Any:
        if isinstance(net, str):
            return z3.BitVecVal(int(net), 1)
        cell, index = self._netlist.drivers.get(net, ({"type": "input"}, 0))
        if cell["type"] == "$dff" and clock > 0:
            return self._bit(cell["connections"]["D"][index], clock - 1)
        if cell["type"] in ("input", "$dff"):
            name, index = self._netlist.owners[net]
            if (name, clock) in self._given:
                return z3.BitVecVal(self._given[name, clock] >> index & 1, 1)
            word = z3.BitVec(f"{name}@{clock}", len(self._netlist.nets[name]))
        else:
            if (id(cell), clock) not in self._cells:
                self._cells[id(cell), clock] = self._output(cell, clock)
            word = self._cells[id(cell), clock]
        return z3.Extract(index, index, word)

    def _output(self, cell: YosysCell, clock: int) -> Any:
        kind, ports = cell["type"], cell["connections"]
        if memory := memory_of(cell):
            address, rom = self.word(ports["ADDR"], clock), self._netlist.storage[memory]
            if rom.kind == "rom" and z3.is_bv_value(address):
                return z3.BitVecVal(rom.rows[address.as_long()], rom.width)
            return z3.FreshConst(z3.BitVecSort(rom.width))
        if kind == "$mux":
            select = self.word(ports["S"], clock)
            if z3.is_bv_value(select):
                return self.word(ports["B" if select.as_long() else "A"], clock)
            return z3.If(select == 1, self.word(ports["B"], clock), self.word(ports["A"], clock))
        if kind not in _ARITHMETIC | _TESTS or int(cell["parameters"]["A_SIGNED"], 2):
            raise BuildError(f"the timing check has no formula for this {kind} cell")
        width = max(map(len, ports.values()))
        padded = ([*ports[p], *"0" * (width - len(ports[p]))] for p in "AB" if p in ports)
        operands = [self.word(nets, clock) for nets in padded]
        if kind in _TESTS:
            return z3.If(_TESTS[kind](*operands), z3.BitVecVal(1, width), z3.BitVecVal(0, width))
        return _ARITHMETIC[kind](*operands)
