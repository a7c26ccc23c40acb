"""OpenSSL writes nothing to standard error, so a program may have anything under that number."""

import pytest

from tests.host_patches.openssl.programs import execute

START = "import os, ssl\nssl.create_default_context()\n"


def written(core, path, program, redirection=""):
    command = [
        "sh",
        "-c",
        f'exec "$@" {redirection}',
        "sh",
        "/usr/bin/python3",
        "-c",
        program,
        path,
    ]
    assert execute(command, core).returncode == 0
    return path.read_text()


@pytest.mark.parametrize("redirection", ["", "2>&-"])
def test_a_file_that_reuses_the_number_gets_no_line(core, tmp_path, redirection):
    reuse = "os.dup2(os.open(os.sys.argv[1], os.O_WRONLY | os.O_CREAT), 2)\nos.write(2, b'data')"
    assert written(core, tmp_path / "file", START + reuse, redirection) == "data"


def test_a_log_in_its_place_gets_the_lines(core, tmp_path):
    """As with nginx's `error_log`."""
    reopen = "os.dup2(os.open(os.sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)"
    assert written(core, tmp_path / "log", START + reopen).startswith("pynq-ecc: totals:")


def test_a_log_that_cannot_grow_ends_nothing(core, tmp_path):
    command = ["sh", "-c", 'ulimit -f 0; exec openssl genpkey -algorithm X25519 2>"$0"']
    done = execute([*command, tmp_path / "log"], core)
    assert (done.returncode, b"PRIVATE KEY" in done.stdout) == (0, True)
