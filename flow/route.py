"""`make route`: `python -m flow.route CONFIG`, with make's STAGE in the environment."""

import os
import sys
from pathlib import Path

from flow.build import size
from flow.engines.ecc.config import FULL, Config, named
from flow.routing.nextpnr import Job
from flow.routing.report import PLACED, ROUTED
from flow.routing.stages import advance, open_job
from flow.support.errors import BuildError, exit_on_error
from flow.support.paths import REPORTS
from flow.support.steps import exclusive, say


def report_path(config: Config) -> Path:
    return REPORTS / ("route.json" if config == FULL else f"route-{config.name}.json")


def routed_job(config: Config, stage: str = ROUTED) -> Job:
    """Take a build to a stage, from wherever it has got to before."""
    if stage not in (PLACED, ROUTED):
        raise BuildError(f"STAGE={stage} is unknown.", f"set STAGE to {PLACED} or {ROUTED}.")
    with exclusive(config.directory / "route"):
        say(f"Mapping {config.name} with Yosys: a few minutes, unless its Verilog is as last time")
        size(config)
        job = open_job(config.engine)
        advance(config.engine, job, stage, report_path(config))
    say(f"The report is {report_path(config)}")
    return job


if __name__ == "__main__":
    with exit_on_error():
        routed_job(named(sys.argv[1]), os.environ.get("STAGE", "").strip().lower() or ROUTED)
