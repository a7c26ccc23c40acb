"""A wire's delay before routing. docs/routing.md says how it was fitted."""

import re
from collections.abc import Mapping

from flow.routing.timing import Pin

DEDICATED_PS = 20
FIRST_PS = 345
PS_A_ROW = 40
_CASCADE = re.compile(r"CIN$|[ABP]CIN\d")
_WITHIN_A_SLICE = re.compile(r"(S\d|DI\d|D|0|1)$")


def is_dedicated(pin: str, is_from_the_same_site: bool) -> bool:
    """Tell whether the wire to a pin needs no routing."""
    return bool(_CASCADE.match(pin) or (is_from_the_same_site and _WITHIN_A_SLICE.match(pin)))


def rows_between(places: Mapping[str, str], source: Pin, sink: Pin) -> float | None:
    """Return a wire's length, or None if it needs no routing. nextpnr's columns are half rows."""
    source_site, site = (places[pin[0]].partition(".")[0] for pin in (source, sink))
    if is_dedicated(sink[1], source_site == site):
        return None
    (x0, y0), (x1, y1) = (map(int, re.findall(r"\d+", each)[:2]) for each in (source_site, site))
    return abs(x1 - x0) / 2 + abs(y1 - y0)


def wire_ps(places: Mapping[str, str], source: Pin, sink: Pin) -> int:
    rows = rows_between(places, source, sink)
    return DEDICATED_PS if rows is None else round(FIRST_PS + PS_A_ROW * rows)
