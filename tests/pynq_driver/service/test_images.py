"""The service on the oldest libraries that it claims: those of the PYNQ 3.0.1 image."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from flow.support.paths import ROOT

PINS = ("tornado==6.1", "prometheus-client==0.14.1", "tenacity==8.0.1", "urllib3==1.26.5")


@pytest.mark.slow
def test_they_install_without_a_compiler_and_pass(tmp_path):
    environment = {**os.environ, "CC": "false", "PYTHONPATH": str(tmp_path)}
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-binary=tornado",
        "--no-cache-dir",
    ]
    subprocess.run([*install, "--target", tmp_path, *PINS], env=environment, check=True)
    assert not list(tmp_path.rglob("*.so"))
    version = [sys.executable, "-c", "import tornado; print(tornado.version)"]
    assert subprocess.check_output(version, env=environment) == b"6.1\n"
    tests = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", Path(__file__).parent]
    subprocess.run(tests, env=environment, cwd=ROOT, check=True)
