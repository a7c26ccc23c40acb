"""`@pynq_ecc.program`: a Python function, compiled for each curve when it is first needed."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._compiler.emit import Segment
from .._compiler.hazards import check_hazards
from .._errors import InvalidInput
from .._point import CurveName
from .._spec import programs
from .._spec.curve_names import field_curve
from .._spec.curves import Curve
from .generator import generated
from .graph import Op, graph_of
from .image import Image
from .linking import clocks_of, linked
from .values import as_argument, is_tracing, traced

# What the command takes around a program: its inputs, its results and the wipes.
FRAME_CYCLES = 1930


@dataclass(frozen=True)
class Compiled:
    """A program on one curve."""

    image: Image
    segments: tuple[Segment, ...]
    constants: tuple[int, ...]  # the limbs that follow the arguments
    only_scanned: frozenset[int]  # the positions of arguments that need not be below the prime
    results: int
    returns_tuple: bool

    @property
    def cycles(self) -> int:
        return FRAME_CYCLES + clocks_of(self.segments)


def _compile(function: Callable[..., object], arguments: int, curve: Curve) -> Compiled:
    inputs, operations, returns_tuple = traced(function, arguments, curve)
    graph = graph_of(inputs, operations, curve.p)
    segments = generated(graph, curve)
    image = linked(segments)
    check_hazards(segments, programs.PASSES, "the compiled program")
    scanned = {node.operands[0] for node in graph.operations if node.op is Op.LOW}
    computed = {o for node in graph.operations if node.op is not Op.LOW for o in node.operands}
    return Compiled(
        image,
        tuple(segments),
        tuple(node.number for node in graph.limbs[arguments:]),
        frozenset(node.number for node in inputs if node in scanned and node not in computed),
        sum(node.op is Op.STORE for node in graph.operations),
        returns_tuple,
    )


def _argument_names(function: Callable[..., object]) -> tuple[str, ...]:
    names = []
    for each in inspect.signature(function).parameters.values():
        if each.default is not each.empty:
            continue
        if each.kind not in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            raise InvalidInput(
                f"a program takes a fixed list of arguments, so it cannot have {each}"
            )
        names.append(each.name)
    return tuple(names)


class Program:
    """A function that `ecc.run` runs on the core. Another program may call it as a function."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function, self._arguments = function, _argument_names(function)
        self._compiled: dict[Curve, Compiled] = {}
        self.__name__: str = type(function).__name__
        functools.update_wrapper(self, function, updated=())

    def cycles(self, curve: CurveName = "P-384") -> int:
        """Return the cycles that a run will take, whatever its arguments. It needs no core."""
        return self._on(field_curve(curve)).cycles

    def _on(self, curve: Curve) -> Compiled:
        if curve not in self._compiled:
            try:
                self._compiled[curve] = _compile(self._function, len(self._arguments), curve)
            except InvalidInput as error:
                error.args = (f"the program {self.__name__} cannot be compiled: {error}",)
                raise
        return self._compiled[curve]

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if not is_tracing():
            raise InvalidInput(f"a program runs on the core: use ecc.run({self.__name__}, ...)")
        count = len(self._arguments)  # those with defaults follow, and stay what they are
        keywords |= {
            name: as_argument(keywords[name]) for name in keywords.keys() & self._arguments
        }
        return self._function(*map(as_argument, arguments[:count]), *arguments[count:], **keywords)

    def __repr__(self) -> str:
        return f"<program {self.__name__}({', '.join(self._arguments)})>"


def program(function: Callable[..., object]) -> Program:
    """Make a function of field elements into a program for `ecc.run`.

    The function is called once for each curve, on stand-ins, so it sees its globals as they are
    then. It may use `+`, `-`, `*`, `/` and `**` modulo the curve's prime, integers, and Python's
    loops and calls. A comparison, or a bit of `k.bits()`, chooses with `.select(a, b)`.
    """
    if isinstance(function, Program):
        return function
    if not callable(function):
        raise InvalidInput(f"@program takes a function, not {type(function).__name__}")
    return Program(function)
