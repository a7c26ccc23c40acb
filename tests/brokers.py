"""A broker as systemd runs it: the socket outlives it, so it can be killed and started again."""

import os
import signal
import socket
import tempfile
from contextlib import ExitStack
from pathlib import Path

from pynq_ecc._device.emulator import Broker, CipherEmulator, CoreEmulator, broker_options

NOBODY = 65534


def broker_of(window, timeout=None):
    """Return a broker for a file that serves as the core's window."""
    return Broker(broker_options(window, "emulator", timeout=timeout))


class Activated:
    """Both engines and their broker. Every user may connect to `device`, as members of a group."""

    def __init__(self, simulation="csim", timeout=None, cipher=True):
        with ExitStack() as cleanup:
            keep = cleanup.enter_context
            folder = Path(keep(tempfile.TemporaryDirectory(prefix="pynq-ecc-test-")))
            folder.chmod(0o755)
            self.device = str(folder / "broker")
            self._socket = keep(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, True)
            self._socket.bind(self.device)
            Path(self.device).chmod(0o666)
            self.core = keep(CoreEmulator(simulation))
            self.cipher = keep(CipherEmulator(simulation)) if cipher else None
            engine = (self.cipher.file, self.cipher.socket) if cipher else None
            self._descriptors = (self._socket.fileno(), *(engine or ()))
            self._options = broker_options(self.core.device, simulation, engine, timeout)
            self.start()
            cleanup.callback(lambda: self.broker.close())
            self._cleanup = cleanup.pop_all()

    def start(self):
        options = [*self._options, f"--socket={self._socket.fileno()}"]
        self.broker = Broker(options, self._descriptors)

    def kill(self):
        os.kill(self.broker.pid, signal.SIGKILL)
        self.broker.close()

    def restart(self):
        self.kill()
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._cleanup.close()
