"""Our OpenVPN admits nobody whom the stock binary refuses, with the same config."""

import pytest

from tests.host_patches.openvpn.admission import pkits
from tests.host_patches.openvpn.admission.cases import CASES
from tests.host_patches.openvpn.admission.generator import generate
from tests.host_patches.openvpn.admission.harness import CLIENT, SERVER, trial
from tests.host_patches.openvpn.programs import STOCK_OPENVPN, openvpn

REMEDY = "pynq-ecc provider"
MOST_LOCKED_OUT = 30  # of PKITS's end entities


def compare(case, folder):
    """Hold ours to the rule, and return what stock and ours did."""
    stock, ours = (trial(program, case, folder) for program in (STOCK_OPENVPN, openvpn()))
    assert stock.admitted or not ours.admitted, f"ours admits whom stock refuses:\n{stock.log}"
    if stock.admitted and not ours.admitted:
        assert REMEDY in ours.log or "certificate revoked" in ours.log, f"no cause:\n{ours.log}"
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
    assert (case.limit or "") in ours.log


def sizes(sample, full):
    return [range(sample), pytest.param(range(sample, full), marks=pytest.mark.slow)]


@pytest.mark.parametrize("seeds", sizes(20, 400), ids=str)
def test_an_ordinary_pki_is_never_locked_out(tmp_path, seeds):
    for seed in seeds:
        stock, ours = compare(generate(seed, oddness=0), tmp_path)
        assert stock.admitted and ours.admitted, f"seed {seed}:\n{stock.log}\n{ours.log}"


@pytest.mark.parametrize("seeds", sizes(50, 2000), ids=str)
def test_odd_pkis(tmp_path, seeds):
    admitted = 0
    for seed in seeds:
        print("seed", seed)
        admitted += compare(generate(seed), tmp_path)[1].admitted
    assert 0.2 < admitted / len(seeds) < 0.8  # or the comparison would say little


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
