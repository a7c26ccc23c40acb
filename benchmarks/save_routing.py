"""`make route-save`: keep a build's last `make route`, and put its figures into the docs."""

import json
import sys

from flow.engines.ecc.config import Config, named
from flow.route import report_path
from flow.support.errors import BuildError, exit_on_error
from flow.support.steps import say
from pynq_ecc._bench.results import load

from . import publish, routing

_KEPT = ("stage", "mhz", "inputs_sha256", "beside", "tools")
_PATHS_KEPT = 5


def save(config: Config) -> None:
    try:
        report = json.loads(report_path(config).read_text())
    except FileNotFoundError:
        raise BuildError(
            f"there is no routing of {config.name} to save.",
            f"run `make route CONFIG={config.name}` first.",
        ) from None
    kept = {key: report[key] for key in _KEPT if key in report}
    kept["paths"] = report["paths"][:_PATHS_KEPT]
    saved = {"version": 1, "kind": "estimated", "builds": routing.builds() | {config.name: kept}}
    routing.SAVED.write_text(json.dumps(saved, indent=1) + "\n")
    for page, text in publish.filled_pages(load(publish.SAVED)).items():
        page.write_bytes(text)


if __name__ == "__main__":
    with exit_on_error():
        save(named(sys.argv[1]))
        say("Updated benchmarks/routed.json, the README and the tables in docs/")
