"""The host's side of the bus: a clock, an AXI4-Lite master and a watch on the outputs."""

import logging
import os
from collections import Counter
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp

from flow.engines.ecc.vectors import bench_vectors, section_bytes
from pynq_ecc._spec.layout import (
    BUFFER_OFFSET,
    FIELDS,
    IDENTITY,
    REQUEST,
    RESPONSE,
    Control,
    Register,
)

VECTORS = {vector.name: vector for vector in bench_vectors(Path(os.environ["PROGRAM_JSON"]))}

OUTPUTS = ("AWREADY", "WREADY", "BVALID", "BRESP", "ARREADY", "RVALID", "RDATA", "RRESP")
INPUTS = ("AWVALID", "WVALID", "BREADY", "ARVALID", "RREADY")


def address_of(field):
    return BUFFER_OFFSET + 4 * field.offset


class Host:
    def __init__(self, dut):
        self.dut = dut
        self.seen = Counter()  # clocks in which each situation arose, so a test can show it did
        dut.ap_rst_n.value = 0
        Clock(dut.ap_clk, 10, unit="ns").start()
        logging.getLogger(f"cocotb.{dut._name}.s_axi_control").setLevel(logging.WARNING)
        bus = AxiLiteBus.from_prefix(dut, "s_axi_control")
        self.master = AxiLiteMaster(bus, dut.ap_clk, dut.ap_rst_n, reset_active_level=False)
        writes, reads = self.master.write_if, self.master.read_if
        self.channels = {
            "AW": writes.aw_channel,
            "W": writes.w_channel,
            "B": writes.b_channel,
            "AR": reads.ar_channel,
            "R": reads.r_channel,
        }

    @classmethod
    async def after_reset(cls, dut):
        host = cls(dut)
        cocotb.start_soon(host._watch())
        await host.reset()
        return host

    async def clocks(self, count):
        await ClockCycles(self.dut.ap_clk, count)

    async def reset(self, clocks=2):
        self.dut.ap_rst_n.value = 0
        await self.clocks(clocks)
        self.dut.ap_rst_n.value = 1
        await self.clocks(2)

    async def _watch(self):
        """Fail on an unknown output, or on a response that changes before it is taken."""
        pins = {name: getattr(self.dut, f"s_axi_control_{name}") for name in OUTPUTS + INPUTS}
        pins |= {"interrupt": self.dut.interrupt, "running": self.dut.ap_rst_n}
        held = {}
        while True:
            await FallingEdge(self.dut.ap_clk)
            values = {name: pin.value for name, pin in pins.items()}
            unknown = [name for name, value in values.items() if not value.is_resolvable]
            assert not unknown, f"unknown value on {unknown}"
            now = {name: int(value) for name, value in values.items()}
            assert held.items() <= now.items(), "a response changed before it was taken"
            held = {}
            if now["running"] and now["RVALID"] and not now["RREADY"]:
                held |= {"RVALID": 1, "RDATA": now["RDATA"]}
                self.seen["read held"] += 1
            if now["running"] and now["BVALID"] and not now["BREADY"]:
                held |= {"BVALID": 1}
                self.seen["write held"] += 1
            self.seen["data first"] += now["WVALID"] & now["AWREADY"] & ~now["AWVALID"]
            self.seen["address first"] += now["WREADY"] & ~now["WVALID"]
            self.seen["read meets write"] += now["ARVALID"] & now["ARREADY"] & now["WVALID"]

    async def write_bytes(self, address, data):
        assert (await self.master.write(address, data)).resp == AxiResp.OKAY

    async def read_bytes(self, address, length):
        response = await self.master.read(address, length)
        assert response.resp == AxiResp.OKAY
        return response.data

    async def write(self, address, word):
        await self.write_bytes(address, word.to_bytes(4, "little"))

    async def read(self, address):
        return int.from_bytes(await self.read_bytes(address, 4), "little")

    async def start(self, vector):
        await self.write_bytes(address_of(REQUEST[0]), section_bytes(REQUEST, vector.request))
        await self.write(Register.CONTROL, Control.START)

    async def wait_for_rest(self):
        """Poll as the drivers do."""
        while await self.read(Register.CONTROL) & (Control.START | Control.IDLE) != Control.IDLE:
            pass

    async def check_answer(self, vector):
        for section, values in ((RESPONSE, vector.response), (REQUEST, {})):
            expected = section_bytes(section, values)
            assert await self.read_bytes(address_of(section[0]), len(expected)) == expected
        assert await self.read(address_of(FIELDS["identity"])) == IDENTITY

    async def call(self, vector):
        await self.start(vector)
        await self.wait_for_rest()
        await self.check_answer(vector)
