"""How a trace of the Python driver becomes the share of time that the core is busy."""

import pytest

from benchmarks import python_driver
from benchmarks.arm.instructions import Access, CountError
from benchmarks.arm.python_calls import Share, count_calls, split
from pynq_ecc._bench.results import Results


def trace(polls):
    """Write a word and start, read a word, poll, and end."""
    steps = [(0, 12, False), (100, 4096, True), (10, 0, True), (2000, 4096, False), (30, 0, False)]
    total = 0
    steps += [(7, 0, False)] * polls + [(400, 12, False)]
    return [Access(total := total + taken, at, 4, store) for taken, at, store in steps]


@pytest.mark.parametrize("polls", [1, 50])
def test_only_work_between_the_start_and_the_first_poll_overlaps(polls):
    assert split(trace(polls), 1) == (Share(2030, 2), Share(517, 4))


def test_a_run_that_sent_an_item_twice_is_not_counted():
    with pytest.raises(CountError, match="2 commands"):
        split(trace(1) * 2, 1)


@pytest.mark.usefixtures("at_100_mhz")
def test_a_host_that_outlasts_the_core_sets_the_pace(saved):
    def busy(results):
        figures = Results({}, tuple(python_driver.modelled(results)))
        return figures.value("core_busy", call="sign_many", curve="P-384")

    cycles = saved.value("cycles", system="core", build="full", curve="P-384", operation="sign")
    host = sum(
        figure.value * microseconds
        for quantity, microseconds in (("python_instructions", 1 / 650), ("python_words", 0.3))
        for figure in saved.select(quantity, call="sign_many", curve="P-384")
    )
    assert busy(saved) == pytest.approx(cycles / host)


@pytest.mark.slow
def test_the_saved_counts_are_todays(saved):
    (found,) = count_calls([("verify_many", "P-384")], python_driver.ITEMS)
    for part, share in zip(python_driver.PARTS, found, strict=True):
        of = {"call": "verify_many", "curve": "P-384", "part": part}
        expected = (saved.value(name, **of) for name in ("python_instructions", "python_words"))
        assert share == pytest.approx(tuple(expected), rel=0.05)
