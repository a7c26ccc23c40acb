"""The last notebook's verdicts, after a reader has edited its cell of helpers."""

import nbformat
import pytest

from benchmarks import workbench
from pynq_ecc import InvalidInput
from tests.notebooks.running import NOTEBOOKS

CELLS = [cell.source for cell in nbformat.read(NOTEBOOKS[6], as_version=4).cells]
HELPERS = next(cell for cell in CELLS if "def double_point" in cell)
STEP = next(cell for cell in CELLS if "def textbook_step" in cell).partition("plot_schedule")[0]


def verdict_after(right, wrong):
    """Trace the step, then run only the edited cell again, as a reader would."""
    names = {name: getattr(workbench, name) for name in workbench.__all__}
    exec(f"{HELPERS}\n{STEP}\ntextbook_step()", names)
    assert right in HELPERS
    exec(HELPERS.replace(right, wrong), names)
    return repr(workbench.run_on_core(names["textbook_step"]()))


@pytest.mark.parametrize(
    ("right", "wrong", "half"),
    [
        ("plus = xx + zz3", "plus = xx - zz3", "the doubling (s.x0, s.z0)"),
        ("- s.base * s.z1", "+ s.base * s.z1", "the addition (s.x1, s.z1)"),
    ],
)
def test_the_wrong_half_is_named(right, wrong, half):
    assert f"WRONG: {half} is wrong" in verdict_after(right, wrong)


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("s.x0 = plus", "s.xo = plus", "sets xo, which no formula reads; did you mean x0"),
        ("s.base", "s.bass", "reads bass, which no formula sets; did you mean base"),
        ("s.advance(Ladder.NEXT_BIT)", "", r"advanced 0 times in \d+ runs of textbook_step"),
        ('"4b"', '"a"', "P-384 has no constant a"),
    ],
)
def test_a_slip_is_named(right, wrong, cause):
    with pytest.raises(InvalidInput, match=cause):
        verdict_after(right, wrong)


def test_the_notebook_imports_nothing_private():
    assert not any("pynq_ecc._" in cell for cell in CELLS)
