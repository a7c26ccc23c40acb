"""The free-running engine of the tests, through both proofs and the fault campaign."""

import json
import shutil
from dataclasses import replace
from random import Random

import pytest
import z3

from flow.checks.bench import FIRST_STREAM, Bench, Stimulus
from flow.checks.campaign import conclude, run_trials
from flow.checks.elaborated import Netlist
from flow.checks.flips import Kind
from flow.checks.injection import Job, Outcome, Target
from flow.checks.linear import Bounded, ProofError
from flow.checks.solver import Vectors, prove
from flow.checks.timing import Secrecy, leaks
from flow.checks.unrolled import Given, Hardware, Unrolled
from flow.lowering.frontend import lower, write_verilog
from flow.lowering.netlist import constant
from flow.support.errors import BuildError
from tests.flow.tally import SOURCES, sum_of, tally

SECRECY = Secrecy(public_ports=("lengths",))
KINDS = (
    Kind("control", 1, ("running", "r_busy", "r_left", "r_sums_TVALID")),
    Kind("data", 1, ("r_sum", "r_sums_TDATA")),
)
COUNT_DOWN = "left = left - 1;"
BLOCKS = [Random(seed).getrandbits(128) for seed in range(40)]


def built(directory, *changes):
    """The engine, with each pair of texts replaced in its C++."""
    sources = shutil.copytree(SOURCES, directory / "sources")
    engine = tally(directory / "tally", sources)
    for right, wrong in changes:
        text = engine.top_source.read_text()
        assert text.count(right) == 1
        engine.top_source.write_text(text.replace(right, wrong))
    write_verilog(engine)
    return engine


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    return built(tmp_path_factory.mktemp("second"))


def leaks_of(engine, secrecy=SECRECY):
    return "\n".join(leaks(engine, Netlist(engine.kernel_verilog.read_text()), secrecy))


def test_only_the_lengths_steer_it(engine):
    assert leaks_of(engine) == ""
    assert "lengths_TDATA -> " in leaks_of(engine, Secrecy())
    assert "can reach sums_TDATA" in leaks_of(engine, Secrecy(public_ports=("lengths", "sums")))


def test_an_early_end_on_a_zero_byte_is_reported(tmp_path):
    leaky = built(tmp_path, (COUNT_DOWN, COUNT_DOWN + " if (Length(block) == 0) left = 0;"))
    assert "can reach blocks_TREADY: blocks_TDATA -> r_left" in leaks_of(leaky)


@pytest.mark.parametrize(("stored", "leaks_it"), [("block", True), ("left", False)])
def test_a_ram_is_as_secret_as_what_is_written_to_it(tmp_path, stored, leaks_it):
    code = (
        "static uint8_t seen[16]; const uint8_t old = seen[unsigned(left) >> 4];"
        f"seen[unsigned(left) & 15] = unsigned(Length({stored})); left = left - 1 - (old & 1);"
    )
    found = leaks_of(built(tmp_path, (COUNT_DOWN, code)))
    assert "blocks_TDATA -> m_seen" in found if leaks_it else found == ""


def test_a_declaration_that_names_nothing_is_refused(engine):
    with pytest.raises(BuildError, match="r_renamed"):
        leaks_of(engine, replace(SECRECY, steering=("r_renamed",)))


def prove_the_sum_of_two(engine):
    builder, vectors = Bounded(), Vectors()
    offers = ("lengths_TVALID", "blocks_TVALID", "sums_room")
    blocks = [builder.unknown(f"block {clock}", 128) for clock in range(4)]
    inputs = {"lengths_TDATA": lambda _: constant(2, 8), "blocks_TDATA": blocks.__getitem__}
    given = Given(inputs | dict.fromkeys(offers, lambda _: (1,)))
    run = Unrolled(Hardware.of(lower(engine)), builder, given)
    first, second = map(vectors.of, blocks[1:3])
    prove("a sum is sent", [], vectors.of(run.output("sums_write", 3)) == 1)
    sent = vectors.of(run.output("sums_word", 3))
    prove("the sum of two blocks", [], sent == z3.RotateLeft(first, 1) ^ second)


def test_its_sum_is_proved(engine):
    prove_the_sum_of_two(engine)


def test_a_sum_that_is_wrong_once_in_2_to_the_64_is_not_proved(tmp_path):
    rare = built(
        tmp_path, (COUNT_DOWN, COUNT_DOWN + " if (ap_uint<64>(block) == 0x12345678) sum = 0;")
    )
    with pytest.raises(ProofError, match="the sum of two blocks"):
        prove_the_sum_of_two(rare)


def judge(bench, state):
    """The engine has no checks of its own, so its host asks twice."""
    sums = bench.moved(state, "sums")
    if len(sums) < 2:
        return Outcome.TIME_OUT
    if sums != [sums[0]] * 2:
        return Outcome.HOST
    return Outcome.HARMLESS if sums[0] == sum_of(BLOCKS) else Outcome.WRONG


TWICE = Job("twice", Stimulus(streams={"lengths": [len(BLOCKS)] * 2, "blocks": BLOCKS * 2}), judge)


def bench_of(engine):
    return Bench(engine, depth=2 * len(BLOCKS), settle=8)


def campaign(engine, kinds=KINDS):
    path = engine.directory / "faults.json"
    conclude(engine, "0", run_trials(bench_of(engine), TWICE, kinds, 400, Random(0)), path)
    return json.loads(path.read_text())


def test_the_bench_traces_each_stream_and_ends_when_they_are_still(engine):
    bench = bench_of(engine)
    state = bench.start(TWICE.stimulus)
    trace = bench.advance(state)
    assert [int((trace & FIRST_STREAM << i != 0).sum()) for i in range(3)] == [2, 80, 2]
    assert bench.moved(state, "blocks") == BLOCKS * 2
    assert trace[-9] and not trace[-8:].any() and not bench.is_running(state)


def test_no_flip_gives_the_same_wrong_sum_twice(engine):
    report = campaign(engine)
    total = report["random"]["total"]
    assert (report["config"], total["flips"], total["wrong"]) == ("tally", 400, 0)
    assert total["harmless"] and total["detected_by"]["host_check"]
    assert total["detected_by"]["time_out"]


def test_state_that_outlives_a_sum_fails_the_campaign(tmp_path):
    lasting = built(
        tmp_path,
        ("static Block sum;", "static Block sum, kept;"),
        ("sum = 0;", "if (left == 255) kept = sum; sum = kept;"),
    )
    with pytest.raises(BuildError, match="would never flip r_kept"):
        campaign(lasting)
    with pytest.raises(BuildError, match="gave a wrong answer"):
        campaign(lasting, (*KINDS, Kind("kept", 20, ("r_kept",))))


def test_a_job_that_fails_without_a_fault_is_refused(engine):
    with pytest.raises(BuildError, match="without any fault"):
        Target(bench_of(engine), replace(TWICE, stimulus=Stimulus()))
