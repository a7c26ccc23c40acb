"""A chart of what each of the core's units does in each clock of a formula."""

from typing import Any

from .chart import BLUE, GREEN, ORANGE, PINK, RED, SKY, Chart, legend_below, new_chart

_UNITS = {"mul": "Multiplier", "add": "Adder", "ladder": "Ladder unit", "port": "Buffer port"}
_COLOURS = {"multiply": BLUE, "add": GREEN, "subtract": ORANGE, "select": PINK, "advance": RED}
_MEANINGS = {"advance": "next scalar bit", "select": "conditional swap"}
_NEIGHBOURS = "#dddddd"


def draw_timetable(timetable: dict[str, Any], subject: str) -> Chart:
    """Chart one repetition of a formula in colour, among the repetitions that overlap it."""
    interval, length, slots = timetable["interval"], timetable["length"], timetable["slots"]
    products = [slot["clocks"] for slot in slots if slot["unit"] == "mul"]
    title = (
        f"{subject}: {len(products)} products, a new step every {interval} cycles\n"
        f"The multiplier is busy {sum(products) / interval:.0%} of the time"
    )
    chart, axes = new_chart(title, "Time from the start of the step (cycles)", "Unit", 3.8)
    units = [unit for unit in _UNITS if any(slot["unit"] == unit for slot in slots)]
    reach = length // interval + 1
    labelled = set()
    for step in sorted(range(-reach, reach + 1), key=abs):
        for slot in slots:
            start, name = slot["start"] + step * interval, slot["name"]
            if start + slot["clocks"] <= 0 or start >= length:
                continue
            label = "the steps before and after" if step else _MEANINGS.get(name, name)
            axes.barh(
                units.index(slot["unit"]),
                slot["clocks"],
                left=start,
                height=0.7,
                color=_NEIGHBOURS if step else _COLOURS.get(name, SKY),
                edgecolor="white",
                linewidth=0.7 if slot["clocks"] * 150 > length else 0,
                label=None if label in labelled else label,
            )
            labelled.add(label)
    axes.set_yticks(range(len(units)), [_UNITS[unit] for unit in units])
    axes.set_xlim(0, length)
    axes.invert_yaxis()
    legend_below(axes, columns=4)
    return chart
