"""The script that nextpnr's own Python runs on a placed design: route it, and time its wires.

nextpnr's SDF cannot serve. It is written after the LUTs' pins have been swapped, and has guesses
for the wires of those that moved.
"""

import json
import re
from pathlib import Path
from typing import Any

# The bitstream ties these in the DSP slice's tile, so no wire may come to them.
TIED_IN_THE_TILE = (*(f"INMODE{i}" for i in range(5)), "ALUMODE2", "ALUMODE3", "OPMODE6")
OUTPUT = "routed.json"
_CONSTANTS = ("$PACKER_GND_NET", "$PACKER_VCC_NET")


def _sinks(context: Any) -> dict[str, list[tuple[str, str, str]]]:
    """Return each net's cells, pins and the wires of those pins."""
    return {
        name: [
            (user.cell.name, user.port, context.getBelPinWire(user.cell.bel, user.port))
            for user in net.users
        ]
        for name, net in ((each.first, each.second) for each in context.nets)
        if name not in _CONSTANTS and net.driver.cell is not None
    }


def _delay_ps(context: Any, pips: dict[str, str | None], wire: str, known: dict[str, int]) -> int:
    if wire not in known:
        pip = pips[wire]
        known[wire] = 0
        if pip:
            before = _delay_ps(context, pips, context.getPipSrcWire(pip), known)
            known[wire] = before + context.getPipDelay(pip).maxDelay()
    return known[wire]


def garbled_luts(context: Any) -> list[str]:
    """Return the LUTs whose table nextpnr writes wrongly, as two of their inputs share a pin."""
    return [
        cell.first
        for cell in context.cells
        if cell.second.type == "SLICE_LUTX"
        for each in cell.second.attrs
        if re.fullmatch(r"X_ORIG_PORT_A\d", each.first)
        and not re.fullmatch(r"[A-Z]+\[?\d\]?( I\d)*", each.second)
    ]


def route(context: Any) -> None:
    for constant in _CONSTANTS:
        for cell, pin in [(user.cell.name, user.port) for user in context.nets[constant].users]:
            if pin in TIED_IN_THE_TILE:
                context.disconnectPort(cell, pin)
    sinks = _sinks(context)
    if not context.route():
        raise RuntimeError("the router gave up")
    delays = []
    for name, ends in sinks.items():
        pips = {each.first: each.second.pip for each in context.nets[name].wires}
        known: dict[str, int] = {}
        delays += [(cell, pin, _delay_ps(context, pips, wire, known)) for cell, pin, wire in ends]
    Path(OUTPUT).write_text(json.dumps({"delays": delays, "garbled": garbled_luts(context)}))


if __name__ == "__main__":
    route(globals()["ctx"])
