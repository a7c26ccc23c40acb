import pytest

from flow.engines.ecc.config import COMPACT, FULL
from tests.hls.ecc.cores import open_core


@pytest.fixture(scope="module")
def core():
    with open_core(FULL) as opened:
        yield opened


@pytest.fixture(scope="module")
def compact():
    with open_core(COMPACT) as opened:
        yield opened
