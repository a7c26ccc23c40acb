"""`EccOverlay`, with its released arguments and attributes."""

import shutil

import pynq
import pytest

import pynq_ecc
from tests.release.mathematics import P384
from tests.release.programs import FILES, PYNQ_ECC, run

CALLS = (
    "mod_mul mod_add mod_sub mod_halve mod_inv multiply multiply_many muladd generate_key "
    "ecdh sign verify x25519"
)


@pytest.fixture
def bitstream(tmp_path):
    shutil.copy(FILES / "design.hwh", tmp_path)
    (tmp_path / "design.bit").touch()
    return tmp_path / "design.bit"


def test_the_default_runs_on_the_emulator_until_freed():
    overlay = pynq_ecc.EccOverlay()
    ecc = overlay.ecc
    assert isinstance(overlay, pynq.Overlay) and overlay.clock_mhz is None
    assert (ecc.backend, ecc.last_cycles) == ("csim", None)
    assert all(callable(getattr(ecc, name)) for name in CALLS.split())
    assert ecc.multiply(k=2) == P384.times_g(2)
    overlay.download(dtbo=None)
    assert overlay.ecc.mod_mul(a=6, b=7) == 42
    overlay.free()
    with pytest.raises(pynq_ecc.DeviceError):
        ecc.multiply(k=2)


def test_every_argument(bitstream, ecc):
    overlay = pynq_ecc.EccOverlay(
        bitfile_name=bitstream, backend="rtl", hardened=True, download=True, ignore_version=True
    )
    assert (overlay.bitfile_name, overlay.ecc.backend) == (str(bitstream), "rtl")
    point = P384.times_g(3)
    assert overlay.ecc.multiply(k=2, point=point) == ecc.multiply(k=2, point=point)
    assert overlay.ecc.last_cycles > ecc.last_cycles
    overlay.free()


def test_attaching_to_what_is_loaded(device, monkeypatch):
    monkeypatch.setenv("PYNQ_ECC_DEVICE", device)
    overlay = pynq_ecc.EccOverlay(bitfile_name=None, backend=None, download=False)
    assert overlay.ecc.mod_mul(a=6, b=7) == 42
    overlay.free()


def test_a_bitstream_needs_its_handoff_file(bitstream):
    bitstream.with_suffix(".hwh").unlink()
    with pytest.raises(pynq_ecc.InvalidInput, match=r"design\.hwh"):
        pynq_ecc.EccOverlay(str(bitstream))


def test_the_load_command(bitstream, device):
    assert "passed" in run(PYNQ_ECC, "load", PYNQ_ECC_DEVICE=device)
    assert "passed" in run(PYNQ_ECC, "load", bitstream, PYNQ_ECC_DEVICE=device)
    assert "absent.bit" in run(PYNQ_ECC, "load", "absent.bit", status=1, PYNQ_ECC_DEVICE=device)
