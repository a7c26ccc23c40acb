"""The state of the core and its servers as data, which is what monitors are given."""

import time
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from .._device.counters import ProgramCounters, all_counters, socket_identity
from .._errors import DeviceError
from .._spec import rsa
from .._spec.curves import CURVES
from .._spec.layout import IDENTIFY, OPERATIONS
from .._version import VERSION as RELEASE

if TYPE_CHECKING:
    from .._device.link import Link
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

_UNKNOWN_ENGINE = {"in_design": False, "up": False, "error": "the core is down"}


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


def _engine_status(link: "Link") -> Status:
    from .._cipher.engine import NoEngine, try_engine

    try:
        try_engine(link)
    except NoEngine as error:
        return {"in_design": False, "up": False, "error": str(error)}
    except DeviceError as error:
        return {"in_design": True, "up": False, "error": str(error)}
    return {"in_design": True, "up": True, "error": None}


def hardware_status(backend: str | None) -> Status:
    """Test both engines. What fails is part of the answer, not an error."""
    from .._connect import open_core, open_link
    from .._device.brokered import Brokered

    core: Status = {"up": False, "error": None, "backend": None, "device": None, "operations": {}}
    status = {"broker": False, "core": core, "packet_engine": _UNKNOWN_ENGINE}
    try:
        with open_link(backend) as link:
            status["broker"] = isinstance(link, Brokered)
            core |= {"backend": link.backend, "device": None if link.is_private else link.device}
            description = open_core(link, hardened=False).description
            core |= {"up": True, "operations": operations_of(description)}
            status["packet_engine"] = _engine_status(link)
    except (DeviceError, OSError) as error:
        core["error"] = str(error)
    return status


def servers_beside(hardware: Status, backend: str | None) -> list[ProgramCounters]:
    """Return every server. Those of the broker that was asked have its word for their flags.

    Their own record says only how their latest attempt went, perhaps long ago and in a worker that
    has ended since.
    """
    from .._connect import broker_path

    if hardware["core"]["backend"] and not hardware["core"]["device"]:  # a private emulator
        return all_counters()
    asked, engine = socket_identity(broker_path(backend)), hardware["packet_engine"]
    is_served = hardware["broker"] and hardware["core"]["up"]

    def corrected(server: ProgramCounters) -> ProgramCounters:
        return replace(
            server,
            in_use=is_served,
            engine_in_use=is_served and engine["up"] and server.engine_in_use,
            engine_failed=engine["in_design"] and not (is_served and engine["up"]),
        )

    return [corrected(each) if each.broker == asked else each for each in all_counters()]


def name_of(server: Status) -> str:
    """Return what tells a server from others of its kind."""
    details = ", ".join(filter(None, (server["unit"], server["config"])))
    return f"{server['program']}{f' ({details})' if details else ''}, pid {server['pid']}"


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
    """Return all that a monitor may want."""
    hardware, servers = hardware_status(backend), []
    core, engine = hardware["core"], hardware["packet_engine"]
    problems = [] if core["up"] else [f"the core is down: {core['error']}"]
    if engine["in_design"] and not engine["up"]:
        problems.append(f"the packet engine is down: {engine['error']}")
    for server in servers_beside(hardware, backend):
        trouble = _trouble(server)
        servers.append({"healthy": trouble is None, **asdict(server)})
        del servers[-1]["broker"]
        if trouble:
            cause = f": {server.last_error}" if server.last_error else ""
            problems.append(f"{name_of(servers[-1])}, {trouble}{cause}")
    heading = {"format": FORMAT, "version": VERSION, "release": RELEASE}
    return heading | {"healthy": not problems, "problems": problems, **hardware, "servers": servers}
