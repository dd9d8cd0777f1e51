"""How the run as a whole is kept short."""

import gc
import itertools
import os
import shutil

import pytest

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_IN_MEMORY, _ROOM = "/dev/shm", 2 * 2**30
_SLOW_FIXTURES = ["warm_executable", "session_cluster", "browser"]
_folders = itertools.count()


def pytest_configure():
    # At Python's own rate, looking through LangChain's objects for garbage takes a tenth of the run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Stores wait for the disk at each turn, which only a power cut could tell from memory.
    if os.access(_IN_MEMORY, os.W_OK) and shutil.disk_usage(_IN_MEMORY).free > _ROOM:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", _IN_MEMORY)


def pytest_collection_modifyitems(items):
    """Tests that share a slow fixture run together, so that few workers set it up, and first, since they are long."""
    items.sort(key=lambda item: [name not in item.fixturenames for name in _SLOW_FIXTURES])


def pytest_collection_finish():
    gc.freeze()


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since at any moment some test waits for a disk, a server or a time-out."""
    cores = yield
    return cores if "PYTEST_XDIST_AUTO_NUM_WORKERS" in os.environ else cores + 1


@pytest.fixture
def tmp_path(tmp_path_factory):
    """To choose a number, pytest's own lists the folders of all the tests so far."""
    return tmp_path_factory.mktemp(f"test{next(_folders)}", numbered=False)
