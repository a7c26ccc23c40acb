"""Run the product's programs as a user does."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HERE = Path(__file__).resolve().parent
FILES = HERE / "files"
PYNQ_ECC = ROOT / ".venv/bin/pynq-ecc"
PATIENCE_SECONDS = 600


def run(*command, status=0, cwd=ROOT, stdin="", **variables):
    """Return all that a command prints, having checked its exit status."""
    done = subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | variables,
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


@contextmanager
def emulator(engine="csim", config="full"):
    """Yield the window of a new emulator, which lasts as long as its command's input."""
    command = [PYNQ_ECC, "emulate", "--engine", engine, "--config", config, "--"]
    command += ["sh", "-c", "printenv PYNQ_ECC_DEVICE; exec cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        device = process.stdout.readline().decode().strip()
        assert device, "the emulator did not start"
        try:
            yield device
        finally:
            process.terminate()  # a forked child may still hold the input open


def link(source, folder):
    """Build one of this folder's C programs with the documented line."""
    program = folder / Path(source).stem
    paths = ["-Ibuild/mbedtls/native/include", "-Lbuild/mbedtls/native/lib"]
    run("gcc", HERE / source, "-o", program, *paths, "-lmbedtls", "-lmbedx509", "-lmbedcrypto")
    return program
