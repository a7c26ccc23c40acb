"""Builds with a planted defect, in folders of their own."""

import re
import shutil
from dataclasses import replace

from flow.engines.ecc.config import SOURCES
from flow.lowering.frontend import write_verilog
from pynq_ecc._spec.isa import INSTRUCTION, encode


def patched_kernels(directory, file, pattern, replacement):
    """Copy hls/ and change one place in it."""
    source = shutil.copytree(SOURCES, directory / "hls")
    text, count = re.subn(pattern, replacement, (source / file).read_text())
    assert count == 1, f"the planted defect {pattern!r} matches {count} places in hls/{file}"
    (source / file).write_text(text)
    return source


def with_kernels(config, name, source):
    """Lower patched kernels, with the build's own program."""
    copy = replace(config, name=f"planted/{name}")
    shutil.copytree(config.include, copy.include, dirs_exist_ok=True)
    write_verilog(replace(copy.engine, sources=source))
    return copy


def with_rom_edit(config, name, edit):
    """The build's own Verilog, with each instruction's fields edited. It needs no new model."""

    def edited(match):
        fields = INSTRUCTION.unpack(int(match[2], 16))
        new = edit(fields)
        return match[0] if new is fields else f"{match[1]}{encode(new | {'parity': 0}):x};"

    original = config.kernel_verilog.read_text()
    text = re.sub(r"(initial m_kMicrocode\[\d+\] = \d+'h)(\w+);", edited, original)
    assert text != original, f"the planted defect {name!r} changes no instruction"
    copy = replace(config, name=f"planted/{name}")
    copy.kernel_verilog.parent.mkdir(parents=True, exist_ok=True)
    copy.kernel_verilog.write_text(text)
    return copy
