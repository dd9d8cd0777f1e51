"""How the run as a whole is kept short."""

import gc
import itertools
import os

import pytest

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_folders = itertools.count()


def pytest_configure():
    """At Python's own rate, looking through LangChain's objects for garbage takes a tenth of the run."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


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
