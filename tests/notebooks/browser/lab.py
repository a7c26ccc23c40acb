"""A JupyterLab server on loopback, and a notebook of it in a page of Chromium."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.notebooks.running import ROOT

KITS = ROOT / "build/browser"
SCREENSHOTS = ROOT / "build/reports/notebooks"
SECONDS = 120

# Nothing may ask the internet for news, updates or extensions.
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "extensionmanager-extension/plugin": {"enabled": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


def until(condition):
    deadline = time.monotonic() + SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return found


@contextmanager
def serving(python, folder, home):
    """Yield the address, token and pid of a server that has none of the user's own settings."""
    for plugin, values in _SETTINGS.items():
        path = home / f"config/lab/user-settings/@jupyterlab/{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(values))
    environment = {
        **os.environ,
        "PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}",
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
        "IPYTHONDIR": str(home / "ipython"),
        "TMPDIR": str(home),
    }
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser"]
    server = subprocess.Popen([python, "-m", "jupyterlab", *options], cwd=folder, env=environment)

    def announced():
        assert server.poll() is None, "JupyterLab has ended"
        path = home / f"runtime/jpserver-{server.pid}.json"
        return path.with_name(f"{path.stem}-open.html").exists() and json.loads(path.read_text())

    try:
        yield until(announced) | {"temporary": home}
    finally:
        server.terminate()
        server.wait(SECONDS)


class Notebook:
    """An open notebook. Widgets are used by mouse, and JupyterLab's own commands by name."""

    def __init__(self, page, server, name, label):
        self.page, self._server, self._label = page, server, f"{label}-{Path(name).stem}"
        page.set_default_timeout(1000 * SECONDS)
        page.goto(f"{server['url']}lab/workspaces/{name[0]}/tree/{name}?token={server['token']}")
        self._wait_for_idle_kernel()
        self.cells = page.locator(".jp-Notebook .jp-CodeCell")

    def command(self, name):
        self.page.evaluate("name => jupyterapp.commands.execute(name).then(() => null)", name)

    def run_all(self):
        self.command("notebook:run-all-cells")
        self._wait_for_idle_kernel()
        assert self.page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0

    def interrupt(self):
        self.page.locator(".jp-NotebookPanel [title^='Interrupt the kernel']").click()

    def button(self, label):
        return self.page.locator(".jupyter-button", has_text=label)

    def choose(self, description, option, nth=0):
        lists = self.page.locator(".widget-dropdown", has_text=description)
        lists.nth(nth).locator("select").select_option(label=option)

    def restart(self):
        before = self.kernel().pid
        self.page.locator(".jp-NotebookPanel [title^='Restart the kernel']").first.click()
        self.page.locator(".jp-Dialog .jp-mod-accept").click()
        until(lambda: not psutil.pid_exists(before))
        self._wait_for_idle_kernel()

    def replace_line(self, cell, text, line):
        """Click on some text in a code cell, type over its line, and run the cell by its button."""
        editor = self.cells.nth(cell).locator(".jp-InputArea")
        editor.get_by_text(text).first.click()
        for key in ("End", "Shift+Home"):
            self.page.keyboard.press(key)
        self.page.keyboard.insert_text(line)
        self.run_cell(cell)

    def run_cell(self, cell):
        """Run one code cell by mouse, and wait until it has a new number."""
        prompt = self.cells.nth(cell).locator(".jp-InputPrompt")
        before = prompt.inner_text()
        prompt.click()
        self.page.locator(
            ".jp-NotebookPanel [data-command='notebook:run-cell-and-select-next'], "
            ".jp-NotebookPanel [title^='Run the selected cells']"
        ).first.click()
        until(lambda: prompt.inner_text() not in (before, "[*]:"))

    def output(self, cell):
        return self.cells.nth(cell).locator(".jp-OutputArea").inner_text()

    def slide(self, value, description=""):
        """Type a value into the readout of a slider."""
        readout = self.page.locator(".widget-slider", has_text=description).locator(
            ".widget-readout"
        )
        readout.fill(str(value))
        readout.press("Enter")

    def wait_for(self, text):
        self.page.locator(".jp-OutputArea").get_by_text(text).first.wait_for()

    def wait_for_progress(self, nth=0):
        """Wait until a run is part of the way through."""
        self.page.wait_for_function(
            "nth => { const bar = document.querySelectorAll('.progress-bar')[nth];"
            " const done = parseFloat(bar.style.width); return done > 0 && done < 100 }",
            arg=nth,
        )

    def pictures(self):
        """Return the address of each picture that the browser has decoded and shows."""
        images = self.page.locator(".jp-OutputArea img:visible")
        return images.evaluate_all("all => all.filter(i => i.naturalWidth > 500).map(i => i.src)")

    def kernel(self):
        (kernel,) = psutil.Process(self._server["pid"]).children()
        return kernel

    def kernel_children(self):
        kernel = self.kernel()
        return [
            child.info["name"]
            for child in psutil.process_iter(["name", "ppid"])
            if child.info["ppid"] == kernel.pid
        ]

    def screenshot(self):
        """Save a picture of the whole notebook."""
        self.page.set_viewport_size({"width": 1400, "height": 3000})
        self.page.wait_for_timeout(1000)
        self.page.screenshot(path=SCREENSHOTS / f"{self._label}.png")

    def close(self):
        self.page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
        self.page.close()
        until(lambda: not psutil.Process(self._server["pid"]).children())

    def _wait_for_idle_kernel(self):
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )
