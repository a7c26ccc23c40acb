"""`make route`: `python -m flow.route CONFIG`, with make's STAGE in the environment."""

import os
import sys
from pathlib import Path

from flow.build import engine_named, size
from flow.engines.cipher.config import BESIDE_THE_CORE
from flow.engines.ecc.config import FULL, Config
from flow.routing.nextpnr import Job
from flow.routing.report import PLACED, ROUTED
from flow.routing.stages import advance, open_job
from flow.support.engine import Engine, Master
from flow.support.errors import BuildError, exit_on_error
from flow.support.paths import REPORTS
from flow.support.steps import exclusive, say


def master_of(name: str) -> Master | None:
    """Return the packet engine if a build's overlay has it beside the core."""
    return BESIDE_THE_CORE if name == FULL.name else None


def report_path(build: Config | Engine) -> Path:
    return REPORTS / ("route.json" if build.name == FULL.name else f"route-{build.name}.json")


def routed_job(engine: Engine, stage: str = ROUTED) -> Job:
    """Take a build to a stage, from wherever it has got to before."""
    if stage not in (PLACED, ROUTED):
        raise BuildError(f"STAGE={stage} is unknown.", f"set STAGE to {PLACED} or {ROUTED}.")
    master = master_of(engine.name)
    beside = [master.engine] if master else []
    with exclusive(engine.directory / "route"):
        for each in (engine, *beside):
            say(
                f"Mapping {each.name} with Yosys: a few minutes, unless its Verilog is as last time"
            )
            size(each)
        job = open_job(engine, *beside)
        advance(engine, job, stage, report_path(engine), *beside)
    say(f"The report is {report_path(engine)}")
    return job


if __name__ == "__main__":
    with exit_on_error():
        routed_job(engine_named(sys.argv[1]), os.environ.get("STAGE", "").strip().lower() or ROUTED)
