"""Turns that are answered while the store cannot be written."""

from contextlib import ExitStack

import pytest

from jiyi import Agent, Memory
from tests.server.serving import until
from tests.talk import files_holding, say


def texts(memory):
    return [message.text for message in memory.user("default").messages("default")]


@pytest.mark.parametrize("broken", [["write"], ["read", "write"]])
@pytest.mark.parametrize("then", ["next turn", "flush", "close", "waiting"])
def test_they_are_saved_in_order_with_their_facts_when_the_store_is_back(
    model, memory, agent, outage, monkeypatch, broken, then
):
    monkeypatch.setattr("jiyi.memory.background.RETRY_SECONDS", 0.05 if then == "waiting" else 600)
    with outage(memory, *broken):
        replies = [agent.ask(text) for text in ("I live in Leeds.", "I moved to Cork.")]
    assert all("will be saved" in reply.warnings[0] for reply in replies)
    {
        "next turn": lambda: agent.ask("Hello"),
        "flush": memory.flush,
        "close": memory.close,
        "waiting": lambda: until(lambda: len(texts(memory)) == 4),
    }[then]()
    assert texts(memory)[:4] == ["I live in Leeds.", "OK.", "I moved to Cork.", "OK."]
    assert memory.user("default").profile() == {"city": "Cork"}


def test_an_answer_whose_question_was_saved_joins_it(model, memory, agent, outage):
    with ExitStack() as stack:
        model.script.append(lambda _: stack.enter_context(outage(memory, "write")) or "Late.")
        assert "answer was not saved" in agent.ask("Hello").warnings[0]
    memory.flush()
    assert texts(memory) == ["Hello", "Late."]


def test_a_full_queue_keeps_what_it_has_promised_and_promises_no_more(model, memory, agent, outage, monkeypatch):
    monkeypatch.setattr("jiyi.memory.background.MOST_TURNS", 2)
    with outage(memory, "write"):
        assert ["will be saved" in agent.ask(text).warnings[0] for text in "abc"] == [True, True, False]
        assert memory.flush() is False
    assert memory.flush() and texts(memory)[::2] == ["a", "b"]


def test_an_incognito_turn_is_not_kept(model, memory, agent, outage):
    with outage(memory, "write"):
        agent.ask("I like jazz.", incognito=True)
    memory.flush()
    assert texts(memory) == []


@pytest.mark.parametrize("what", [{"about": "Leeds"}, {"session": "default"}, {"everything": True}])
@pytest.mark.parametrize("elsewhere", [False, True])
def test_forgetting_reaches_them_from_this_process_or_another(model, memory, outage, tmp_path, what, elsewhere):
    say(memory.user("default"), "I live in Leeds.", session="default")
    model.script.append("Yes, Leeds is wet.")
    with Memory(tmp_path / "store") as other, outage(memory, "write"):
        Agent(memory).ask("Is it wet in Leeds?")
        if elsewhere:
            other.user("default").forget(**what)
    if not elsewhere:
        memory.user("default").forget(**what)
    assert memory.flush()
    assert files_holding(tmp_path, "Leeds") == []
    assert ("Is it wet in [forgotten]?" in texts(memory)) == ("about" in what)
