from datetime import UTC, datetime, timedelta

import pytest

from jiyi import Memory


class Clock:
    def __init__(self):
        self.now = datetime(2026, 1, 1, tzinfo=UTC)

    def __call__(self):
        return self.now

    def wait(self, **time):
        self.now += timedelta(**time)


@pytest.fixture
def clock():
    """It stands still until a test moves it. `memory` goes by it in a test that asks for it."""
    return Clock()


@pytest.fixture
def memory(request, isolated, tmp_path):
    clock = request.getfixturevalue("clock") if "clock" in request.fixturenames else None
    with Memory(tmp_path / "store", clock=clock) as opened:
        yield opened


@pytest.fixture
def user(memory):
    return memory.user("ming")
