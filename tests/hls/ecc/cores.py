"""A core behind its raw window, with none of the driver's checks in the way."""

import json
import random
from contextlib import contextmanager

from pynq_ecc._device.emulator import CoreEmulator
from pynq_ecc._device.waiting import wait_until
from pynq_ecc._device.window import Window
from pynq_ecc._spec import layout


class Core:
    """Every call checks that the command took the one cycle count that it always takes."""

    def __init__(self, window, config):
        self.window = window
        program = json.loads((config.directory / "program.json").read_text())
        self.cycles = {entry["command"]: entry["cycles"] for entry in program["commands"]}
        self.rsa_cycles = {entry["command"]: entry["cycles"] for entry in program["rsa_commands"]}
        self.program_cycles = {e["command"]: e["cycles"] for e in program["program_commands"]}
        self._unknown_cycles = program["unknown_command_cycles"]
        self._random = random.Random(0)

    def raw(self, command, fields):
        response = self.window.call(command, fields)
        assert response.corruption is None
        assert response.cycles == self.cycles.get(command, self._unknown_cycles)
        if response.status != layout.Status.OK:
            assert (response.x, response.y) == (0, 0)
        return response

    def rsa(self, case):
        """Return the status and the result, straight from the buffer."""
        bus, buffer = self.window.bus, self.window.bus.words[layout.BUFFER_OFFSET // 4 :]
        for address, word in case.words().items():
            buffer[address] = word
        bus.write_control(layout.Control.START)
        assert wait_until(lambda: not bus.read_control() & layout.Control.START, 600)
        assert buffer[layout.FIELDS["cycles"].offset] == self.rsa_cycles[case.command.word]
        return case.answer_in(buffer)

    def call(self, operation, curve, hardened=False, **inputs):
        fresh = {"randomiser": curve.bits, "blinding": layout.NUMBER_BITS}
        inputs = {name: self._random.getrandbits(bits) for name, bits in fresh.items()} | inputs
        fields = {name: int(inputs[name]) for name in operation.fields(hardened)}
        return self.raw(operation.command(curve, hardened), fields)

    def result(self, operation, curve, hardened=False, **inputs):
        response = self.call(operation, curve, hardened, **inputs)
        assert layout.Status(response.status) is layout.Status.OK
        return response.x, response.y


@contextmanager
def open_core(config, simulation="csim", program=None):
    with CoreEmulator(simulation, config.name, program) as core, Window(core.device) as window:
        window.timeout = 120
        yield Core(window, config)
