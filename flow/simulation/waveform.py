"""Save the waveform of one call, from Icarus Verilog."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

from flow.simulation import calls
from flow.support.engine import Engine
from flow.support.files import write_whole
from flow.support.running import run

_SHELL = f"{calls.BENCH.stem}.shell"
_SAVED = "wave.fst"
_DEEPEST_RAM = 512  # the words of a deeper one make Icarus several times slower


def _named_in_the_source(verilog: str) -> list[str]:
    """Return the kernel's ports, registers and RAM words. Its wires have no names worth reading."""
    names = re.findall(r"^\s*(?:input wire|output wire|reg) (?:\[\S+ )?(\w+)[,;]?$", verilog, re.M)
    written = set(re.findall(r"(\w+)\[[^;]*\] <= ", verilog))
    for name, last in re.findall(r"^reg \S+ (\w+) \[0:(\d+)\];$", verilog, re.M):
        if name in written and int(last) < _DEEPEST_RAM:
            names += [f"{name}[{row}]" for row in range(int(last) + 1)]
    return names


def _recorder(engine: Engine) -> str:
    names = _named_in_the_source(engine.kernel_verilog.read_text())
    lines = [f'$dumpfile("{_SAVED}");', f"$dumpvars(1, {_SHELL});"]
    lines += [f"$dumpvars(0, {_SHELL}.kernel.{name});" for name in names]
    return "\n".join(["module recorder;", "initial begin", *lines, "end", "endmodule", ""])


def save_waveform(engine: Engine, call: calls.Call, path: Path) -> None:
    """Simulate the call at 100 MHz. Nothing is saved unless its answer is right."""
    with TemporaryDirectory() as name:
        work = Path(name)
        (work / calls.INCLUDE).write_text(calls.render(engine, [call]))
        (work / "recorder.v").write_text("`timescale 1ns / 1ns\n" + _recorder(engine))
        run(["iverilog", "-o", "bench", "recorder.v", calls.BENCH, *engine.verilog], cwd=work)
        run(["vvp", "-N", "bench", "-fst"], cwd=work)
        write_whole(path, (work / _SAVED).read_bytes())
