"""`make overlay` and `make hls`. The options are make's variables, in the environment."""

import os
import sys
from pathlib import Path

from flow.support.errors import exit_on_error
from flow.support.paths import BUILD
from flow.vendor import vitis, vivado
from flow.vendor.request import Request, read_request
from flow.vendor.workspace import fresh_workspace


def build_overlay(request: Request, build: Path) -> None:
    """Leave a checked .bit and .hwh in `build`/overlay/<board>, or neither."""
    output = build / "overlay" / request.board.name
    # An earlier build's files would pass for this one's.
    vivado.withdraw(output)
    work = fresh_workspace(build / "vendor" / f"{request.board.name}-{request.route}")
    if request.route == "vitis":
        core = vitis.build_ip(request, build / request.config, work)
    else:
        core = vivado.copy_verilog(build / request.config, work)
    vivado.build_bitstream(request, core, work, output)


def build_hls(request: Request, build: Path) -> None:
    """Take the core through Vitis HLS, or synthesise one kernel for its report."""
    work = fresh_workspace(build / "vendor" / f"hls-{request.kernel or 'core'}")
    if request.kernel:
        vitis.synthesise_kernel(request, build / request.config, work)
    else:
        print(f"==> The IP is in {vitis.build_ip(request, build / request.config, work)}")


if __name__ == "__main__":
    with exit_on_error():
        target = sys.argv[1]
        {"overlay": build_overlay, "hls": build_hls}[target](
            read_request(target, os.environ), BUILD
        )
