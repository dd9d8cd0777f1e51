from datetime import date

import pytest
from langchain_core.messages import HumanMessage, SystemMessage

from jiyi.memory.facts.statements import read_statements
from jiyi.memory.notes import Note, memory_block, recalled_block, today_line
from jiyi.offline import OfflineModel
from tests.loopback.frankfurter import Frankfurter
from tests.loopback.open_meteo import OpenMeteo
from tests.offline.playing import NOW, conversations, play, tools_at


@pytest.fixture(scope="module")
def tools():
    with OpenMeteo(limit=10_000) as weather, Frankfurter() as rates:
        yield tools_at(weather, rates)


@pytest.mark.parametrize("conversation", conversations("answers.txt") + conversations("session.txt"), ids=str)
def test_a_plain_history_gets_the_right_reply(conversation, tools):
    assert not list(conversation.faults(*play(conversation.turns, tools)))


@pytest.mark.parametrize("conversation", conversations("answers.txt"), ids=str)
def test_recalled_lines_give_the_same_answer_as_the_window(conversation):
    *earlier, question = conversation.turns
    facts = {each.key: each for text in earlier for each in read_statements(text)}
    memory = [
        Note(key, each.value) if key in ("name", "city") else Note(each.kind, each.text)
        for key, each in facts.items()
        if not each.retracts and each.kind in ("identity", "preference", "safety")
    ]
    recalled = [Note("user", text, date(2026, 5, day)) for day, text in enumerate(earlier, 1)]
    system = f"{memory_block(memory)}\n{today_line(NOW)}"
    prompt = [SystemMessage(system), HumanMessage(recalled_block(recalled, question) + question)]
    assert not list(conversation.faults(OfflineModel().invoke(prompt).text, []))
