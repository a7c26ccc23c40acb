"""The script that nextpnr's own Python runs before placing: keep the logic clear of the processor.

The placer takes the die for a rectangle. It spreads cells over the processor's corner, and then
has to heap them up along its edge, where the wires run out.
"""

from typing import Any

# The columns and rows to the right of the processor: 12,000 of the XC7Z020's 13,300 slices.
_BESIDE_THE_PROCESSOR = (53, 0, 186, 155)
_LOGIC = ("SLICE_LUTX", "SLICE_FFX", "CARRY4", "SELMUX2_1")
# A larger design leaves too few of the placer's own fillers, and presses on the border for ever.
_MOST_LUTS = 26_000


def confine(context: Any) -> None:
    if sum(cell.second.type == "SLICE_LUTX" for cell in context.cells) > _MOST_LUTS:
        return
    context.createRectangularRegion("logic", *_BESIDE_THE_PROCESSOR)
    for name in [cell.first for cell in context.cells if cell.second.type in _LOGIC]:
        context.constrainCellToRegion(name, "logic")


if __name__ == "__main__":
    confine(globals()["ctx"])
