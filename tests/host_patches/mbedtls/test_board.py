"""The C driver's search for a board, against a made-up sysfs. No real board has been used."""

import fcntl
import os
from pathlib import Path

import pytest

from tests.host_patches.mbedtls import programs
from tests.host_patches.mbedtls.programs import Dialogue
from tests.host_patches.mbedtls.relay import Relay, is_wiped
from tests.host_patches.mbedtls.samples import times_generator

FIVE_G = f"{times_generator(5)[0]:096x}"
STATE = "sys/class/fpga_manager/fpga0/state"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n")


def add_node(root, node, name, address, size=0x10000):
    write(root / "sys/class/uio" / node / "name", name)
    write(root / "sys/class/uio" / node / "maps/map0/addr", f"{address:#018x}")
    write(root / "sys/class/uio" / node / "maps/map0/size", f"{size:#010x}")


@pytest.fixture
def board(core, tmp_path):
    """The relay behind dev/uio3, which sysfs does not list yet."""
    write(tmp_path / STATE, "operating")
    add_node(tmp_path, "uio0", "audio-codec-ctrl", 0x43C00000)
    (tmp_path / "dev").mkdir()
    with Relay(core, tmp_path / "dev/uio3") as relay:
        yield relay


@pytest.fixture
def driver(tmp_path):
    with Dialogue([programs.build("driver_client"), tmp_path]) as dialogue:
        yield dialogue


@pytest.fixture
def opened(board, driver, tmp_path):
    add_node(tmp_path, "uio3", "fabric", 0x40000000)
    assert "(board; " in driver.ask("open")
    return driver


@pytest.mark.parametrize(
    ("name", "address"),
    [("fabric", 0x40000000), ("fabric@A0000000", 0xA0000000), ("pynq_ecc", 0x43C10000)],
)
def test_the_core_is_found_by_name_and_address(board, driver, tmp_path, name, address):
    add_node(tmp_path, "uio3", name, address)
    assert driver.ask("open") == f"{board.device} (board; P-384, P-256, Curve25519)"
    assert driver.ask("multiply 5") == FIVE_G


def test_a_node_named_for_the_core_comes_before_the_stock_one(board, driver, tmp_path):
    for node in ("uio1", "uio2", "uio4", "uio5"):
        add_node(tmp_path, node, "fabric", 0x40000000)
    add_node(tmp_path, "uio3", "pynq-ecc", 0x43C10000)
    assert driver.ask("open").startswith(board.device)


@pytest.mark.parametrize(
    "node", [("fabric", 0x41000000), ("fabric", 0x40000000, 0x1000), ("gpio", 0x40000000)]
)
def test_other_nodes_are_left_alone(board, driver, tmp_path, node):
    add_node(tmp_path, "uio3", *node)
    assert "lists no device for the core" in driver.ask("open")
    assert driver.ask("multiply 5") == "the core is not open"


def test_the_bus_is_left_alone_without_an_fpga_manager(board, driver, tmp_path):
    add_node(tmp_path, "uio3", "fabric", 0x40000000)
    (tmp_path / STATE).unlink()
    assert "cannot read the FPGA manager's state" in driver.ask("open")
    assert board.requests == []


def test_the_bus_is_left_alone_unless_the_fabric_is_operating(board, opened, tmp_path):
    write(tmp_path / STATE, "write error")
    refusal = "the FPGA manager's state is 'write error', not 'operating'"
    assert opened.ask("multiply 5") == refusal
    assert opened.ask("probe") == refusal
    assert len(board.requests) == 1
    write(tmp_path / STATE, "operating")
    assert opened.ask("multiply 5") == FIVE_G


def test_a_call_that_never_ends_times_out_and_is_wiped(board, opened):
    board.hung = True
    assert opened.ask("multiply 7") == "timed out after 1000 ms: the core did not finish the call"
    assert is_wiped(board.words)
    assert opened.ask("probe") == "timed out after 0 ms: the core did not finish an earlier call"
    board.hung = False
    assert opened.ask("multiply 5") == FIVE_G


def test_waiting_for_the_lock_times_out(board, opened):
    with Path(board.device).open("r+b") as device:
        fcntl.lockf(device, fcntl.LOCK_EX)
        assert "waiting for the core's lock: another process" in opened.ask("multiply 5")
        assert "waiting for the core's lock: another process" in opened.ask("probe")
    assert len(board.requests) == 1
    assert opened.ask("multiply 5") == FIVE_G


@pytest.mark.skipif(os.geteuid() != 0, reason="chroot needs root")
def test_a_core_loaded_after_a_chroot_and_a_change_of_user_is_used(board, tmp_path):
    add_node(tmp_path, "uio3", "fabric", 0x40000000)
    write(tmp_path / STATE, "unknown")
    (tmp_path / "jail").mkdir()
    with Dialogue([programs.build_plain("driver_client"), tmp_path]) as driver:
        assert "not 'operating'" in driver.ask("open")
        assert driver.ask(f"jail {tmp_path / 'jail'}") == "jailed"
        write(tmp_path / STATE, "operating")
        assert driver.ask("open").startswith(board.device)
        assert driver.ask("multiply 5") == FIVE_G
