"""`make faults-save`: keep the last fault campaign, and put its counts into docs/security.md."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from flow.support.errors import BuildError, exit_on_error
from flow.support.files import read_report, write_whole
from flow.support.paths import REPORTS, ROOT
from flow.support.steps import say

from .tables import Table, fill_tables, number

SAVED = ROOT / "benchmarks" / "faults.json"
PAGE = ROOT / "docs" / "security.md"

_COUNTS = ("flips", "harmless", "detected", "wrong")


def _row(name: str, groups: Iterable[Mapping[str, int]]) -> list[str]:
    totals = zip(*([group[count] for count in _COUNTS] for group in groups), strict=True)
    return [name, *(number(sum(column)) for column in totals)]


def table(report: Mapping[str, Any]) -> Table:
    """Return a campaign's counts: the random flips by command, the aimed ones, and all."""
    random, aimed = report["random"], report["aimed"]
    return [
        [f"Flips, with `SEED={report['seed']}`", "Runs", "Harmless", "Detected", "Wrong"],
        *(_row(f"Random, in {name}", [counts]) for name, counts in random["by_command"].items()),
        _row("Aimed, in all of these", [aimed["total"]]),
        _row("All", [random["total"], aimed["total"]]),
    ]


def with_table(page: str, report: Mapping[str, Any]) -> str:
    """Return the page with this campaign's table in it."""
    return fill_tables(page, {"faults": table}, report)


def save() -> None:
    """Replace the saved campaign and the page's table by those of `make faults`."""
    try:
        text = read_report(REPORTS / SAVED.name).decode()
    except FileNotFoundError:
        raise BuildError("there is no campaign to save.", "run `make faults` first.") from None
    except OSError as error:
        raise BuildError(f"cannot read the campaign: {error}") from None
    page = with_table(PAGE.read_text(encoding="utf-8"), json.loads(text))
    write_whole(SAVED, text.encode())
    write_whole(PAGE, page.encode())
    say(f"Updated {SAVED.relative_to(ROOT)} and {PAGE.relative_to(ROOT)}")


if __name__ == "__main__":
    with exit_on_error():
        save()
