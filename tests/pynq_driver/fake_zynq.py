"""The sysfs and /dev of a stock PYNQ image, with an emulator behind the `fabric` node."""

from contextlib import contextmanager

from pynq_ecc._device.emulator import Broker


class FakeZynq:
    def __init__(self, root, window):
        self.sysfs, self.devices = root / "sys", root / "dev"
        self.write("firmware/devicetree/base/compatible", "tul,pynq-z2\0xlnx,zynq-7000\0")
        self.set_state("operating")
        self.add_uio("uio0", "audio-codec-ctrl", 0x43C0_0000)
        self.add_uio("uio1", "fabric", 0x4000_0000)
        self.devices.mkdir()
        (self.devices / "uio1").symlink_to(window)

    def become_kv260(self):
        """Before anything has looked at it. Returns where the loader's marker belongs."""
        self.write("firmware/devicetree/base/compatible", "xlnx,zynqmp-sk-kv260\0xlnx,zynqmp\0")
        (self.sysfs.parent / "run").mkdir(exist_ok=True)
        return self.sysfs.parent / "run/pynq-ecc/loaded"

    @contextmanager
    def broker(self):
        """Run the board's broker, which finds the core as it would on a real one."""
        root = self.sysfs.parent
        socket = root / "run/pynq-ecc/broker"
        socket.parent.mkdir(parents=True, exist_ok=True)
        with Broker([f"--root={root}", "--timeout-ms=30000"]) as running:
            socket.unlink(missing_ok=True)
            socket.symlink_to(running.device)
            yield running

    def write(self, name, text):
        path = self.sysfs / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")

    def set_state(self, state):
        self.write("class/fpga_manager/fpga0/state", state)

    def add_uio(self, node, name, address, size=0x10000):
        self.write(f"class/uio/{node}/name", name)
        self.write(f"class/uio/{node}/maps/map0/addr", f"{address:#010x}")
        self.write(f"class/uio/{node}/maps/map0/size", f"{size:#010x}")
