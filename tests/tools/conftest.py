import json
from datetime import UTC, datetime

import httpx
import pytest

from jiyi.settings import Settings
from jiyi.tools import builtin_tools
from tests.loopback.frankfurter import Frankfurter
from tests.loopback.open_meteo import OpenMeteo

NOW = datetime(2026, 6, 1, 6, tzinfo=UTC)


@pytest.fixture
def meteo():
    with OpenMeteo() as server:
        yield server


@pytest.fixture
def frankfurter():
    with Frankfurter() as server:
        yield server


@pytest.fixture(scope="package")
def client():
    with httpx.Client(trust_env=False, limits=httpx.Limits(max_keepalive_connections=0)) as shared:
        yield shared


@pytest.fixture
def call(client):
    """Call a tool by name. A service that the test has not started is at a dead port."""

    def call(name, arguments, *, meteo=None, frankfurter=None, now=NOW, **fields):
        if meteo:
            fields |= {"weather_url": meteo.url, "geocoding_url": meteo.url}
        if frankfurter:
            fields |= {"rates_url": frankfurter.url}
        tools = builtin_tools(Settings.from_env().model_copy(update=fields), client=client, clock=lambda: now)
        return json.loads(next(tool for tool in tools if tool.name == name).invoke(arguments))

    return call
