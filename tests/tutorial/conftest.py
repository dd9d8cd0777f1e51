import importlib
import sys

import pytest


@pytest.fixture
def tutorial(isolated):
    """agent_with_memory, imported afresh. Ask for `model` before it."""
    sys.modules.pop("agent_with_memory", None)
    module = importlib.import_module("agent_with_memory")
    yield module
    if module._parts._memory:
        module._parts._memory.close()
    del sys.modules["agent_with_memory"]
