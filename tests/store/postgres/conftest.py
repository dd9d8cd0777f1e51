import pytest

from tests.loopback.relay import Relay


@pytest.fixture
def url(cluster):
    return cluster.new_store()


@pytest.fixture
def relay(cluster):
    with Relay(cluster) as started:
        yield started
