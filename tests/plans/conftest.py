import pytest

from jiyi import Agent
from tests.loopback.open_meteo import OpenMeteo
from tests.plans.jobs import Desk


@pytest.fixture(autouse=True)
def own_cache(isolated, monkeypatch, tmp_path):
    """With PostgreSQL, a run's lock lies in the account's cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def desk():
    return Desk()


@pytest.fixture
def worker(model, memory, desk):
    return Agent(memory, tools=desk.tools)


@pytest.fixture
def meteo(isolated, monkeypatch):
    """Ask for it before `memory` or `agent`."""
    with OpenMeteo() as server:
        monkeypatch.setenv("JIYI_WEATHER_URL", server.url)
        monkeypatch.setenv("JIYI_GEOCODING_URL", server.url)
        yield server
