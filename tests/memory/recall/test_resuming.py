import gzip
import json
from datetime import timedelta

import pytest

from jiyi.memory.recall import cues
from jiyi.text import fold
from tests.talk import say


@pytest.fixture
def busy(clock, memory, user):
    say(user, "Atlas needs a schema for invoices.", session="atlas", answer="Drafted. The indexes come next.")
    clock.wait(days=1)
    for number, text in enumerate(["I need to finish the pandas course.", *["Write a section on groupby"] * 12]):
        with user.turn(f"{text} ({number})", "course") as turn:
            turn.finish(f"Section {number} is written.")
    memory.flush()
    say(user, "An old chat that was imported late.", session="old", at=clock.now - timedelta(days=400))
    clock.wait(days=7)
    return user


@pytest.mark.parametrize(
    "question",
    [
        "Where did we leave off?",
        "ok where were we",
        "What did we talk about last time?",
        "我们上次的工作进度到哪儿了？",
        "接着聊",
    ],
)
def test_the_last_sessions_summary_and_end_are_recalled(busy, question):
    block = busy.context(question, "new").recalled_block
    assert "finish the pandas course" in block and "Section 12 is written" in block
    assert "Atlas" not in block and "imported" not in block


@pytest.mark.parametrize("question", ["Where did we leave off with Atlas?", "Atlas 的进度到哪儿了"])
def test_a_project_that_is_named_gets_its_own_session(busy, question):
    block = busy.context(question, "new").recalled_block
    assert "The indexes come next" in block and "Section 12" not in block


def test_a_question_about_a_period_gets_what_was_said_in_it(clock, busy):
    said = busy.context(f"What did we discuss on {clock.now - timedelta(days=8):%Y-%m-%d}?").recalled
    assert [hit.text for hit in said] == ["Atlas needs a schema for invoices."]


@pytest.mark.parametrize(
    "question",
    [
        "用Python写一个进度条",
        "上次世界杯冠军是谁",
        "马上回来",
        "Where are we going for dinner?",
        "Can I leave off the cheese?",
    ],
)
def test_an_ordinary_request_in_like_words_gets_no_session(busy, question):
    assert "Section 12" not in str(busy.context(question, "new"))


def test_a_greeting_does_not_hide_the_last_session(clock, busy):
    for session in ("hi", "Where did we leave off?"):
        say(busy, session, session=session)
        clock.wait(hours=1)
    assert "Section 12" in busy.context("Where were we?", "new").recalled_block


def test_it_keeps_to_a_small_budget_and_to_what_is_not_forgotten(busy):
    assert all(busy.context("Where did we leave off?", budget=most).tokens <= most for most in (100, 300, 600))
    busy.forget(session="course")
    assert "pandas" not in str(busy.context("Where did we leave off?"))


def test_few_ordinary_requests_are_taken_for_such_a_question(shared):
    with gzip.open(shared / "cases/harmless/requests.jsonl.gz", "rt", encoding="utf-8") as file:
        said = [fold(json.loads(line)["text"]) for line in file]
    assert sum(cues.holds(cues.RESUMING, text) for text in said) < len(said) / 1000
