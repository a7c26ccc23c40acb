"""The command line, when its output fails or another program's record is odd."""

import os
import struct
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from pynq_ecc._device import counters
from pynq_ecc._device.emulator import anonymous_file
from pynq_ecc._spec.counters import NAME, RECORD, VERSION
from tests.pynq_driver.processes import PATIENCE, PYNQ_ECC, python, running

COMMANDS = [["info"], ["selftest"], ["bench", "--operation", "mod_add"], ["--help"]]


def run(arguments, output=subprocess.PIPE, **variables):
    return subprocess.run(
        [*PYNQ_ECC, *arguments],
        stdout=output,
        stderr=subprocess.PIPE,
        env={**os.environ, "PYTHONUNBUFFERED": "", **variables},
        encoding="latin-1",
        timeout=PATIENCE,
    )


@pytest.mark.parametrize("arguments", COMMANDS, ids=lambda arguments: arguments[0])
def test_a_reader_that_has_left_and_a_full_disk(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with (
        os.fdopen(writer, "wb") as pipe,
        os.fdopen(os.open("/dev/full", os.O_WRONLY), "wb") as full,
    ):
        left, failed = run(arguments, pipe), run(arguments, full)
    assert (left.returncode, left.stderr) == (141, "")
    assert failed.returncode == 1
    (line,) = failed.stderr.splitlines()
    assert "No space left" in line


def test_an_error_is_reported_with_the_output_closed():
    command = ["sh", "-c", 'exec "$@" >&-', "sh", *PYNQ_ECC, "bench", "--batch", "0"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and "batch size" in line


def record(**changes):
    values = {name: b"" if code.endswith("s") else 0 for name, code in RECORD.items()}
    values |= {"version": VERSION, "calls": 31, **changes}
    return struct.pack("<" + "".join(RECORD.values()), *values.values())


@contextmanager
def holding(*records):
    """A process named in Japanese that holds these records."""
    source = """
        import pathlib, sys
        pathlib.Path("/proc/self/comm").write_bytes("\\u9375".encode())
        print("named")
        sys.stdin.read()
    """
    with ExitStack() as stack:
        files = [stack.enter_context(os.fdopen(anonymous_file(NAME), "wb", 0)) for _ in records]
        for file, data in zip(files, records, strict=True):
            file.write(data)
        with running(python(source), pass_fds=[file.fileno() for file in files]) as holder:
            stack.close()
            assert holder.stdout.readline() == "named\n"
            yield holder.pid


def test_info_lists_every_server_whatever_one_holds():
    times = (2**63, 2**64 - 1, 2**62, 10**12)
    odd = [record(last_error=b"\xff\xe9\x8d\xb5", last_error_time=time) for time in times]
    with holding(*odd) as first, holding(record()) as second:
        done = run(["info"], PYTHONIOENCODING="latin-1")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count(f"\\u9375, pid {first}\n") == len(times)
    assert f"pid {second}\n" in done.stdout and "at an unknown time" in done.stdout


def test_a_longer_record_is_read_and_a_cut_one_is_not():
    with holding(record() + b"\xff" * 4096) as longer, holding(record()[:-1]) as cut:
        assert counters.read_counters(longer).calls == 31
        assert counters.read_counters(cut) is None


def test_one_process_cannot_flood_the_list():
    with holding(*[record()] * 100) as pid:
        assert sum(each.pid == pid for each in counters.all_counters()) == counters.MOST_RECORDS
