"""`make overlay` and `make hls`. The options are make's variables, in the environment."""

import os
import sys
from functools import partial
from pathlib import Path

from flow.engines.cipher.config import write_headers
from flow.engines.ecc import vectors
from flow.engines.ecc.config import named
from flow.engines.ecc.stand_alone import KERNELS
from flow.route import master_of, routed_job
from flow.routing.overlay import build_openly
from flow.support.engine import Engine
from flow.support.errors import exit_on_error
from flow.support.paths import BUILD
from flow.support.steps import say
from flow.vendor import vitis
from flow.vendor.request import Request, read_request
from flow.vendor.routes import take_route
from flow.vendor.workspace import fresh_workspace


def _bench(core: Engine) -> vitis.Bench:
    calls = vectors.bench_vectors(core.directory / "program.json")
    return vitis.Bench({vectors.HEADER: vectors.render(calls)}, calls)


def build_overlay(request: Request, build: Path) -> None:
    """Leave a checked .bit and .hwh in `build`/overlay/<board>, or neither."""
    config = named(request.config)
    core, master = config.engine, master_of(config.name)
    if master:
        write_headers()
    if request.route == "nextpnr":
        build_openly(request, core, partial(routed_job, core), build, master)
    else:
        take_route(request, core, _bench(core), build, master)


def build_hls(request: Request, build: Path) -> None:
    """Take the core through Vitis HLS, or synthesise one kernel for its report."""
    core = named(request.config).engine
    work = fresh_workspace(build / "vendor" / f"hls-{request.kernel or 'core'}")
    if request.kernel:
        vitis.synthesise_function(request, core, f"{request.kernel}_top", "kernel_tops.cpp", work)
    else:
        say(f"The IP is in {vitis.build_ip(request, core, _bench(core), work)}")


if __name__ == "__main__":
    with exit_on_error():
        target = sys.argv[1]
        build = {"overlay": build_overlay, "hls": build_hls}[target]
        build(read_request(target, os.environ, KERNELS), BUILD)
