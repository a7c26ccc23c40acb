"""Running another program."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from flow.support.errors import BuildError
from flow.support.paths import BUILD

Command = Sequence[str | Path]

_LOG_LINES_SHOWN = 60
# Our own make must not reach into OpenVPN's, and the flags of one target do not suit the others.
_NOT_INHERITED = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "CFLAGS", "CPPFLAGS", "LDFLAGS", "LIBS")


def run(command: Command, cwd: Path | None = None) -> str:
    """Run a command and return its output, whose end is shown only if it fails."""
    words = [str(word) for word in command]
    environment = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    environment.setdefault("ZIG_GLOBAL_CACHE_DIR", str(BUILD / "zig-cache"))
    try:
        done = subprocess.run(
            words,
            cwd=cwd,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    except FileNotFoundError:
        raise BuildError(f"{words[0]} is not installed") from None
    if done.returncode != 0:
        ending = "\n".join(done.stdout.splitlines()[-_LOG_LINES_SHOWN:])
        raise BuildError(f"this command failed: {shlex.join(words)}\n{ending}")
    return done.stdout
