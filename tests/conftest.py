import os
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import jiyi
from jiyi.agent.http import client_for
from jiyi.errors import StoreError
from tests.loopback.model import Model
from tests.loopback.server import dead_url

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

pytest_plugins = ["tests.skips", "tests.speed", "tests.stores.plugin", "tests.warm.plugin"]

ROOT = Path(__file__).parent.parent
PROVIDERS = ("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "AZURE_")
SETTINGS = ("JIYI_", *PROVIDERS, "MODEL_", "LANGSMITH_", "LANGCHAIN_", "PG")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path, python_path):
    """No test sees the developer's settings, writes into the checkout or reaches a live service."""
    for name in list(os.environ):
        if name.startswith(SETTINGS) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    client_for.cache_clear()  # Ports come round again, and a client keeps the proxy that it was made with.
    for name in ("JIYI_WEATHER_URL", "JIYI_GEOCODING_URL", "JIYI_RATES_URL", "HF_ENDPOINT"):
        monkeypatch.setenv(name, dead_url())
    # Loopback needs no certificates, and each HTTP client would spend 30 ms on reading the system's.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    monkeypatch.setenv("LANGUAGE", "en")
    monkeypatch.setenv("JIYI_EMBEDDINGS", "none")
    monkeypatch.setenv("JIYI_TIME_ZONE", "Asia/Shanghai")
    monkeypatch.setenv("PYTHON_DOTENV_DISABLED", "1")
    monkeypatch.setenv("PYTHONPATH", python_path)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model_cache(monkeypatch, tmp_path):
    """Empty caches for fetched and converted models. huggingface-hub has read the environment once and for all."""
    monkeypatch.setattr("jiyi.memory.recall.embeddings.user_cache_path", lambda *_, **__: tmp_path / "cache")
    hub = {"CACHE": str(tmp_path / "hub"), "OFFLINE": False, "DISABLE_TELEMETRY": True, "DISABLE_IMPLICIT_TOKEN": True}
    for name, value in hub.items():
        monkeypatch.setattr(f"huggingface_hub.constants.HF_HUB_{name}", value)


@pytest.fixture
def shared():
    """The folder of cases and data sets that lies beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is absent: its data is not part of this project")
    return folder


@pytest.fixture
def model(isolated, monkeypatch, request):
    """A loopback model that the environment names. Ask for it before `memory` or `agent`. A parameter is its class."""
    with getattr(request, "param", Model)() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def memory(isolated, tmp_path):
    with jiyi.Memory(tmp_path / "store") as opened:
        yield opened


@pytest.fixture
def agent(memory):
    return jiyi.Agent(memory)


@pytest.fixture
def outage(monkeypatch):
    """`with outage(memory, "write")`: the store refuses those kinds of transaction for a while."""

    def refuse(**_):
        raise StoreError("The store cannot be used: the disk is full.")

    @contextmanager
    def during(memory, *kinds):
        with monkeypatch.context() as patch:
            for kind in kinds:
                patch.setattr(memory._services.database, kind, refuse)
            yield

    return during


@pytest.fixture(scope="session")
def real_embedder():
    """The default model, if this machine has fetched it. No test downloads it."""
    from jiyi.memory.recall import embeddings

    if not embeddings.is_ready():
        pytest.skip("the default embedding model has not been fetched")
    return embeddings.load(threads=1)
