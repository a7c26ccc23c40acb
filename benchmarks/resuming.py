"""Run the measurements so that one failure, or an interruption, loses none of the others."""

import hashlib
import time
import traceback
from collections.abc import Sequence
from pathlib import Path

from flow.support.errors import BuildError
from flow.support.steps import say
from pynq_ecc._bench.results import Figure, load, of_this_run, save

from .steps import Step

# Older figures are more likely of other code than of an attempt that somebody is repeating.
_KEPT_SECONDS = 24 * 3600


def _figures_of(step: Step, folder: Path) -> tuple[Figure, ...]:
    kept = folder / f"{hashlib.sha256(step.title.encode()).hexdigest()[:16]}.json"
    if kept.exists() and time.time() - kept.stat().st_mtime < _KEPT_SECONDS:
        print(f"    Kept from an unfinished run. To start anew, remove {folder}", flush=True)
    else:
        save(of_this_run(step.measure(), step=step.title), kept)
    return load(kept).figures


def measure_all(steps: Sequence[Step], folder: Path) -> list[Figure]:
    """Return every step's figures. Each stays in `folder`, where the next attempt finds it."""
    figures: list[Figure] = []
    failed = []
    for number, step in enumerate(steps, 1):
        say(f"[{number}/{len(steps)}] {step.title}")
        try:
            figures += _figures_of(step, folder)
        except Exception:
            traceback.print_exc()
            failed.append(step.title)
    if failed:
        raise BuildError(
            "\n  ".join(["these measurements failed, as shown above:", *failed]),
            "mend the cause and run `make bench` again, which measures only these.",
        )
    return figures
