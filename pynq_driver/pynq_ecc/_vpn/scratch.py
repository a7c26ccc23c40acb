"""A temporary folder for keys, which is deleted even if this process is killed."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Its input ends when this process does, however that happens.
_JANITOR = 'trap "" HUP INT TERM; read -r _; rm -rf -- "$1"'


@contextmanager
def scratch_folder(name: str) -> Iterator[Path]:
    """Yield a private folder. Restarting a Jupyter kernel may kill it before it can clean up."""
    with tempfile.TemporaryDirectory(prefix=f"pynq-ecc-{name}-") as folder:
        command = ["sh", "-c", _JANITOR, "janitor", folder]
        janitor = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
        try:
            yield Path(folder)
        finally:
            janitor.communicate(b"\n")
