"""The compiler's error, and how it points at the line of a formula that caused it."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class ProgramError(Exception):
    """The formulas cannot run on the core as they are written."""


def slip(cause: str) -> ProgramError:
    """Return the error for what a formula is doing now, with the line that does it."""
    compiler = Path(__file__).parent
    stack = reversed(traceback.extract_stack())
    frame = next(each for each in stack if Path(each.filename).parent != compiler)
    return ProgramError(
        f"{Path(frame.filename).name}, line {frame.lineno}, in {frame.name}: {cause}"
    )


def suggestion(name: str, names: Iterable[str]) -> str:
    """Return the end of a message that offers the nearest names, if any is near."""
    # One wrong letter in two leaves half.
    near = get_close_matches(name, sorted(set(names) - {name}), n=2, cutoff=0.5)
    return f"; did you mean {' or '.join(near)}?" if near else ""
