"""Our OpenVPN admits nobody whom the stock binary refuses, with the same config."""

import pytest

from tests.host_patches.openvpn.admission.cases import CASES
from tests.host_patches.openvpn.admission.harness import trial
from tests.host_patches.openvpn.programs import STOCK_OPENVPN, openvpn


@pytest.mark.parametrize("name", CASES)
def test_ours_does_as_stock(tmp_path, name):
    case = CASES[name]
    stock, ours = (trial(program, case, tmp_path) for program in (STOCK_OPENVPN, openvpn()))
    assert stock.peer_started and stock.admitted == case.stock_admits, stock.log
    assert ours.admitted == stock.admitted, ours.log
