"""From a trace to segments of instructions.

Straight code is cut into blocks that fit the registers, and values wait between blocks in the limb
memory. A loop keeps its values in registers from round to round, if they fit.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from .._compiler.emit import Segment
from .._compiler.language import Run
from .._compiler.slips import ProgramError
from .._errors import InvalidInput
from .._spec import programs
from .._spec.curves import Curve
from .._spec.isa import LIMB_ROWS, inversion_latency
from .blocks import Writer, compiled
from .graph import Graph, Node, Op
from .linking import check_room, too_long
from .loops import Loop, rolled

_LONGEST_BLOCK = 64  # operations. More seldom fit the registers
_SPARE_ROWS = sorted(set(range(LIMB_ROWS)) - {*programs.INPUT_ROWS, *programs.RESULT_ROWS})
# A clock starts one sum, and every few clocks a product, so more than this could never fit.
_MOST_STRAIGHT = programs.INSTRUCTIONS + programs.INSTRUCTIONS // programs.PASSES
_WAIT = (0,) * 4


def _last_uses(operations: Iterable[Node]) -> dict[Node, int]:
    return {operand: at for at, node in enumerate(operations) for operand in node.operands}


class _Generator:
    def __init__(self, graph: Graph, curve: Curve) -> None:
        self.curve = curve
        self.rows = dict(zip(graph.limbs, programs.INPUT_ROWS, strict=False))
        self.free_rows = _SPARE_ROWS[::-1]
        self.last_use = _last_uses(graph.operations)
        self.done = 0  # operations of the trace
        self.segments: list[Segment] = []

    def _new_row(self) -> int:
        if not self.free_rows:
            raise InvalidInput(
                f"it keeps more than {len(_SPARE_ROWS)} values at once: use each one sooner after "
                "it is made, or split the program in two"
            )
        return self.free_rows.pop()

    def _advance(self, operations: int) -> None:
        """Give back the rows of values that no later operation uses."""
        self.done += operations
        for node, row in list(self.rows.items()):
            if self.last_use.get(node, -1) < self.done and row not in programs.INPUT_ROWS:
                self.free_rows.append(self.rows.pop(node))
        self.free_rows.sort(reverse=True)

    def _in_blocks(self, nodes: Sequence[Node], kept: set[Node]) -> tuple[int, ...]:
        """Return the instructions of straight code. The values that are `kept` get rows."""
        words: tuple[int, ...] = ()
        last_use, at, size = _last_uses(nodes), 0, _LONGEST_BLOCK
        passing: list[Node] = []
        while at < len(nodes):
            some = nodes[at : at + size]
            if some[-1].op is Op.INVERT and any(node.op is Op.IF_NEGATED for node in some):
                some = some[:-1]  # the scheduler would restart the inverter before it is read
            end = at + len(some)
            leaving = [n for n in some if n in kept or last_use.get(n, -1) >= end]
            self.rows |= {node: self._new_row() for node in leaving if node.op is not Op.INVERT}
            writer = Writer(self.rows)
            writer.compute(some)
            for node in filter(self.rows.__contains__, leaving):
                writer.store(node, self.rows[node])
            try:
                words += compiled([Run(writer.block(), 1)])[0].words
            except ProgramError:
                assert size > 1
                self._release(leaving)
                size = min(size, len(some)) * 2 // 3
                continue
            passing += [node for node in leaving if node not in kept]
            self._release([node for node in passing if last_use[node] < end])
            at, size = end, min(_LONGEST_BLOCK, 2 * size)
        return words

    def _release(self, nodes: Iterable[Node]) -> None:
        self.free_rows += [self.rows.pop(node) for node in nodes if node in self.rows]

    def _outlasting(self, nodes: Sequence[Node], operations: int) -> set[Node]:
        return {node for node in nodes if self.last_use.get(node, -1) >= self.done + operations}

    def straight(self, nodes: Sequence[Node]) -> None:
        """Add straight code, which may end by starting the inverter."""
        if nodes:
            words = self._in_blocks(nodes, self._outlasting(nodes, len(nodes)))
            self.segments.append(Segment(words))
            if nodes[-1].op is Op.INVERT:
                self.segments.append(Segment(_WAIT, -(-inversion_latency(self.curve.bits) // 4)))
            self._advance(len(nodes))

    def loop(self, loop: Loop) -> None:
        """Add a loop."""
        operations = loop.rounds * len(loop.body)
        outlasting = self._outlasting(loop.last_round, operations)
        leaving = {at: self._new_row() for at, n in enumerate(loop.last_round) if n in outlasting}
        segments = None
        with suppress(ProgramError):
            segments = self._in_registers(loop, leaving)
        self.segments += segments or self._in_rows(loop, leaving)
        self.rows |= {loop.last_round[at]: row for at, row in leaving.items()}
        self._advance(operations)

    def _in_registers(self, loop: Loop, leaving: dict[int, int]) -> list[Segment]:
        way_in, body, way_out = Writer(self.rows), Writer({}), Writer({})
        own = {*loop.first_round, *loop.body}
        fixed = dict.fromkeys(o for node in loop.body for o in node.operands if o not in own)
        for i, node in enumerate(fixed):
            way_in.state[f"fixed {i}"] = way_in.value(node)
            body.values[node] = body.state[f"fixed {i}"]
        for at, node in loop.entering.items():
            way_in.state[f"handed {at}"] = way_in.value(node)
            body.values[loop.first_round[at]] = body.state[f"handed {at}"]
        body.compute(loop.body)
        for at in sorted({*loop.entering, *leaving}):
            body.state[f"handed {at}"] = body.value(loop.body[at])
        for at, row in leaving.items():
            way_out.values[loop.body[at]] = way_out.state[f"handed {at}"]
            way_out.store(loop.body[at], row)
        return compiled(
            [Run(way_in.block(), 1), Run(body.block(), loop.rounds), Run(way_out.block(), 1)]
        )

    def _in_rows(self, loop: Loop, leaving: dict[int, int]) -> list[Segment]:
        """Each round ends by copying what it hands on to the rows that the next one reads."""
        homes = {at: self._new_row() for at in loop.entering if at not in leaving} | leaving
        self.rows |= {loop.first_round[at]: homes[at] for at in loop.entering}
        way_in = [Node(Op.STORE, (node,), homes[at]) for at, node in loop.entering.items()]
        handing = [Node(Op.STORE, (loop.body[at],), row) for at, row in homes.items()]
        segments = [
            Segment(self._in_blocks(way_in, set())),
            Segment(self._in_blocks([*loop.body, *handing], set()), loop.rounds),
        ]
        for at in loop.entering:
            del self.rows[loop.first_round[at]]
        self.free_rows += [row for at, row in homes.items() if at not in leaving]
        return [segment for segment in segments if segment.words]


def generated(graph: Graph, curve: Curve) -> list[Segment]:
    """Return the segments of a traced program. One that is far too large is refused early."""
    generator = _Generator(graph, curve)
    straight: list[Node] = []
    for item in rolled(graph.operations):
        if isinstance(item, Node):
            straight.append(item)
        if isinstance(item, Loop) or item.op is Op.INVERT:
            generator.straight(straight)
            straight = []
            if isinstance(item, Loop):
                generator.loop(item)
            check_room(generator.segments, ended=False)
        if len(straight) > _MOST_STRAIGHT:
            raise too_long(f"more than {programs.INSTRUCTIONS:,}")
    generator.straight(straight)
    return generator.segments
