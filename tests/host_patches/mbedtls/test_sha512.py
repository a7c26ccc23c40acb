"""The Cortex-A9 build's own SHA-512, against hashlib."""

import hashlib
import random
import subprocess

from flow.support.running import run
from tests.host_patches.mbedtls import programs


def test_every_length_up_to_several_blocks(tmp_path):
    program, text = programs.build_for_arm("sha512", tmp_path), random.Random(0).randbytes(700)
    assert "pynq_ecc_sha512_block" in run(["arm-linux-gnueabihf-nm", program])
    printed = subprocess.check_output([*programs.QEMU, program], input=text).decode().split()
    assert printed == [hashlib.sha512(text[1:end]).hexdigest() for end in range(1, len(text) + 1)]
