import pytest

from benchmarks.linux.guest import obstacle


@pytest.fixture(scope="session")
def debian():
    """For the tests that need Debian's kernel, which Ubuntu's archive lacks."""
    if reason := obstacle():
        pytest.skip(reason)
