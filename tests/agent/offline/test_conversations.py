import pytest

from tests.agent.offline.playing import conversations, play, tools_at
from tests.loopback.frankfurter import Frankfurter
from tests.loopback.open_meteo import OpenMeteo


@pytest.fixture(scope="module")
def tools():
    with OpenMeteo(limit=10_000) as weather, Frankfurter() as rates:
        yield tools_at(weather, rates)


@pytest.mark.parametrize("conversation", conversations("answers.txt") + conversations("session.txt"), ids=str)
def test_a_plain_history_gets_the_right_reply(conversation, tools):
    assert not list(conversation.faults(*play(conversation.turns, tools)))
