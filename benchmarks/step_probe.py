"""Run one ladder step alone on the core, to tell which of its halves is wrong."""

from collections.abc import Iterator
from random import Random

from flow.engines.ecc.formulas.exchange import receive, respond, seal
from pynq_ecc import reference
from pynq_ecc._compiler.language import Block, Plan, State, formula
from pynq_ecc._device.window import Window
from pynq_ecc._spec.curves import P384
from pynq_ecc._spec.layout import MULADD, NUMBER_BITS, SIGN

_INPUTS = ("scalar", "x", "y", "scalar2", "x2", "y2", "randomiser")
# Each half takes the word of a command that a trial's build leaves out.
_DOUBLE, _SUM = MULADD.command(P384), SIGN.command(P384)
_HALVES = {_DOUBLE: ("the doubling", ("x0", "z0")), _SUM: ("the addition", ("x1", "z1"))}


@formula("ladder")
def _place_points(s: State) -> None:
    s.load_scalar(s.scalar)
    s.x0, s.z0, s.x1, s.z1, s.base = s.x, s.y, s.x2, s.y2, s.scalar2


def probes(step: Block) -> dict[int, Plan]:
    """Return two commands that run the step once. Each answers with one of its points."""
    return {
        word: [*receive(_INPUTS), _place_points(), step, seal(point), *respond(_INPUTS, point)]
        for word, (_, point) in _HALVES.items()
    }


def _multiple(k: int, scale: int = 1) -> tuple[int, int]:
    point = reference.multiply(k)
    return (point[0] * scale % P384.p, scale) if point else (scale, 0)


def _is_right(window: Window, word: int, k: int, swap: bool, random: Random) -> bool:
    (x0, z0), (x1, z1) = (_multiple(each, random.randrange(1, P384.p)) for each in (k, k + 1))
    operands = (swap << NUMBER_BITS - 1, x0, z0, P384.gx, x1, z1, 1)
    response = window.call(word, dict(zip(_INPUTS, operands, strict=True)))
    x, z = _multiple(2 * (k + swap) if word == _DOUBLE else 2 * k + 1)
    return bool(response.x or response.y) and (response.x * z - x * response.y) % P384.p == 0


def wrong_halves(window: Window) -> Iterator[str]:
    """Name each half that errs, on an ordinary point or on infinity, with or without the swap."""
    random = Random(0)
    cases = [(k, swap) for k in (random.randrange(P384.n // 2), 0) for swap in (False, True)]
    for word, (name, point) in _HALVES.items():
        if not all(_is_right(window, word, k, swap, random) for k, swap in cases):
            yield f"{name} (s.{point[0]}, s.{point[1]})"
