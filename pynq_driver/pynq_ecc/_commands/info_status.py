"""The state of the core and its servers as data, which is what monitors are given."""

import time
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from .._device.counters import ProgramCounters, all_counters
from .._errors import DeviceError
from .._spec import rsa
from .._spec.curves import CURVES
from .._spec.layout import IDENTIFY, OPERATIONS
from .._version import VERSION as RELEASE

if TYPE_CHECKING:
    from .._device.messages import Description

# Keys are only ever added. Any other change needs a new version.
FORMAT = "pynq-ecc-info"
VERSION = 1
# An outage that is over by the next look must still be seen.
RECENT_SECONDS = 600

BYPASSED = (
    "bypasses the provider: its TLS sessions have brought the core no work. Look in its config "
    "for a property query or a list of providers"
)

Status = dict[str, Any]


def operations_of(description: "Description") -> dict[str, list[str]]:
    """Return the names of the core's operations, for each curve and for RSA."""
    on_curves = {
        curve.name: [
            operation.name
            for operation in OPERATIONS
            if operation is not IDENTIFY and description.has(operation, curve)
        ]
        for curve in CURVES
    }
    offered = {command.operation for command in rsa.COMMANDS if description.offers(command)}
    return on_curves | {"RSA": sorted(offered)}


def _core_status(backend: str | None) -> Status:
    from .._connect import open_core, open_window

    status: Status = {"up": False, "error": None, "backend": None, "device": None, "operations": {}}
    try:
        with open_window(backend) as window:
            status |= {"backend": window.backend, "device": None if window.owned else window.device}
            description = open_core(window, hardened=False).description
    except (DeviceError, OSError) as error:
        return status | {"error": str(error)}
    return status | {"up": True, "operations": operations_of(description)}


def _trouble(server: ProgramCounters) -> str | None:
    if server.policy == "off":
        return None
    if not server.in_use:
        return "is not using the core"
    if server.policy == "require" and server.bypassed:
        return BYPASSED
    if server.engine_failed:
        return "has lost the packet engine"
    if server.differences:
        return "has had a result from the hardware that differs from software's"
    if server.last_error and abs(time.time() - server.last_error_time) < RECENT_SECONDS:
        return f"has had a fault in the last {RECENT_SECONDS // 60} minutes"
    return None


def gather(backend: str | None) -> Status:
    """Return all that a monitor may want. A core that fails is part of the answer, not an error."""
    core, servers = _core_status(backend), []
    problems = [] if core["up"] else [f"the core is down: {core['error']}"]
    for server in all_counters():
        trouble = _trouble(server)
        servers.append({"healthy": trouble is None, **asdict(server)})
        if trouble:
            cause = f": {server.last_error}" if server.last_error else ""
            problems.append(f"{server.program}, pid {server.pid}, {trouble}{cause}")
    heading = {"format": FORMAT, "version": VERSION, "release": RELEASE}
    return heading | {
        "healthy": not problems,
        "problems": problems,
        "core": core,
        "servers": servers,
    }
