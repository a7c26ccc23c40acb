"""Each command of a build as a call of the Verilog test bench, on seeded operands."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from random import Random

from flow.engines.ecc.cases import random_case
from flow.engines.ecc.config import Config
from flow.engines.ecc.rsa_cases import make_rsa_case
from flow.simulation.calls import Call, step, steps
from pynq_ecc._spec import layout, rsa
from pynq_ecc._spec.curves import Curve
from pynq_ecc._spec.layout import Control, Operation, Register

_TAG = 0x5EED7A61


def _transfers(task: str, values: Mapping[str, int], limbs: Mapping[str, int]) -> list[str]:
    lines = []
    for name, value in values.items():
        field = layout.FIELDS[name]
        words = layout.NUMBER_WORDS * limbs[name] if name in limbs else field.words
        data = int(value).to_bytes(4 * words, "little")
        lines += steps(task, layout.BUFFER_OFFSET + 4 * field.offset, data, name)
    return lines


def _call(
    name: str,
    word: int,
    cycles: int,
    inputs: Mapping[str, int],
    results: Mapping[str, int],
    limbs: Mapping[str, int],
) -> Call:
    request = {"command": word, "tag": _TAG, "request_sum": rsa.limb_sum(inputs.values()), **inputs}
    response = {
        "status": layout.Status.OK,
        "tag_echo": _TAG,
        "command_echo": word,
        "cycles": cycles,
    }
    response |= {**results, "result_sum": rsa.limb_sum(results.values())}
    lines = (
        *_transfers("write", request, limbs),
        step("write", Register.CONTROL, Control.START, note="start"),
        step("poll", Register.CONTROL, Control.START | Control.IDLE, Control.IDLE, note="idle"),
        *_transfers("check", response, limbs),
    )
    return Call(f"{name}: {cycles:,} cycles", lines, cycles)


def _curve_call(name: str, operation: Operation, curve: Curve, hardened: bool, cycles: int) -> Call:
    case = random_case(operation, curve, hardened, Random(name))
    results = dict(zip(layout.RESULTS, case.results, strict=True))
    return _call(name, case.command, cycles, case.fields, results, {})


def _rsa_call(command: rsa.Command, cycles: int) -> Call:
    case = make_rsa_case(command, Random(command.word).randrange)
    inputs = {name: case.inputs[name] for name in command.limbs}
    results = {layout.RSA_RESULT.name: case.result}
    return _call(command.name, command.word, cycles, inputs, results, command.limbs)


def calls(config: Config) -> dict[str, Callable[[], Call]]:
    """Return a maker of each call by its name. Of like commands, the plainest comes first."""
    program = json.loads((config.directory / "program.json").read_text())
    cycles = {e["command"]: e["cycles"] for e in (*program["commands"], *program["rsa_commands"])}
    makers: dict[str, Callable[[], Call]] = {}
    for operation in layout.OPERATIONS:
        for curve in operation.curves:
            for hardened in (False, True):
                if count := cycles.get(operation.command(curve, hardened)):
                    name = f"{operation.name} {curve.name}" + " hardened" * hardened
                    makers[name] = partial(_curve_call, name, operation, curve, hardened, count)
    for command in rsa.COMMANDS:
        if command.word in cycles:
            makers[command.name] = partial(_rsa_call, command, cycles[command.word])
    return makers
