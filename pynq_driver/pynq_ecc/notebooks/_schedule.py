"""The schedule of the ladder step that each build runs."""

import json
from pathlib import Path

from .._bench.chart import Chart
from .._bench.timetable_chart import draw_timetable
from .._errors import InvalidInput
from .._paths import CHECKOUT

# flow/engines/ecc/timetable.py writes it, for `make notebooks` and for the wheel.
_TIMETABLES = (CHECKOUT / "build" if CHECKOUT else Path(__file__).parent) / "ladder_step.json"


def plot_ladder_step(build: str = "full") -> Chart:
    """Chart the schedule of one ladder step in the "full" or the "compact" build."""
    if not _TIMETABLES.exists():
        raise FileNotFoundError(f"{_TIMETABLES} is missing: `make notebooks` writes it")
    timetables = json.loads(_TIMETABLES.read_text())
    if not isinstance(build, str) or build not in timetables:
        raise InvalidInput(f"build must be one of {', '.join(map(repr, timetables))}")
    return draw_timetable(timetables[build], f"A ladder step in the {build} build")
