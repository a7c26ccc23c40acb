"""cocotb tests of the shell around the real kernel. test_bus.py runs them, in this order."""

import random

import cocotb
from cocotb.triggers import RisingEdge
from cocotb.utils import get_sim_time
from host import VECTORS, Host

from pynq_ecc._spec.layout import BUFFER_OFFSET, BUFFER_WORDS, Control, Register

scenario = cocotb.test(timeout_time=200, timeout_unit="us")

BUFFER_BYTES = 4 * BUFFER_WORDS
SPARE = BUFFER_OFFSET + BUFFER_BYTES - 64  # the core uses nothing from here on
AUTO_RESTART = 1 << 7
INTERRUPT_COPY = 1 << 9
ON_DONE, ON_READY = 1, 2

IDENTIFY = VECTORS["identify on P-384"]
PRODUCT = VECTORS["mod_mul on P-384"]
SUM = VECTORS["mod_add on P-384"]


def pauses(seed, share):
    draw = random.Random(seed).random
    while True:
        yield draw() < share


async def round_trip(host, seed, address=BUFFER_OFFSET, length=64):
    data = random.Random(seed).randbytes(length)
    await host.write_bytes(address, data)
    assert await host.read_bytes(address, length) == data


@scenario
async def powers_up_idle_and_empty(dut):
    host = await Host.after_reset(dut)
    assert [await host.read(register) for register in Register] == [Control.IDLE, 0, 0, 0]
    assert await host.read_bytes(BUFFER_OFFSET, BUFFER_BYTES) == bytes(BUFFER_BYTES)


@scenario
async def first_command_after_power_up(dut):
    host = await Host.after_reset(dut)
    await host.call(PRODUCT)


@scenario
async def nothing_else_is_mapped(dut):
    host = await Host.after_reset(dut)
    data = random.Random(1).randbytes(BUFFER_BYTES)
    await host.write_bytes(BUFFER_OFFSET, data)
    # Each would alias the buffer or the control word if an address bit were ignored.
    for address in (0x10, 0x400, 0x800, 0xFFC):
        await host.write(address, 0xFFFF_FFFF)
        assert await host.read(address) == 0
    assert await host.read(Register.CONTROL) == Control.IDLE
    assert await host.read_bytes(BUFFER_OFFSET, BUFFER_BYTES) == data


@scenario
async def back_pressure(dut):
    host = await Host.after_reset(dut)
    for name, channel in host.channels.items():
        channel.set_pause_generator(pauses(name, 0.5))
    await host.call(SUM)
    assert host.seen["read held"] and host.seen["write held"]


@scenario
async def address_before_data(dut):
    host = await Host.after_reset(dut)
    host.channels["W"].set_pause_generator(pauses(2, 0.85))
    await round_trip(host, 2)
    assert host.seen["address first"]


@scenario
async def data_before_address(dut):
    host = await Host.after_reset(dut)
    host.channels["AW"].set_pause_generator(pauses(3, 0.85))
    await round_trip(host, 3)
    assert host.seen["data first"]


@scenario
async def reads_and_writes_at_once(dut):
    host = await Host.after_reset(dut)
    for name, channel in host.channels.items():
        channel.set_pause_generator(pauses(name, 0.3))
    other = cocotb.start_soon(round_trip(host, 4, BUFFER_OFFSET + 256, 128))
    await round_trip(host, 5, length=32)
    await round_trip(host, 6, length=256)
    await other
    assert host.seen["read meets write"]


@scenario
async def byte_strobes(dut):
    host = await Host.after_reset(dut)
    for first in range(4):
        for end in range(first + 1, 5):
            expected = bytearray(b"abcd")
            await host.write_bytes(SPARE, bytes(expected))
            expected[first:end] = b"WXYZ"[first:end]
            await host.write_bytes(SPARE + first, b"WXYZ"[first:end])
            assert await host.read_bytes(SPARE, 4) == expected

    # The master puts zeros in a lane that it does not strobe, so these bits would fall.
    await host.write(Register.CONTROL, AUTO_RESTART)
    await host.write(Register.GLOBAL_INTERRUPT_ENABLE, 1)
    await host.write(Register.INTERRUPT_ENABLE, ON_DONE | ON_READY)
    for register in Register:
        await host.write_bytes(register + 1, b"\xff\xff\xff")
    expected = [AUTO_RESTART | Control.IDLE, 1, ON_DONE | ON_READY, 0]
    assert [await host.read(register) for register in Register] == expected


@scenario
async def done_and_ready_clear_on_read(dut):
    host = await Host.after_reset(dut)
    await host.start(IDENTIFY)
    await host.write(Register.CONTROL, 0)  # cannot stop it
    assert await host.read(Register.CONTROL) == Control.START
    await host.clocks(IDENTIFY.cycles)
    await host.check_answer(IDENTIFY)  # other reads leave the flags alone
    assert await host.read(Register.INTERRUPT_STATUS) == 0
    assert await host.read(Register.CONTROL) == Control.IDLE | Control.DONE | Control.READY
    assert await host.read(Register.CONTROL) == Control.IDLE


@scenario
async def polling_sees_done_once_in_any_phase(dut):
    host = await Host.after_reset(dut)
    for phase in range(4):
        await host.write(Register.CONTROL, Control.START)
        await host.clocks(phase + 1)
        words = [await host.read(Register.CONTROL)]
        while words[-1] != Control.IDLE:
            words.append(await host.read(Register.CONTROL))
        assert sum(1 for word in words if word & Control.DONE) == 1


@scenario
async def interrupt(dut):
    host = await Host.after_reset(dut)
    await host.write(Register.GLOBAL_INTERRUPT_ENABLE, 1)
    await host.write(Register.INTERRUPT_ENABLE, ON_DONE)
    await host.start(SUM)
    started = get_sim_time("ns")
    await RisingEdge(dut.interrupt)
    # The core's count of itself is true to within the shell's registers.
    assert abs((get_sim_time("ns") - started) / 10 - SUM.cycles) <= 3
    await host.check_answer(SUM)

    assert await host.read(Register.CONTROL) & INTERRUPT_COPY
    for _ in range(2):
        assert await host.read(Register.INTERRUPT_STATUS) == ON_DONE
    for register, word, level in (
        (Register.GLOBAL_INTERRUPT_ENABLE, 0, 0),
        (Register.GLOBAL_INTERRUPT_ENABLE, 1, 1),
        (Register.INTERRUPT_STATUS, 0, 1),
        (Register.INTERRUPT_STATUS, ON_DONE, 0),
        (Register.INTERRUPT_STATUS, ON_READY, 1),  # writing 1 toggles
    ):
        await host.write(register, word)
        await host.clocks(2)
        assert dut.interrupt.value == level


@scenario
async def auto_restart_reports_done_at_rest(dut):
    host = await Host.after_reset(dut)
    await host.write(Register.INTERRUPT_ENABLE, ON_READY)
    await host.write(Register.CONTROL, AUTO_RESTART | Control.START)
    while await host.read(Register.INTERRUPT_STATUS) != ON_READY:
        pass
    assert await host.read(Register.CONTROL) == AUTO_RESTART | Control.START
    await host.write(Register.CONTROL, 0)
    await host.clocks(IDENTIFY.cycles + 20)
    assert await host.read(Register.CONTROL) == Control.IDLE | Control.DONE | Control.READY


@scenario
async def bus_works_while_the_core_runs(dut):
    host = await Host.after_reset(dut)
    await host.start(SUM)
    await round_trip(host, 7, SPARE)
    await host.wait_for_rest()
    await host.check_answer(SUM)


@scenario
async def reset_in_mid_operation(dut):
    host = await Host.after_reset(dut)
    await host.write(SPARE, 0x1234_5678)
    for clocks in (3, PRODUCT.cycles // 2, PRODUCT.cycles - 8):
        await host.write(Register.GLOBAL_INTERRUPT_ENABLE, 1)
        await host.write(Register.INTERRUPT_ENABLE, ON_DONE)
        await host.start(PRODUCT)
        await host.clocks(clocks)
        assert not dut.kernel.ap_idle.value
        await host.reset(clocks=1)
        assert [await host.read(register) for register in Register] == [Control.IDLE, 0, 0, 0]
        await host.call(SUM)
    assert await host.read(SPARE) == 0x1234_5678  # the buffer is not reset


@scenario
async def reset_in_mid_transfer(dut):
    host = await Host.after_reset(dut)
    for name in ("B", "R"):
        host.channels[name].pause = True
    host.master.init_write(SPARE, b"lost")
    host.master.init_read(SPARE + 4, 4)
    await host.clocks(10)
    assert dut.s_axi_control_BVALID.value and dut.s_axi_control_RVALID.value
    await host.reset()
    assert not dut.s_axi_control_BVALID.value and not dut.s_axi_control_RVALID.value
    for name in ("B", "R"):
        host.channels[name].pause = False
    await round_trip(host, 8)
