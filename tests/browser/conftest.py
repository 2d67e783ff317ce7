import pytest

from tests.support.server import run_server


@pytest.fixture(scope="module")
def demo():
    with run_server("--demo", "--base-path", "/agent/watch") as server:
        yield server
