"""`make bench`: measure everything, save it, plot it and compare it with the targets."""

import argparse
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from flow.support.errors import exit_on_error
from flow.support.paths import REPORTS, ROOT
from flow.support.steps import say
from pynq_ecc import DeviceError, InvalidInput
from pynq_ecc._bench.results import Figure, Results, of_this_run, save
from pynq_ecc._vpn import VpnError

from . import batches, hardware, model, peers, plots, software, tables
from .arm.instructions import CountError, qemu_takes_plugins
from .arm.libraries import OPERATIONS

OUTPUT = REPORTS / "bench.json"

Step = tuple[str, Callable[[], Iterable[Figure]]]


def all_steps() -> list[Step]:
    """Return the measurements that this machine can make, the quick ones first."""
    steps: list[Step] = [
        (f"Running the {config.name} build's Verilog", partial(hardware.cycles, config))
        for config in hardware.BUILDS
    ]
    steps.append(("Splitting the cycles by phase", hardware.phases))
    steps.append(("Timing OpenSSL on this host", software.on_this_host))
    if qemu_takes_plugins():
        steps += _arm_steps()
    else:
        say("This qemu-arm takes no plugins, so the ARM's figures are left out; Debian 12's does")
    steps.append(("Running multiply_many on the C simulation: two minutes", batches.scaling))
    note = "with Yosys: a few minutes, unless its Verilog is as last time"
    steps += [
        (f"Sizing the {config.name} build {note}", partial(hardware.area, config))
        for config in hardware.BUILDS
    ]
    return steps


def _arm_steps() -> list[Step]:
    steps: list[Step] = []
    for pair in OPERATIONS:
        counting = f"Counting ARM instructions of {' '.join(pair)}"
        steps.append((f"{counting} in software", partial(software.in_libraries, *pair)))
        steps.append((f"{counting} with the core", partial(software.through_shim, *pair)))
    for keys, tls in software.HANDSHAKES:
        title = f"Counting a TLS {tls} handshake with {keys} certificates"
        steps.append((title, partial(software.handshake, keys, tls)))
    return steps


def run(steps: Sequence[Step]) -> Results:
    """Return what the steps measure, with the model's figures and the published ones."""
    figures: list[Figure] = []
    for number, (title, step) in enumerate(steps, 1):
        say(f"[{number}/{len(steps)}] {title}")
        figures += step()
    counts = of_this_run(figures)
    figures += [*model.operations(counts), *model.handshakes(counts), *peers.figures()]
    return of_this_run(figures, yosys=hardware.yosys_version(), model=model.ASSUMPTIONS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--list-emulators", action="store_true", help="for make to build first")
    if parser.parse_args().list_emulators:
        print(*(f"build/{config.name}/emulator/pynq-ecc-rtl" for config in hardware.BUILDS))
        return
    try:
        results = run(all_steps())
        save(results, OUTPUT)
    except (CountError, DeviceError, InvalidInput, VpnError) as error:
        sys.exit(f"bench: {error}")
    images = plots.draw(results, REPORTS)
    print(f"\n{tables.as_text(tables.targets(results))}\n\nThe model: {model.ASSUMPTIONS}.")
    say("Saved " + ", ".join(str(path.relative_to(ROOT)) for path in (OUTPUT, *images)))


if __name__ == "__main__":
    with exit_on_error():
        main()
