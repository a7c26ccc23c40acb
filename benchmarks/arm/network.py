"""A network of our own, in which OpenVPN may open a tunnel without touching the machine's."""

import functools
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from .instructions import CountError

# In a user namespace, so that no root is needed. `cat` keeps both alive until our pipe closes.
_HOLDER = (
    *("unshare", "--user", "--map-root-user", "--net", "sh", "-ec"),
    "PATH=$PATH:/usr/sbin:/sbin; ip link set lo up; ip tuntap add probe mode tun; echo; exec cat",
)


@contextmanager
def private_network() -> Iterator[list[str]]:
    """Yield what to put before a command so that it runs there. It has only a loopback."""
    pipe = subprocess.PIPE
    with subprocess.Popen(_HOLDER, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as holder:
        assert holder.stdout and holder.stderr
        if not holder.stdout.readline():
            raise CountError(
                "opening a tunnel needs user namespaces and /dev/net/tun: "
                + holder.stderr.read().strip()
            )
        yield ["nsenter", f"--target={holder.pid}", "--user", "--net", "--preserve-credentials"]


@functools.cache
def can_open_tunnels() -> bool:
    """Tell whether this machine allows it. Many containers do not."""
    try:
        with private_network():
            return True
    except CountError:
        return False
