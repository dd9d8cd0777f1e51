"""The `--store` option, and the fixtures of the tests that need PostgreSQL or Redis."""

import os
from pathlib import Path

import pytest

from benchmarks import redis_server
from benchmarks.cluster import Cluster, why_absent
from tests.stores import redirect, replay

TESTS = Path(__file__).parent.parent
_ABOUT_THE_FOLDER = [TESTS / "memory" / "files", TESTS / "tutorial"]


def pytest_addoption(parser):
    parser.addoption("--store", choices=["sqlite", "postgres"], default="sqlite", help="What the tests' stores are.")


def pytest_configure(config):
    config.addinivalue_line("markers", "embedded: about files or imports, so --store postgres leaves it out")


def pytest_collection_modifyitems(config, items):
    if config.option.store == "postgres":
        left_out = [item for item in items if _is_embedded(item)]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if not _is_embedded(item)]


def _is_embedded(item):
    return item.get_closest_marker("embedded") or any(map(item.path.is_relative_to, _ABOUT_THE_FOLDER))


@pytest.fixture(autouse=True)
def replayed_migrations(request, monkeypatch):
    """The tests of the store itself run Alembic every time."""
    if not request.path.is_relative_to(TESTS / "store"):
        monkeypatch.setattr("jiyi.store.migrations.upgrade", replay.upgrade)


@pytest.fixture(scope="session")
def session_cluster():
    if reason := why_absent():
        pytest.skip(reason)
    # What a killed server has written stays in the system's cache, so only a power cut would need fsync.
    with Cluster(fsync="off") as started:
        yield started


@pytest.fixture
def cluster(session_cluster):
    """A running PostgreSQL, which the test may stop. `cluster.new_store()` is a URL for `Memory`."""
    yield session_cluster
    session_cluster.start()


@pytest.fixture(scope="session", autouse=True)
def python_path(request):
    """PYTHONPATH for the processes that tests start."""
    if request.config.option.store == "sqlite":
        yield str(TESTS.parent)
        return
    cluster = request.getfixturevalue("session_cluster")
    (cluster.folder / "opened").touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(redirect.URL, cluster.url())
        patch.setenv(redirect.LIST, str(cluster.folder / "opened"))
        patch.setattr("jiyi.memory.memory.open_database", redirect.install())
        patch.syspath_prepend(startup := TESTS / "stores" / "startup")  # Some children are given this process's path.
        yield os.pathsep.join(map(str, (TESTS.parent, startup)))


@pytest.fixture(scope="session")
def session_redis():
    if reason := redis_server.why_absent():
        pytest.skip(reason)
    with redis_server.RedisServer() as started:
        yield started


@pytest.fixture
def redis(session_redis, isolated, monkeypatch):
    """An empty Redis that the environment names, which the test may kill. Ask for it before `memory` or `agent`."""
    session_redis.start()
    session_redis.client.flushall()
    monkeypatch.setenv("JIYI_REDIS_URL", session_redis.url)
    yield session_redis
    Path(session_redis.folder, "dump.rdb").unlink(missing_ok=True)
