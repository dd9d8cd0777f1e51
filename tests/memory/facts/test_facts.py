from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from jiyi import Memory
from tests.talk import say

THEN = datetime(2020, 1, 1, tzinfo=UTC)


def test_the_profile_is_taken_from_the_users_statements(user):
    (source,) = say(user, "我叫小明，我住在郑州，我喜欢喝咖啡。")
    assert user.profile() == {"name": "小明", "city": "郑州", "preferences": {"咖啡": "喜欢"}}
    assert {fact.source for fact in user.facts()} == {source}


def test_neither_a_question_nor_the_assistant_makes_a_fact(user):
    say(user, "我住在哪里？", answer="我叫小助手，我住在云端。")
    assert user.facts(history=True) == []


def test_a_new_value_retires_the_old_one_and_nothing_else(user):
    say(user, "My name is Ada.", "I live in Leeds.", "I moved to Cork.")
    assert user.profile() == {"name": "Ada", "city": "Cork"}
    assert [fact.value for fact in user.facts(history=True) if fact.until] == ["Leeds"]


def test_a_repeat_merges(user):
    say(user, "I live in Leeds.", "i live in leeds")
    assert len(user.facts(history=True)) == 1


def test_an_older_statement_never_replaces_a_newer_fact(user):
    say(user, "I live in Cork.")
    say(user, "I live in Leeds.", at=THEN)
    cork, leeds = user.facts(history=True)
    assert user.profile() == {"city": "Cork"}
    assert (leeds.since, leeds.until) == (THEN, cork.since)


def test_what_is_said_after_the_clock_went_back_still_replaces(tmp_path):
    times = [THEN]
    with Memory(tmp_path, clock=lambda: times[-1]) as memory:
        say(memory.user("u"), "I live in Leeds.")
        times.append(THEN - timedelta(days=1))
        say(memory.user("u"), "I live in Cork.")
        assert memory.user("u").profile() == {"city": "Cork"}


def test_threads_that_remember_the_same_thing_make_one_fact(user):
    with ThreadPoolExecutor(4) as pool:
        facts = list(pool.map(user.remember, ["Drinks oolong"] * 8))
    assert [(fact.id, fact.text) for fact in user.facts()] == list({(fact.id, fact.text) for fact in facts})


def test_a_profile_that_is_set_reads_back_whole(user):
    say(user, "I live in Leeds.")
    profile = {"name": "Ada", "preferences": {"Theme": "dark", "foods": ["tofu"], "loud": False}, "age": 36}
    user.set_profile(profile | {"city": None})
    assert user.profile() == profile


def test_an_activity_merges_with_its_other_form_but_not_with_a_thing(user):
    say(user, "I like hiking.", "I love to hike.", "I like to swim.", "I enjoy swimming.")
    say(user, "I like fish.", "I like fishing.")
    assert set(user.profile()["preferences"]) == {"hiking", "swim", "fish", "fishing"}


@pytest.mark.parametrize(("text", "kind"), [("I hate peanuts", "safety"), ("Started the new job today", "note")])
def test_a_kind_that_is_given_holds_also_for_a_repeat(user, text, kind):
    user.remember(text)
    assert user.remember(text, kind=kind).kind == kind
    assert [fact.kind for fact in user.facts()] == [kind]
