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


def test_it_keeps_to_a_small_budget_and_to_what_is_not_forgotten(busy):
    assert busy.context("Where did we leave off?", budget=300).tokens <= 300
    busy.forget(session="course")
    assert "pandas" not in str(busy.context("Where did we leave off?"))


def test_few_ordinary_requests_are_taken_for_such_a_question(shared):
    with gzip.open(shared / "cases/harmless/requests.jsonl.gz", "rt", encoding="utf-8") as file:
        said = [fold(json.loads(line)["text"]) for line in file]
    assert sum(cues.holds(cues.RESUMING, text) for text in said if len(text) <= 200) < len(said) / 100
