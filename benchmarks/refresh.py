"""`make bench-build`: measure one build again, and put that into the saved run and the docs."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from flow.engines.ecc.config import FULL, Config, named
from flow.support.errors import BuildError, exit_on_error
from flow.support.paths import ROOT
from flow.support.running import run
from flow.support.steps import say
from pynq_ecc import DeviceError, InvalidInput
from pynq_ecc._bench.results import Figure, Results, load, of_this_run
from pynq_ecc._vpn import VpnError

from . import hardware, model, publish, software
from .arm.instructions import CountError, qemu_takes_plugins
from .arm.libraries import OPERATIONS

_FOR_COUNTING = ("arm-benchmarks", "build/openvpn/native/sbin/openvpn", "emulator-csim")


def _subject(figure: Figure) -> object:
    """A build's figures of a quantity go together, so that a command or a unit can disappear."""
    return figure.quantity, figure.of.get("build") or frozenset(figure.of.items())


def spliced(results: Results, measured: Iterable[Figure]) -> Results:
    """Return results with these figures where the ones that they outdate were."""
    new = tuple(measured)
    subjects = set(map(_subject, new))
    outdated = [_subject(figure) in subjects for figure in results.figures]
    at = outdated.index(True) if any(outdated) else len(outdated)
    kept = tuple(figure for figure, old in zip(results.figures, outdated, strict=True) if not old)
    return Results(results.about, kept[:at] + new + kept[at:])


def _calls_with_the_core() -> Iterator[Sequence[Figure]]:
    """Count the calls and handshakes again, since they include the full build's cycles."""
    say("The cycles have changed: counting the ARM's calls and handshakes with the core")
    run(["make", "CONFIG=full", *_FOR_COUNTING], ROOT)
    if not qemu_takes_plugins():
        raise BuildError("This qemu-arm takes no plugins.", "use one that does, as Debian 12's.")
    steps = [partial(software.through_shim, *pair) for pair in OPERATIONS]
    steps += [partial(software.handshake, *pair, [software.CORE]) for pair in software.HANDSHAKES]
    return (list(step()) for step in steps)


def refreshed(saved: Results, config: Config) -> Results:
    """Return a run with a build's cycles and area measured again, and what follows from them."""
    say(f"Running the {config.name} build's Verilog")
    results = spliced(saved, hardware.cycles(config))
    if config == FULL:
        results = spliced(results, hardware.phases())
        if results.select("cycles", build=FULL.name) != saved.select("cycles", build=FULL.name):
            for figures in _calls_with_the_core():
                results = spliced(results, figures)
            results = spliced(results, [*model.operations(results), *model.handshakes(results)])
    say("Sizing it with Yosys: a few minutes, unless its Verilog is as last time")
    results = spliced(results, hardware.area(config))
    if results == saved:
        return saved
    news = {"yosys": hardware.yosys_version(), f"date_{config.name}": of_this_run([]).about["date"]}
    return Results({**saved.about, **news}, results.figures)


if __name__ == "__main__":
    with exit_on_error():
        try:
            publish.publish(refreshed(load(publish.SAVED), named(sys.argv[1])))
        except (CountError, DeviceError, InvalidInput, VpnError) as error:
            sys.exit(f"bench-build: {error}")
        say("Updated benchmarks/results.json, docs/performance.md and the README")
