"""The fault campaign: `python -m flow.faults CONFIG`. Fails on any wrong answer."""

import argparse
import secrets
from collections.abc import Sequence
from functools import partial
from random import Random

from tqdm import tqdm

from flow.checks.bench import Bench
from flow.checks.campaign import conclude, run_trials
from flow.engines.cipher import campaign as cipher_campaign
from flow.engines.cipher.config import CIPHER
from flow.engines.ecc.cases import Case
from flow.engines.ecc.config import FULL, named
from flow.engines.ecc.flips import aimed_flips, kinds
from flow.engines.ecc.jobs import campaign_cases, job_of, rsa_campaign
from flow.engines.ecc.program_jobs import program_campaign
from flow.engines.ecc.rsa_cases import RsaCase
from flow.support.errors import exit_on_error
from flow.support.paths import REPORTS


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the campaign, print its counts and save them."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("--seed", help="to repeat a campaign; a fresh one by default")
    parser.add_argument("--random", type=int, default=300, help="random flips for each command")
    parser.add_argument("--aimed", type=int, default=64, help="flips for each command and aim")
    options = parser.parse_args(arguments)
    seed = options.seed or secrets.token_hex(8)
    print(f"==> Flipping bits in the Verilog; to repeat: make faults SEED={seed}", flush=True)
    if options.config == CIPHER.name:
        # Its jobs are a fiftieth as long as the core's, and it has one aim for the core's five.
        report = cipher_campaign.run_campaign(CIPHER, seed, 4 * options.random, 16 * options.aimed)
        cipher_campaign.conclude(report, REPORTS / "faults-cipher.json")
        return

    config = named(options.config)
    bench, random = Bench(config.engine), Random(seed)
    trials = []
    weighted: list[tuple[Case | RsaCase, float]] = [
        *((case, 1.0) for case in campaign_cases(config, random)),
        *rsa_campaign(config, random),
    ]
    for case, weight in tqdm(weighted, unit="command", disable=None):
        # Aiming watches every clock of a run, which is too slow for the longest.
        aimed = options.aimed if weight >= 1 else 0
        if count := int(options.random * weight):
            aim = partial(aimed_flips, case=case, count=aimed, random=random)
            trials += run_trials(bench, job_of(case), kinds(config), count, random, aim)
    for job, own_kinds in program_campaign(config, random):
        trials += run_trials(bench, job, own_kinds, options.random, random)
    name = "faults.json" if config == FULL else f"faults-{config.name}.json"
    conclude(config.engine, seed, trials, REPORTS / name)


if __name__ == "__main__":
    with exit_on_error():
        main()
