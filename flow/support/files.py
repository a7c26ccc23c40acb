"""Reading the tools' reports, and saving our own. The tools may not use the package's `_files`."""

import errno
import os
from pathlib import Path

MOST_REPORT_MIB = 64


def read_report(path: Path) -> bytes:
    """Return a report's bytes. One past the limit fails like any that cannot be read."""
    with path.open("rb") as file:
        data = file.read((MOST_REPORT_MIB << 20) + 1)
    if len(data) > MOST_REPORT_MIB << 20:
        raise OSError(errno.EFBIG, f"it is larger than the limit of {MOST_REPORT_MIB} MiB")
    return data


def write_whole(path: Path, data: bytes) -> None:
    """Write a file in one step, so that a failure leaves the earlier one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
