"""Executing a notebook as a user would, and reading what it showed."""

import os
import sys
from pathlib import Path

import nbformat
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parents[2]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("[0-9]_*.ipynb"))


class Run:
    """An executed notebook. The `extra` cells run after its own, in the same kernel."""

    def __init__(self, path, folder, *extra, **variables):
        notebook = nbformat.read(path, as_version=4)
        notebook.cells += map(nbformat.v4.new_code_cell, extra)
        # No kernel of the user's own, which might be another Python.
        specs = KernelSpecManager(kernel_dirs=[])
        kernel = AsyncKernelManager(kernel_spec_manager=specs)
        # The kernel sends what is printed by a timer, which may cut a line in two.
        client = NotebookClient(notebook, km=kernel, timeout=240, coalesce_streams=True)
        environment = {**os.environ, **variables}
        environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        client.execute(cwd=folder, env=environment, cleanup_kc=True)

        saved = notebook.metadata.get("widgets", {})
        models = saved.get("application/vnd.jupyter.widget-state+json", {}).get("state", {})
        self.widgets = list(models.values())
        # To imitate one, nbclient sends on the socket that it is waiting on, and may never wake.
        assert "OutputModel" not in {widget["model_name"] for widget in self.widgets}
        self.cells = [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]
        self.outputs = [output for cell in self.cells for output in cell]

    @property
    def text(self):
        """Everything that a reader sees, but for the pictures."""
        shown = [text_of(output) for output in self.outputs]
        shown += [w["state"]["value"] for w in self.widgets if w["model_name"] == "HTMLModel"]
        return "\n".join(shown)

    @property
    def plots(self):
        images = (w for w in self.widgets if w["model_name"] == "ImageModel")
        in_widgets = sum(bool(buffer["data"]) for w in images for buffer in w.get("buffers", []))
        return in_widgets + sum("image/png" in output.get("data", {}) for output in self.outputs)

    @property
    def complaints(self):
        """Warnings, and the errors that a widget keeps from failing its cell."""
        return [
            output
            for output in self.outputs
            if output["output_type"] == "error" or output.get("name") == "stderr"
        ]


def text_of(output):
    data = output.get("data", {})
    return output.get("text") or data.get("text/html") or data.get("text/plain", "")
