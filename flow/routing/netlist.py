"""An engine's mapped netlist behind the processor, and the source's names for its cells."""

import json
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flow.support.errors import BuildError
from flow.support.paths import RTL
from flow.synthesis.yosys import yosys

TOP = "zynq7_top"
SOURCES = tuple(RTL / f"{name}.v" for name in ("gp_adapter", TOP))
_ADDRESS_PORT, _MASTER_PORT = "s_axi_control_AWADDR", "m_axi_ARADDR"
# Mapped alone, the engine got a clock buffer. The top has the real one.
_WITHOUT_BUFFER = "module BUFG (input I, output O); assign O = I; endmodule\n"

Bit = int | str  # the number of a net, or a constant


@dataclass(frozen=True)
class Cell:
    """A cell as Yosys leaves it. Numbers are strings of bits."""

    type: str
    parameters: dict[str, str]
    connections: dict[str, list[Bit]]
    source_name: str  # of the register or memory that it is; empty for logic
    outputs: frozenset[str] = frozenset()  # of its ports

    def number(self, parameter: str, default: int = 0) -> int:
        """Return a parameter, with zeros for its undefined bits."""
        bits = self.parameters.get(parameter)
        return default if bits is None else int(bits.replace("x", "0"), 2)

    def text(self, parameter: str, default: str) -> str:
        return self.parameters.get(parameter, default)

    def constant(self, port: str, index: int = 0) -> int | None:
        """Return the value of a pin, or None if logic drives it. An open pin is low."""
        bit = self.connections[port][index] if self.connections.get(port) else "0"
        return None if isinstance(bit, int) else int(bit == "1")


def attach(shells: Mapping[str, Path], destination: Path) -> None:
    """Write the netlist of a whole overlay, from each shell's name and mapped netlist.

    It takes one shell with a bus master, one without, or one of each.
    """
    work = destination.parent
    for source in SOURCES:
        shutil.copy(source, work)
    (work / "unbuffer.v").write_text(_WITHOUT_BUFFER)
    defines: dict[str, object] = {}
    for shell, mapped in shells.items():
        shutil.copyfile(mapped, work / f"{shell}.json")
        ports = json.loads(mapped.read_text())["modules"][shell]["ports"]
        if _ADDRESS_PORT not in ports:
            raise BuildError(f"{shell} has no {_ADDRESS_PORT}, so the processor cannot reach it.")
        defines["MASTER" if _MASTER_PORT in ports else "ENGINE"] = shell
        defines.setdefault("ADDRESS_BITS", len(ports[_ADDRESS_PORT]["bits"]))
    options = " ".join(f"-D{name}={value}" for name, value in defines.items())
    script = [
        *(f"read_json {shell}.json" for shell in shells),
        "techmap -map unbuffer.v t:BUFG",
        "design -save engine",
        f"blackbox {' '.join(shells)}",
        f"read_verilog -sv {options} {' '.join(source.name for source in SOURCES)}",
        # nextpnr has no timing for the data pin of a short shift register.
        f"synth_xilinx -family xc7 -flatten -abc9 -noiopad -noclkbuf -nosrl -top {TOP}",
        *(f"delete ={shell}" for shell in shells),
        f"design -copy-from engine {' '.join(shells)}",
        "flatten -noscopeinfo",
        f"hierarchy -top {TOP} -purge_lib",
        "delete t:$scopeinfo",
        # Yosys leaves open the data pin of a flip-flop that is only ever set, and nextpnr crashes.
        "setundef -zero t:FD*",
        "opt_clean",
        f"json -o {destination.name} {TOP}",
    ]
    yosys(script, work, "attach.log")
    for shell in shells:
        (work / f"{shell}.json").unlink()


def _plain(name: str) -> str:
    """Turn `engine.kernel.r_product_columns_12` into `product_columns[]`."""
    name = re.sub(r"^(engine|master)\.(kernel\.([rmv]_)?)?|(\.\d+)+$", "", name)
    return re.sub(r"(_\d+)+(?=_|$)", "[]", name)


def _net_names(module: dict[str, Any]) -> dict[Bit, str]:
    """Return the best name of each net: a register's, or else any that a person wrote."""
    names: dict[Bit, str] = {}
    public = [name for name in module["netnames"] if not re.search(r"\$|\b_\d+_$", name)]
    for name in sorted(public, key=lambda name: (".r_" in name, -len(name))):
        if not re.search(r"kernel\.[a-z]+\d+", name):  # the lowering numbers its wires
            names |= dict.fromkeys(module["netnames"][name]["bits"], _plain(name))
    return names


def read_cells(netlist: Path) -> dict[str, Cell]:
    """Return the cells of what `attach` wrote."""
    module = json.loads(netlist.read_text())["modules"][TOP]
    names = _net_names(module)

    def named_pins(cell: dict[str, Any], *ports: str) -> list[str]:
        bits = (bit for port in ports for bit in cell["connections"].get(port, []))
        return [names[bit] for bit in bits if isinstance(bit, int) and bit in names]

    def source_name(name: str, cell: dict[str, Any]) -> str:
        if cell["type"].startswith("RAM"):
            return _plain(name)
        if cell["type"].startswith(("FD", "SRL")):
            return [*named_pins(cell, "Q", "D"), "a register"][0]
        if cell["type"] == "DSP48E1":
            return " of ".join(["DSP slice", *named_pins(cell, "P")[:1]])
        return "the processor" if cell["type"] == "PS7" else ""

    def read(name: str, cell: dict[str, Any]) -> Cell:
        outputs = frozenset(p for p, way in cell["port_directions"].items() if way == "output")
        described = cell["type"], cell["parameters"], cell["connections"]
        return Cell(*described, source_name(name, cell), outputs)

    return {name: read(name, cell) for name, cell in module["cells"].items()}
