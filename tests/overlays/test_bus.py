"""The AXI4-Lite shell around the generated kernel, in Icarus, which simulates unknown values."""

import contextlib
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from cocotb_tools.runner import get_runner

from flow.engines.ecc.config import FULL, SHELL
from pynq_ecc._spec.layout import BUFFER_OFFSET, BUFFER_WORDS, WINDOW_BYTES

SCENARIOS = re.findall(
    r"@scenario\nasync def (\w+)", Path(__file__).with_name("scenarios.py").read_text()
)


def simulate(shell, folder, only=None):
    """Return each scenario's failure, or None."""
    runner = get_runner("icarus")
    runner.build(
        sources=[shell, FULL.kernel_verilog],
        hdl_toplevel="pynq_ecc_axi",
        build_dir=folder,
        timescale=("1ns", "1ps"),
    )
    results = folder / "results.xml"
    # Under pytest the runner exits if a scenario fails. The file says which.
    with contextlib.suppress(SystemExit), pytest.MonkeyPatch.context() as patch:
        # Not as tests.overlays.scenarios: outside pytest, `tests` is a package that pynq installs.
        patch.syspath_prepend(Path(__file__).parent)
        runner.test(
            test_module="scenarios",
            hdl_toplevel="pynq_ecc_axi",
            testcase=only,
            results_xml=str(results),
            log_file=folder / "simulation.log",
            extra_env={"PROGRAM_JSON": str(FULL.directory / "program.json")},
        )
    assert results.exists(), (folder / "simulation.log").read_text()
    return {
        case.get("name"): next(
            (
                f"{each.attrib}: see {folder / 'simulation.log'}"
                for each in case
                if each.tag in ("failure", "error", "skipped")
            ),
            None,
        )
        for case in ElementTree.parse(results).iter("testcase")
    }


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    return simulate(SHELL.source, tmp_path_factory.mktemp("bus"))


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario(failures, scenario):
    assert failures[scenario] is None


# A scenario, a place in the shell, and its replacement. CI plants the first few.
QUICK_DEFECTS = [
    ("nothing_else_is_mapped", "writing && in_buffer(write_word)", "writing"),
    ("back_pressure", "if (s_axi_control_RREADY) read_state", "read_state"),
    ("byte_strobes", "bus_writes ? s_axi_control_WSTRB", "bus_writes ? 4'hf"),
]
SLOW_DEFECTS = [
    ("powers_up_idle_and_empty", "buffer[word] = 32'd0", "buffer[word] = 32'dx"),
    ("data_before_address", "write_state == DATA && !reading", "!reading"),
    ("reads_and_writes_at_once", "DATA && !reading", "DATA"),
    ("byte_strobes", "writing && s_axi_control_WSTRB[0]", "writing"),
    ("done_and_ready_clear_on_read", "done && !reading_control", "done"),
    (
        "polling_sees_done_once_in_any_phase",
        "finished || (done && !reading_control)",
        "(finished || done) && !reading_control",
    ),
    ("interrupt", "global_enable && |interrupt_status", "|interrupt_status"),
    ("reset_in_mid_operation", ".ap_rst_n(ap_rst_n)", ".ap_rst_n(ap_rst_n || start)"),
    ("reset_in_mid_transfer", "if (!ap_rst_n) read_state", "if (1'b0) read_state"),
]


@pytest.mark.parametrize(
    ("scenario", "right", "wrong"),
    [*QUICK_DEFECTS, *(pytest.param(*defect, marks=pytest.mark.slow) for defect in SLOW_DEFECTS)],
)
def test_a_planted_defect_fails(tmp_path, scenario, right, wrong):
    source = SHELL.source.read_text()
    assert source.count(right) == 1
    shell = tmp_path / SHELL.source.name
    shell.write_text(source.replace(right, wrong))
    assert simulate(shell, tmp_path, scenario)[scenario] is not None


def test_the_shell_has_the_layout():
    source = SHELL.source.read_text()
    parameters = dict(re.findall(r"parameter integer (\w+) = (\d+)", source))
    assert parameters == {"BUFFER_OFFSET": str(BUFFER_OFFSET), "BUFFER_WORDS": str(BUFFER_WORDS)}
    top_bits = re.findall(r"\[(\d+):0\] s_axi_control_A[RW]ADDR", source)
    assert [2 << int(bit) for bit in top_bits] == [WINDOW_BYTES, WINDOW_BYTES]
