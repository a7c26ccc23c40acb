"""Our OpenVPN admits nobody whom the stock binary refuses, with the same config."""

import itertools
import re

import pytest

from tests.host_patches.openvpn.admission import pki, pkits
from tests.host_patches.openvpn.admission.cases import CASES
from tests.host_patches.openvpn.admission.common import ROOT, below
from tests.host_patches.openvpn.admission.generator import BASES, NAMES, generate
from tests.host_patches.openvpn.admission.harness import CLIENT, SERVER, Case, trial
from tests.host_patches.openvpn.programs import STOCK_OPENVPN, openvpn

EXPLAINED = "pynq-ecc provider|(in|to) crl-verify|certificate revoked"
# These lines name the provider too, but they come after any failure, or before any peer.
NO_CAUSE = "(The peer broke off|The peer may have no suite|WARNING: skipping).*"
MOST_LOCKED_OUT = 30  # of PKITS's end entities


def compare(case, folder):
    """Hold ours to the rule, and return what stock and ours did."""
    stock, ours = (trial(program, case, folder) for program in (STOCK_OPENVPN, openvpn()))
    assert stock.admitted or not ours.admitted, f"ours admits whom stock refuses:\n{stock.log}"
    if stock.admitted and not ours.admitted:
        assert re.search(EXPLAINED, re.sub(NO_CAUSE, "", ours.log)), f"no cause:\n{ours.log}"
    return stock, ours


def sampled(names):
    """The two roles share their code, so `make test` repeats only some cases as a client."""
    for number, name in enumerate(names):
        is_spare = name.endswith(", as a client") and number % 6 != 0
        yield pytest.param(name, marks=pytest.mark.slow) if is_spare else name


@pytest.mark.parametrize("name", list(sampled(CASES)))
def test_ours_does_as_stock(tmp_path, name):
    case = CASES[name]
    stock, ours = (trial(program, case, tmp_path) for program in (STOCK_OPENVPN, openvpn()))
    assert stock.peer_started and stock.admitted == case.stock_admits, stock.log
    assert ours.admitted == (stock.admitted and not case.limit), ours.log
    assert stock.started == case.stock_starts, stock.log
    assert ours.started == stock.started or case.limit, ours.log
    assert (case.limit or case.cause) in ours.log


@pytest.mark.parametrize(
    "seeds", [range(20), pytest.param(range(20, 200), marks=pytest.mark.slow)], ids=str
)
def test_an_ordinary_pki_is_never_locked_out(tmp_path, seeds):
    for seed in seeds:
        stock, ours = compare(generate(seed, oddness=0), tmp_path)
        assert stock.admitted and ours.admitted, f"seed {seed}:\n{stock.log}\n{ours.log}"


@pytest.mark.parametrize(
    ("seeds", "oddness"),
    [
        (range(50), {}),
        pytest.param(range(50, 1000), {}, marks=pytest.mark.slow),
        pytest.param(range(300), {"oddness": 0, "crl_oddness": 0.15}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_odd_pkis(tmp_path, seeds, oddness):
    admitted = 0
    for seed in seeds:
        print("seed", seed)
        admitted += compare(generate(seed, **oddness), tmp_path)[1].admitted
    assert 0.2 < admitted / len(seeds) < 0.8  # or the comparison would say little


@pytest.mark.slow
@pytest.mark.parametrize("subtrees", ["permitted", "excluded"])
def test_each_name_against_each_constraint_of_its_kind(tmp_path, subtrees):
    outcomes = set()
    for base, name in itertools.product(BASES, NAMES):
        if base.split(":")[0] == name.split(":")[0]:
            print(base, name)
            sent = below(
                pki.name_constraints(**{subtrees: [base]}),
                leaf_has=[pki.alternative_names(name)],
                subject="O=Example/CN=peer",
            )
            outcomes.add(compare(Case([ROOT], sent), tmp_path)[1].admitted)
    assert outcomes == {True, False}


@pytest.mark.filterwarnings("ignore::cryptography.utils.CryptographyDeprecationWarning")
@pytest.mark.parametrize(
    ("role", "step"),
    [(SERVER, 15), *(pytest.param(role, 1, marks=pytest.mark.slow) for role in (SERVER, CLIENT))],
)
@pytest.mark.parametrize("intermediates", ["sent", "trusted"])
def test_pkits(tmp_path, intermediates, role, step):
    names, admitted, locked_out = pkits.END_ENTITIES[::step], [], []
    for name in names:
        print(name)
        stock, ours = compare(pkits.case(name, intermediates == "trusted", role=role), tmp_path)
        if stock.admitted:
            (admitted if ours.admitted else locked_out).append(name)
    print(f"Of {len(names)}, both admit {len(admitted)}, and only stock admits {locked_out}")
    assert len(admitted) > len(names) / 4 and len(locked_out) <= MOST_LOCKED_OUT / step
