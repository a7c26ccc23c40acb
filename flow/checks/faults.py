"""The fault campaign: `python -m flow.checks.faults CONFIG`. Fails on any wrong answer."""

import argparse
import hashlib
import json
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from random import Random
from typing import Any

from tqdm import tqdm

from flow.checks.bench import Bench
from flow.checks.flips import aimed_flips, random_flips
from flow.checks.injection import Flip, Outcome, Target
from flow.engines.ecc.cases import Case, make_case, random_case
from flow.engines.ecc.config import FULL, Config, Feature, named
from flow.engines.ecc.formulas.commands import supported
from flow.support.errors import BuildError, exit_on_error
from flow.support.paths import REPORTS
from pynq_ecc._spec import layout
from pynq_ecc._spec.curves import CURVE25519, P256, P384

# Verification has no hardened program. On P-256 a register has room for an unreduced result.
_COMMANDS = (
    (layout.ECDH, P384, False),
    (layout.ECDH, P384, True),
    (layout.SIGN, P384, False),
    (layout.SIGN, P384, True),
    (layout.VERIFY, P384, False),
    (layout.MULTIPLY, P384, False),
    (layout.MULTIPLY_BASE, P384, False),
    (layout.ECDH, P256, False),
    (layout.SIGN, P256, False),
    (layout.X25519, CURVE25519, False),
    (layout.X25519, CURVE25519, True),
)


@dataclass(frozen=True)
class Trial:
    """One run of the campaign. `group` is a kind of state, or an aim."""

    command: str
    aimed: bool
    group: str
    flip: Flip
    outcome: Outcome


def campaign_cases(config: Config, random: Random) -> list[Case]:
    """Return good requests, and an attacker's two: a forged signature, a point off the curve."""
    available = set(supported(config.features))
    cases = [random_case(*command, random) for command in _COMMANDS if command in available]
    off_curve = cases[0].refused(layout.Status.NOT_ON_CURVE, "off the curve", y=1)
    if Feature.SIGNATURES not in config.features:
        return [*cases, off_curve]
    return [*cases, off_curve, make_case(layout.VERIFY, P384, False, random.randrange, forged=True)]


def run_trials(bench: Bench, case: Case, sampled: int, aimed: int, random: Random) -> list[Trial]:
    """Flip `sampled` bits at random, and up to `aimed` for each aim."""
    target = Target(bench, case)
    plans = {False: random_flips(target, sampled, random)}
    if aimed:
        plans[True] = aimed_flips(target, aimed, random)
    return [
        Trial(case.name, is_aimed, group, flip, target.inject(flip))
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


def report(config: Config, seed: str, trials: Sequence[Trial]) -> dict[str, Any]:
    """Return what the report file holds."""
    return {
        "version": 1,
        "kind": "simulated",
        "config": config.name,
        "verilog_sha256": hashlib.sha256(config.kernel_verilog.read_bytes()).hexdigest(),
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


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the campaign, print its counts and save them."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=named)
    parser.add_argument("--seed", help="to repeat a campaign; a fresh one by default")
    parser.add_argument("--random", type=int, default=300, help="random flips for each command")
    parser.add_argument("--aimed", type=int, default=64, help="flips for each command and aim")
    options = parser.parse_args(arguments)
    config, seed = options.config, options.seed or secrets.token_hex(8)
    print(f"==> Flipping bits in the Verilog; to repeat: make faults SEED={seed}", flush=True)

    bench, random = Bench(config), Random(seed)
    trials = [
        trial
        for case in tqdm(campaign_cases(config, random), unit="command", disable=None)
        for trial in run_trials(bench, case, options.random, options.aimed, random)
    ]
    counts = report(config, seed, trials)
    path = REPORTS / ("faults.json" if config == FULL else f"faults-{config.name}.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(counts, indent=1) + "\n")
    print(*_table("At random", counts["random"]), *_table("Aimed", counts["aimed"]), sep="\n")
    if wrong := counts["wrong_answers"]:
        raise BuildError(f"{len(wrong)} flips gave a wrong answer; {path} lists them.")


if __name__ == "__main__":
    with exit_on_error():
        main()
