"""What a command leaves in the Verilog's state, and what it does on the buffer's port."""

from collections import Counter
from functools import cache
from random import Random

import numpy as np
import pytest

from flow.checks.bench import ADDRESS, DONE, READ, WRITE, Bench
from flow.engines.ecc.cases import random_case
from flow.engines.ecc.config import COMPACT, FULL
from flow.engines.ecc.formulas.commands import supported
from flow.engines.ecc.jobs import response_in, stimulus_of
from pynq_ecc._device.messages import pack_request
from pynq_ecc._spec import layout
from pynq_ecc._spec.curves import P256, P384
from pynq_ecc._spec.isa import Add, Mul, Port
from pynq_ecc._spec.layout import FIELDS, REQUEST, Status
from tests.flow.checks.planting import with_rom_edit

bench_of = cache(lambda config: Bench(config.engine))
RESULTS = slice(FIELDS["result_x"].offset, FIELDS["result_sum"].end)

COMMANDS = [
    pytest.param(
        config, command, id=f"{config.name}-{command[0].name}-{command[1].name}-{command[2]}"
    )
    for config in (FULL, COMPACT)
    for command in supported(config.features)
]
REFUSALS = {
    "off the curve": (layout.ECDH, P384, Status.NOT_ON_CURVE, {"y": 1}),
    "wide coordinate": (layout.ECDH, P256, Status.COORDINATE_RANGE, {"x": (1 << 384) - 1}),
    "zero nonce": (layout.SIGN, P384, Status.NONCE_RANGE, {"scalar2": 0}),
    "zero randomiser": (layout.SIGN, P256, Status.BAD_RANDOMISER, {"randomiser": 0}),
    "bad checksum": (layout.SIGN, P384, Status.BAD_CHECKSUM, {"request_sum": 1}),
    "unknown command": (layout.SIGN, P384, Status.UNKNOWN_COMMAND, {"command": 0xFFFF}),
}


def run(bench, case, random, **spoilt):
    """Fields that the command does not take hold secrets too."""
    unused = {field.name: random.getrandbits(384) for field in REQUEST if field.words > 1}
    fields = {**case.fields, **spoilt}
    total = sum(fields[name] for name in case.fields) % (1 << 384)
    request = pack_request(case.command, unused | {"tag": 7, "request_sum": total} | fields)
    request = request._replace(command=spoilt.get("command", case.command))
    state = bench.start(stimulus_of(request))
    trace = bench.advance(state)
    return state, trace, response_in(bench, state, request)


def residue(bench, command, status=Status.OK, /, **spoilt):
    """The cells that differ after two runs with different secrets, the result aside."""
    states = []
    for random in (Random(1), Random(2)):
        case = random_case(*command, random)
        state, _, response = run(bench, case, random, **spoilt)
        assert (response.status, response.corruption) == (status, None)
        if status is Status.OK:
            assert (response.x, response.y) == case.results
            bench.buffer_of(state)[RESULTS] = 0
        states.append(state)
    return bench.differences(*states)


def port_problems(bench, command):
    random = Random(3)
    case = random_case(*command, random)
    _, trace, response = run(bench, case, random)
    if np.flatnonzero(trace & DONE).tolist() != [response.cycles - 1]:
        yield "the cycle count is not the clocks from start to done"

    reads = Counter((trace[trace & READ != 0] & ADDRESS).tolist())
    names = ("command", "tag", *(("request_sum", *case.fields) if case.fields else ()))
    wanted = Counter(at for name in names for at in range(FIELDS[name].offset, FIELDS[name].end))
    # The tag is read again once it is zero, to clear the RAM's output register.
    if reads - wanted != Counter([FIELDS["tag"].offset]) or wanted - reads:
        yield "a request word is not read exactly once"

    writes = (trace[trace & WRITE != 0] & ADDRESS).tolist()
    if writes[0] != FIELDS["status"].offset or writes[-1] != FIELDS["status"].offset:
        yield "the status is not cleared first and written last"


@pytest.mark.parametrize(("config", "command"), COMMANDS)
def test_a_command_leaves_only_its_result_and_keeps_the_protocol(config, command):
    assert residue(bench_of(config), command) == []
    assert list(port_problems(bench_of(config), command)) == []


@pytest.mark.parametrize("hardened", [False, True])
@pytest.mark.parametrize("refusal", REFUSALS)
def test_a_refused_command_leaves_nothing(refusal, hardened):
    operation, curve, status, spoilt = REFUSALS[refusal]
    assert residue(bench_of(FULL), (operation, curve, hardened), status, **spoilt) == []


def changing(match, **changes):
    return lambda fields: fields | changes if match.items() <= fields.items() else fields


@pytest.mark.parametrize(
    ("edit", "left"),
    [
        (changing({"port_op": Port.ZERO, "address": FIELDS["y2"].offset}, port_op=0), "buffer["),
        (changing({"port_op": Port.LOAD_SCALAR, "add_a": 0}, port_op=0), "r_ladder_"),
        (changing({"port_op": Port.INVERT, "modulus": 0}, port_op=0), "r_inverter_"),
        (changing({"add_op": Add.PUT, "address": 40}, add_op=0), "m_limbs["),
        (changing({"mul_op": Mul.LOW, "mul_a": 0, "mul_b": 0}, mul_op=0), "m_products["),
    ],
    ids=["buffer", "ladder", "inverter", "buckets", "register file"],
)
def test_a_missing_wipe_is_found(edit, left):
    bench = Bench(with_rom_edit(FULL, "residue", edit).engine)
    # Merging the buckets leaves a constant in the ring, so that takes the ladder.
    command = (layout.ECDH, P256, left == "r_ladder_")
    assert any(cell.startswith(left) for cell in residue(bench, command))


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        (changing({"port_op": Port.WRITE_CYCLES}, port_op=Port.WRITE_COMMAND), "cycle count"),
        (
            changing({"port_op": Port.ZERO, "address": FIELDS["x"].end - 1}, port_op=Port.READ),
            "once",
        ),
        (changing({"port_op": Port.WRITE_STATUS}, address=FIELDS["version"].offset), "last"),
    ],
    ids=["cycles", "reads", "status"],
)
def test_a_breach_of_the_protocol_is_found(edit, problem):
    bench = Bench(with_rom_edit(FULL, "protocol", edit).engine)
    assert problem in " ".join(port_problems(bench, (layout.MOD_ADD, P384, False)))
