"""A fault campaign: many flips in each of an engine's jobs, counted by what became of them."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random
from typing import Any

from flow.checks.bench import Bench
from flow.checks.flips import Kind, random_flips
from flow.checks.injection import Flip, Job, Outcome, Target
from flow.support.engine import Engine
from flow.support.errors import BuildError
from flow.support.files import write_whole

# Gives flips by the name of their aim, at the places that sampling would miss.
Aim = Callable[[Target], Mapping[str, Sequence[Flip]]]


@dataclass(frozen=True)
class Trial:
    """One run of the campaign. `group` is a kind of state, or an aim."""

    command: str
    aimed: bool
    group: str
    flip: Flip
    outcome: Outcome


def run_trials(
    bench: Bench,
    job: Job,
    kinds: Sequence[Kind],
    count: int,
    random: Random,
    aim: Aim = lambda _: {},
) -> list[Trial]:
    """Flip about `count` bits at random, then those that `aim` chooses."""
    target = Target(bench, job)
    plans = {False: random_flips(target, kinds, count, random), True: aim(target)}
    return [
        Trial(job.name, is_aimed, group, flip, target.inject(flip))
        for is_aimed, plan in plans.items()
        for group, flips in plan.items()
        for flip in flips
    ]


def _counts(trials: Iterable[Trial]) -> dict[str, Any]:
    seen = Counter(trial.outcome for trial in trials)
    ends = (Outcome.HARMLESS, Outcome.WRONG)
    detected = {outcome.value: seen[outcome] for outcome in Outcome if outcome not in ends}
    return {
        "flips": seen.total(),
        "harmless": seen[Outcome.HARMLESS],
        "detected": sum(detected.values()),
        "wrong": seen[Outcome.WRONG],
        "detected_by": detected,
    }


def _section(trials: Sequence[Trial]) -> dict[str, Any]:
    def by(attribute: str) -> dict[str, Any]:
        groups = defaultdict(list)
        for trial in trials:
            groups[getattr(trial, attribute)].append(trial)
        return {name: _counts(group) for name, group in groups.items()}

    return {"total": _counts(trials), "by_command": by("command"), "by_group": by("group")}


def _report(engine: Engine, seed: str, trials: Sequence[Trial]) -> dict[str, Any]:
    return {
        "version": 1,
        "kind": "simulated",
        "config": engine.name,
        "verilog_sha256": hashlib.sha256(engine.kernel_verilog.read_bytes()).hexdigest(),
        "seed": seed,
        "random": _section([trial for trial in trials if not trial.aimed]),
        "aimed": _section([trial for trial in trials if trial.aimed]),
        "wrong_answers": [
            {"command": trial.command, "group": trial.group, **asdict(trial.flip)}
            for trial in trials
            if trial.outcome is Outcome.WRONG
        ],
    }


def _table(title: str, section: Mapping[str, Any]) -> Iterator[str]:
    columns = ("flips", "harmless", "detected", "wrong")
    yield f"\n{title:<28}" + "".join(f"{column:>10}" for column in columns)
    rows = {**section["by_command"], **section["by_group"], "all": section["total"]}
    for name, counts in rows.items():
        yield f"{name:<28}" + "".join(f"{counts[column]:>10}" for column in columns)


def conclude(engine: Engine, seed: str, trials: Sequence[Trial], path: Path) -> None:
    """Save the counts and print them. Raise `BuildError` if any flip gave a wrong answer."""
    counts = _report(engine, seed, trials)
    write_whole(path, f"{json.dumps(counts, indent=1)}\n".encode())
    print(*_table("At random", counts["random"]), *_table("Aimed", counts["aimed"]), sep="\n")
    if wrong := counts["wrong_answers"]:
        raise BuildError(f"{len(wrong)} flips gave a wrong answer; {path} lists them.")
