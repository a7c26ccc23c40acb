"""The top for nextpnr and its adapter, between a stand-in processor and an engine."""

import pytest

from flow.engines.cipher.config import CIPHER
from flow.engines.ecc.config import COMPACT
from flow.routing.netlist import SOURCES
from tests.overlays import simulation

*SCENARIOS, WITH_THE_CORE = simulation.scenarios_of("zynq7_scenarios")


def simulate(sources, folder, only, engine="any_engine"):
    sources = [*sources, simulation.FOLDER / "zynq7_stand_ins.v"]
    defines = {"ENGINE": engine, "ADDRESS_BITS": 13}
    return simulation.simulate(sources, "zynq7_top", "zynq7_scenarios", folder, only, None, defines)


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    return simulate(SOURCES, tmp_path_factory.mktemp("top"), SCENARIOS)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario(failures, scenario):
    assert failures[scenario] is None


def test_with_the_core(tmp_path):
    core = COMPACT.engine
    found = simulate([*SOURCES, *core.verilog], tmp_path, WITH_THE_CORE, core.shell_module)
    assert found == {WITH_THE_CORE: None}


def with_both_engines(sources, folder):
    core = COMPACT.engine
    sources = [*sources, *core.verilog, *CIPHER.verilog, simulation.FOLDER / "zynq7_stand_ins.v"]
    defines = {"ENGINE": core.shell_module, "ADDRESS_BITS": 13, "MASTER": CIPHER.shell_module}
    found = simulation.simulate(sources, "zynq7_top", "zynq7_cipher", folder, defines=defines)
    (failure,) = found.values()
    return failure


def test_with_the_packet_engine_beside_the_core(tmp_path):
    assert with_both_engines(SOURCES, tmp_path) is None


@pytest.mark.slow
def test_a_write_that_reaches_both_engines_fails(tmp_path):
    adapter, top = SOURCES
    (tmp_path / top.name).write_text(top.read_text().replace(" && !writes_master", ""))
    assert with_both_engines([adapter, tmp_path / top.name], tmp_path) is not None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "right", "wrong"),
    [
        ("bursts_of_every_length_and_size", "(ONE << size)", "(ONE << 2)"),
        ("bursts_of_every_length_and_size", "gp_rlast = reads_left == 4'd0", "gp_rlast = 1"),
        ("each_answer_has_its_requests_id", "<= {gp_arid,", "<= {1'b0, gp_arid[10:0],"),
        ("each_answer_has_its_requests_id", ".MAXIGP0BID(gp_bid)", ".MAXIGP0BID(gp_rid)"),
        ("fixed_and_wrapping_bursts", "FIXED: counting = 0", "FIXED: counting = 12"),
        ("fixed_and_wrapping_bursts", "length} << size", "length} << 3"),
        ("an_error_in_any_beat_is_reported", "gp_bresp | lite_bresp", "lite_bresp"),
        ("the_reset_and_the_interrupt_arrive", "if (!reset_n) read_state", "if (0) read_state"),
        (
            "the_reset_and_the_interrupt_arrive",
            "master_interrupt, interrupt}",
            "interrupt, master_interrupt}",
        ),
    ],
)
def test_a_planted_defect_fails(tmp_path, scenario, right, wrong):
    assert sum(source.read_text().count(right) for source in SOURCES) == 1
    for source in SOURCES:
        (tmp_path / source.name).write_text(source.read_text().replace(right, wrong))
    planted = [tmp_path / source.name for source in SOURCES]
    assert simulate(planted, tmp_path, scenario)[scenario] is not None
