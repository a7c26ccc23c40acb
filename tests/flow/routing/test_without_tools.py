"""The parts of routing that need no nextpnr."""

import struct
from types import SimpleNamespace

import numpy as np
import pytest
from pynq.metadata.runtime_metadata_parser import RuntimeMetadataParser
from pynqmetadata.frontends import Metadata

import pynq_ecc
from flow.engines.ecc.config import COMPACT
from flow.route import routed_job
from flow.routing import fasm, handoff, inside_nextpnr, toolchain
from flow.routing.block_delays import BlockDelays
from flow.routing.netlist import Cell
from flow.routing.overlay import clock_divisor
from flow.routing.router import pathfinder
from flow.routing.router.pathfinder import is_unroutable
from flow.routing.slack import Slack
from flow.routing.timing import Graph, Path, Timing
from flow.support.errors import BuildError
from flow.vendor.boards import BOARDS
from flow.vendor.handoff import check_address, check_clock, read_handoff
from flow.vendor.request import read_request

CORE = "xilinx.com:module_ref:pynq_ecc_axi:1.0"
FLIP_FLOP = (
    "(IOPATH CK Q (300:325:350) (300:325:350))",
    "(SETUPHOLD (posedge D) (posedge CK) (100:100:100) (200:200:200))",
)


def graph(wires):
    """Two registers, `near` and `far`, with a LUT into a third, in the form of nextpnr's SDF."""
    cells = dict.fromkeys(["near", "far", "end"], FLIP_FLOP)
    cells[r"\$lut\[0\]"] = [f"(IOPATH A{n} O6 (100:112:125) (100:112:125))" for n in (1, 2)]
    clocked = [("clock/O", f"{name}/CK") for name in ("near", "far", "end")]
    lines = ['(CELLTYPE "top")', *(f"(INTERCONNECT {a} {b} (0:0:0))" for a, b in wires + clocked)]
    for name, entries in cells.items():
        lines += ['(CELLTYPE "cell")', f"(INSTANCE {name})", *entries]
    named = {name: Cell("FDRE", {}, {}, name) for name in ("near", "far", "end")}
    tables = SimpleNamespace(of=lambda cell: None, lut_memory=BlockDelays())
    return Graph("\n".join(lines), named, tables)


def test_a_path_is_the_sum_of_its_parts_less_the_clocks_skew():
    lut = r"\$lut\[0\]"
    design = graph([("near/Q", f"{lut}/A1"), ("far/Q", f"{lut}/A2"), (f"{lut}/O6", "end/D")])
    wires = {"A1": 100, "A2": 3000, "D": 50}
    clocks = {"near": 0, "far": 70, "end": 900}
    timing = design.analyse(lambda pin: clocks[pin[0]] if pin[1] == "CK" else wires[pin[1]])
    assert timing.paths == [Path("far", "end", (70 + 456 + 3175 + 100 - 900) / 1000, 3.05, 2)]
    assert timing.hold_ns == (456 + 275 - 200 - 900) / 1000

    with pytest.raises(BuildError, match="has a loop"):
        graph([(f"{lut}/O6", f"{lut}/A1")]).analyse(lambda pin: 0)


def test_the_arrays_time_a_design_as_the_graph_does():
    lut = r"\$lut\[0\]"
    slack = Slack(graph([("near/Q", f"{lut}/A1"), ("far/Q", f"{lut}/A2"), (f"{lut}/O6", "end/D")]))
    assert [end[1] for _, end in slack.wires] == ["A1", "A2", "D"]
    longest, slowest = slack.longest(np.array([100, 3000, 50]))
    assert (longest.tolist(), slowest) == ([456 + 275 + 100, slowest, slowest], 456 + 3175 + 100)
    assert slack.shares(np.array([100, 3000, 50]), 0.1) == pytest.approx([0, 1, 1], abs=1e-3)
    assert slack.shares(np.array([100, 100, 50]), 0.1) == pytest.approx([0.5, 0.5, 1])


def divisor(mhz, hold_ns=0.1, **variables):
    request = read_request("overlay", {"BOARD": "pynq-z2", "ROUTE": "nextpnr", **variables})
    return clock_divisor(request, Timing([Path("a", "b", 1000 / mhz, 0, 0)], hold_ns))


def test_the_clock_has_its_margin_and_a_named_one_is_kept():
    assert [divisor(mhz) for mhz in (57.4, 57.6, 300)] == [21, 20, 10]
    assert (divisor(60, CLOCK_MHZ="40"), divisor(300, CLOCK_MHZ="125")) == (25, 8)
    with pytest.raises(BuildError, match=r"supports 50\.0 and not 52\.6"):
        divisor(60, CLOCK_MHZ="53")
    with pytest.raises(BuildError, match=r"supports 18\.2"):
        divisor(21)
    with pytest.raises(BuildError, match="hold is missed"):
        divisor(60, hold_ns=-0.01)


def test_pynq_and_our_loader_read_the_handoff(tmp_path):
    board, path = BOARDS["pynq-z2"], tmp_path / "pynq_ecc.hwh"
    window = range(board.address, board.address + 0x2000)
    path.write_text(handoff.render([("pynq_ecc_0", CORE, window)], 1000, 21))
    check_address(read_handoff(path), board, CORE, len(window))
    check_clock(read_handoff(path), board, 47.6)

    design = RuntimeMetadataParser(Metadata(input=str(path)))
    assert design.clock_dict[0].items() >= {"enable": 1, "divisor0": 21, "divisor1": 1}.items()
    assert design.ip_dict["pynq_ecc_0"]["phys_addr"] == board.address
    path.with_suffix(".bit").touch()
    overlay = pynq_ecc.EccOverlay(path.with_suffix(".bit"), backend="csim")
    try:
        assert overlay.ecc.mod_mul(6, 7) == 42
    finally:
        overlay.free()


def test_the_router_is_given_up_only_when_it_gets_nowhere():
    rising = [30_000, 5000, 1893, 1900, 2000, 1950, 2100, 2200]
    assert [is_unroutable(rising[:rounds]) for rounds in (1, 7, 8)] == [False, False, True]
    assert not is_unroutable([30_000, 2, *[3] * 100])
    assert is_unroutable([30_000, 2, *[3] * 150])


def test_a_lut_whose_inputs_share_a_pin_is_found():
    def lut(name, inputs):
        attributes = [SimpleNamespace(first="X_ORIG_PORT_A3", second=inputs)]
        cell = SimpleNamespace(type="SLICE_LUTX", attrs=attributes)
        return SimpleNamespace(first=name, second=cell)

    cells = [lut("one", "I2"), lut("two", "I0 I3"), lut("ram", "RADR1"), lut("garbled", "I2I0 ")]
    assert inside_nextpnr.garbled_luts(SimpleNamespace(cells=cells)) == ["garbled"]


def test_fasm_gives_a_feature_for_each_bit():
    text = "T.WIRE.SOURCE\n\nT.INIT[7:4] = 4'b1010 # a comment\nT.ZREG[0]\n"
    assert fasm.parse(text) == {"T.WIRE.SOURCE", "T.INIT[5]", "T.INIT[7]", "T.ZREG[0]"}
    with pytest.raises(BuildError, match="not understood"):
        fasm.parse("T.INIT[7:0] = 8'hff")


def test_bad_options_are_refused_before_any_work(monkeypatch, tmp_path):
    with pytest.raises(BuildError, match="STAGE=packed is unknown"):
        routed_job(COMPACT.engine, "packed")
    monkeypatch.delenv("DEBIAN_MIRROR", raising=False)
    monkeypatch.setattr(toolchain, "debian_mirror", lambda: None)
    with pytest.raises(BuildError, match="set DEBIAN_MIRROR"):
        toolchain.fetch(tmp_path)


def test_a_chip_database_of_another_version_is_not_read(tmp_path):
    database = struct.pack("<iii", 4, 0x00CA7CA7, 7)
    with pytest.raises(BuildError, match="new form of chip database"):
        pathfinder.route([], None, None, database, tmp_path / "pips.txt", print)
