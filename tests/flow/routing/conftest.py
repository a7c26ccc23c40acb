import pytest

from flow.routing.placer import placement


@pytest.fixture(scope="module")
def one_try():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(placement, "_TRIES", 1)
        yield
