import pytest


@pytest.fixture
def user(memory):
    return memory.user("ming")
