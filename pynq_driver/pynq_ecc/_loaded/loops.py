"""Find the loops in a trace, which has every round written out.

Rounds are the same if they have the same operations, and each operand is in the same place of its
own round, in the same place of the round before, or one value from before the loop. So a loop is
found whatever Python made it, and code that only looks like one stays straight.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .graph import Node, Op

_LONGEST_ROUND = 400
_FEWEST_ROUNDS = 4
_FEWEST_OPERATIONS = 16  # below this, the way into and out of a loop costs more than it saves
_OF_THE_INVERTER = (Op.INVERT, Op.INVERSE_LOWER, Op.INVERSE_TOP, Op.IF_NEGATED, Op.STORE)


@dataclass(frozen=True)
class Loop:
    """`body` is the second round, so its operands name what the first one hands on."""

    first_round: Sequence[Node]
    body: Sequence[Node]
    last_round: Sequence[Node]
    rounds: int
    entering: dict[int, Node]  # for each place that is handed on, what stands in for it at first


class _Finder:
    def __init__(self, operations: Sequence[Node]) -> None:
        self.operations = operations
        places = {node: at for at, node in enumerate(operations)}
        for node in operations:
            for operand in node.operands:
                places.setdefault(operand, -1 - len(places))
        self.ops = [None if node.op in _OF_THE_INVERTER else node.op for node in operations]
        self.operands = [[places[operand] for operand in node.operands] for node in operations]
        users = {at: user for user, places in enumerate(self.operands) for at in places}
        self.last_use = [users.get(at, at) for at in range(len(operations))]
        # A letter for each operation with its inputs and constants.
        letters: dict[object, str] = {}
        self.outline = "".join(
            letters.setdefault((op, *(min(at, 0) for at in places)), chr(len(letters)))
            for op, places in zip(self.ops, self.operands, strict=True)
        )

    def _repeats(self, start: int, length: int) -> int:
        """Return how many rounds there are, if the first is like the second."""
        ops, operands = self.ops, self.operands
        at = start + 2 * length
        # A round that gives a value to anything but the next one must be the last.
        while at < len(ops) and self.last_use[at - 2 * length] <= at:
            if not ops[at] or ops[at] is not ops[at - length]:
                break
            # The round before the one that is being matched begins here.
            oldest = at - (at - start) % length - length
            for new, old in zip(operands[at], operands[at - length], strict=True):
                if not (new == old < start or (new == old + length and new >= oldest)):
                    return (at - start) // length
            at += 1
        return (at - start) // length

    def _entering(self, start: int, length: int) -> dict[int, Node] | None:
        entering: dict[int, Node] = {}
        for at in range(start, start + length):
            if not self.ops[at] or self.ops[at] is not self.ops[at + length]:
                return None
            pairs = zip(self.operands[at], self.operands[at + length], strict=True)
            for node, (first, second) in zip(self.operations[at].operands, pairs, strict=True):
                if start <= second < start + length:
                    if first >= start or entering.setdefault(second - start, node) is not node:
                        return None
                elif first != (second if second < start else second - length):
                    return None
        return entering

    def _enclosed(self, start: int, length: int, rounds: int) -> int:
        """Only a loop's last round can give values to later code, so one that does is the last."""
        end = start + rounds * length
        for at in range(start, end):
            if self.last_use[at] >= end:
                shorter = (at - start) // length + 1
                return self._enclosed(start, length, shorter) if shorter < rounds else rounds
        return rounds

    def _likely_lengths(self, start: int) -> list[int]:
        """Rule out most by comparing the outlines of the rounds after the first, as text."""
        longest = min(_LONGEST_ROUND, (len(self.ops) - start) // _FEWEST_ROUNDS)
        text = self.outline
        return [
            n
            for n in range(1, longest + 1)
            if text[start + n] == text[start + 2 * n]
            and text.startswith(text[start + n : start + 3 * n], start + 2 * n)
        ]

    def loop_at(self, start: int) -> Loop | None:
        """Return the loop from here that takes in the most operations."""
        best, covered = None, _FEWEST_OPERATIONS - 1
        for length in self._likely_lengths(start):
            if best and length % len(best.body) == 0 and length <= covered:
                continue
            rounds = self._enclosed(start, length, self._repeats(start, length))
            if rounds < _FEWEST_ROUNDS or rounds * length <= covered:
                continue
            if (entering := self._entering(start, length)) is not None:
                covered = rounds * length
                begins = (start, start + length, start + covered - length)
                first, body, last = (self.operations[at : at + length] for at in begins)
                best = Loop(first, body, last, rounds, entering)
        return best


def rolled(operations: Sequence[Node]) -> Iterator[Node | Loop]:
    """Yield the operations, with each loop in the place of its own."""
    finder, at = _Finder(operations), 0
    while at < len(operations):
        loop = finder.loop_at(at)
        yield loop or operations[at]
        at += loop.rounds * len(loop.body) if loop else 1
