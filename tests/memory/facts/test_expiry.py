from datetime import timedelta

import pytest

from jiyi import Agent, JiyiError, Memory, Settings
from tests.talk import files_holding, say


def held(user):
    return [fact.kind for fact in user.facts()]


def test_each_kind_lapses_in_its_own_time_and_its_source_stays_searchable(user, clock):
    say(user, "My name is Ann.", "I'm allergic to peanuts.", "Always answer in French.", "I like oolong.")
    say(user, "Remember that the car is on level 3 today.")
    lasting = ["identity", "safety", "instruction"]
    assert held(user) == [*lasting, "preference", "working"]
    clock.wait(hours=25)
    assert held(user) == [*lasting, "preference"]
    clock.wait(days=3000)
    assert held(user) == lasting
    assert [hit.kind for hit in user.search("oolong")] == ["message"]
    assert "oolong" not in user.context("Hello").memory_block
    assert [fact.until is not None for fact in user.facts(history=True)] == [False] * 3 + [True] * 2


@pytest.mark.parametrize("again", ["I like oolong.", "Where can I buy oolong?"])
def test_saying_or_using_a_preference_renews_it(memory, agent, user, clock, again):
    say(user, "I like oolong.", "I like jazz.")
    clock.wait(days=60)
    agent.ask(again, user=user.id)
    clock.wait(days=60)
    assert user.profile() == {"preferences": {"oolong": "likes"}}


def test_a_turn_or_a_clean_moves_lapsed_facts_into_history(memory, agent, user, clock):
    say(user, "I like oolong.")
    say(memory.user("other"), "I like jazz.")
    clock.wait(days=91)
    agent.ask("Hello", user=user.id)
    assert (memory.clean().facts, memory.clean().facts) == (1, 0)


def test_lifetimes_are_settable():
    expiry = Settings.from_env({"JIYI_EXPIRY": " Preference = never，identity=365 days "}).expiry
    assert expiry == {"working": timedelta(hours=24), "preference": None, "identity": timedelta(days=365)}


@pytest.mark.parametrize("text", ["soon", "mood=3d", "working=0h", "working=5"])
def test_a_wrong_lifetime_is_refused_with_an_example(text):
    with pytest.raises(JiyiError, match=r"JIYI_EXPIRY .* such as"):
        Settings.from_env({"JIYI_EXPIRY": text})


def test_retention_erases_old_rounds_by_itself_and_keeps_their_facts(tmp_path, clock, monkeypatch):
    with Memory(tmp_path, clock=clock) as memory:
        for text in ("My name is Ann.", *["The ladder is in the garage."] * 7):
            Agent(memory).ask(text, user="u", session="long")
        say(memory.user("absent"), "The spade is in the shed.")
        clock.wait(days=20)
        say(memory.user("u"), "The bus leaves at nine.", session="long")
    clock.wait(days=11)
    monkeypatch.setenv("JIYI_RETENTION_DAYS", "30")
    with Memory(tmp_path, clock=clock) as memory:
        say(memory.user("someone"), "Hello")
        memory.flush()
        assert [message.text for message in memory.user("u").messages("long")] == ["The bus leaves at nine."]
        assert (memory.user("u").profile(), memory.user("absent").sessions()) == ({"name": "Ann"}, [])
        assert files_holding(tmp_path, "garage") == files_holding(tmp_path, "spade") == []
