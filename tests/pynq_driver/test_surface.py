"""The package as `help`, an import and a type checker see it."""

import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

import pynq_ecc
from pynq_ecc._connect import BACKENDS, Backend

ROOT = Path(__file__).resolve().parents[2]


def python_without_extras(source):
    absent = "import sys; sys.modules.update(pynq=None, gmpy2=None); import pynq_ecc; "
    return subprocess.run([sys.executable, "-c", absent + source], capture_output=True, text=True)


def test_help_needs_no_optional_package():
    shown = python_without_extras("help(pynq_ecc)").stdout
    assert "connect(backend" in shown and "class Connection" in shown
    assert pynq_ecc.__version__ in shown.partition("VERSION")[2]


@pytest.mark.parametrize(
    ("source", "page"),
    [("pynq_ecc.EccOverlay()", "python.md"), ("from pynq_ecc import reference", "notebooks.md")],
)
def test_a_missing_package_comes_with_the_manuals_remedy(source, page):
    message = python_without_extras(source).stderr.splitlines()[-1]
    assert re.match(r"ModuleNotFoundError: pynq_ecc\.\w+ needs the `\w+` package", message)
    assert message.rpartition(": ")[2] in (ROOT / "docs" / page).read_text()


def test_a_connection_has_the_exported_type(ecc):
    assert type(ecc) is pynq_ecc.Connection
    assert set(get_args(Backend)) == set(BACKENDS)


USER = """\
from cryptography.hazmat.primitives.asymmetric import ec
import pynq_ecc
from pynq_ecc import Connection, reference
from pynq_ecc import Conection  # wrong

ecc: Connection = pynq_ecc.connect("csim")
pynq_ecc.connect(backend="bord")  # wrong
pynq_ecc.EccOverlay(backend="bord")  # wrong
release: str = pynq_ecc.__version__
curve = ec.SECP256R1()
assert ecc.multiply(7, curve=curve) == reference.multiply(7, curve=curve)
ecc.mod_inv(7, curve), ecc.sign_many(7, [], curve), ecc.decompress(b"", curve)
pynq_ecc.program(lambda x: x).cycles(curve)
pynq_ecc.remote("").verify(None, b"", None, curve)
ecc.multiply(7, curve=256)  # wrong
"""


@pytest.mark.slow
def test_the_types_accept_what_works_and_reject_what_does_not(tmp_path):
    (tmp_path / "user.py").write_text(USER)
    command = [sys.executable, "-m", "mypy", tmp_path / "user.py"]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    wrong = {str(at) for at, line in enumerate(USER.splitlines(), 1) if line.endswith("# wrong")}
    assert set(re.findall(r"user.py:(\d+): error", report)) == wrong, report
