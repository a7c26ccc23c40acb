import shutil

import pytest

from host_patches.broker import build
from pynq_ecc._device import emulator as emulator_module
from tests.conformance.conftest import cleanup, core, emulator, no_named_device, relay

__all__ = ["cleanup", "core", "emulator", "no_named_device", "relay"]


@pytest.fixture
def rebuild(tmp_path, monkeypatch):
    """Have later brokers be built with some flags, and with edits as (file, old text, new text)."""

    def rebuild(*edits, flags=()):
        sources = shutil.copytree(build.BROKER, tmp_path / "sources")
        for name, old, new in edits:
            text = (sources / name).read_text()
            assert old in text
            (sources / name).write_text(text.replace(old, new))
        monkeypatch.setattr(build, "BROKER", sources)
        compiler = ["gcc", "-O0", "-w", *flags]
        program = build.compile_broker(compiler, "native", tmp_path / "pynq-ecc-broker")
        monkeypatch.setattr(emulator_module, "find_broker", lambda: program)

    return rebuild
