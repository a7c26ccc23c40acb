"""`make bench-save`: keep the last run as the saved one, and put its figures into the docs."""

import re
import sys

from flow.support.errors import exit_on_error
from flow.support.paths import REPORTS, ROOT
from flow.support.steps import say
from pynq_ecc import InvalidInput
from pynq_ecc._bench.results import Results, load, save

from . import plots, tables
from .targets import NOT_MEASURED, TARGETS

SAVED = ROOT / "benchmarks" / "results.json"
PAGE = ROOT / "docs" / "performance.md"


def with_tables(page: str, results: Results) -> str:
    """Return a page with the table that each `<!-- table: name -->` asks for beneath it."""

    def fill(marker: re.Match[str]) -> str:
        return f"{marker[1]}\n{tables.as_markdown(tables.TABLES[marker[2]](results))}\n"

    return re.sub(r"(<!-- table: (\w+) -->\n)(?:\n(?:\|.*\n)+)?", fill, page)


def publish(results: Results) -> None:
    """Replace the saved run, the page's tables and its pictures."""
    if missing := [target.name for target in TARGETS if target.verdict(results) == NOT_MEASURED]:
        raise InvalidInput(f"this run is incomplete; it lacks: {'; '.join(missing)}")
    page = with_tables(PAGE.read_text(encoding="utf-8"), results)
    plots.draw(results, PAGE.parent / "images")
    save(results, SAVED)
    PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    with exit_on_error():
        try:
            publish(load(REPORTS / "bench.json"))
        except InvalidInput as error:
            sys.exit(f"bench-save: {error}. Run `make bench` first.")
        say(f"Updated {SAVED.relative_to(ROOT)}, {PAGE.relative_to(ROOT)} and its pictures")
