import json
import re
import threading

import pytest

from jiyi import Agent, Memory
from tests.loopback.model import refusal
from tests.talk import files_holding, say


def talk(agent, numbers):
    for number in numbers:
        agent.ask(f"topic {number}", user="u", session="s")
        agent.memory.flush()


def given(call):
    data = json.loads(call["messages"][1]["content"])
    return data["summary"], [int(n) for n in re.findall(r"topic (\d+)", json.dumps(data["new_rounds"]))]


def summary(memory):
    return memory.user("u").context("", session="s").summary


def test_each_call_gets_the_last_summary_and_only_the_new_rounds(model, agent):
    model.default_background = lambda _: f"summary {len(model.background_calls)}"
    talk(agent, range(60))
    expected = [(f"summary {n}" if n else "", list(range(6 * n, 6 * n + 6))) for n in range(10)]
    assert [given(call) for call in model.background_calls] == expected
    assert '{"summary": "summary 9"}' in model.turns[-1]["messages"][0]["content"]


@pytest.mark.parametrize("failure", [refusal(503, "Overloaded"), "", "<think>no end"])
def test_a_failure_changes_nothing_and_the_retry_covers_the_same_rounds(model, agent, memory, failure):
    model.default_background = "first"
    talk(agent, range(6))
    model.default_background = failure
    talk(agent, range(6, 12))
    assert summary(memory) == "first"
    model.default_background = "second"
    memory.flush()
    assert summary(memory) == "second"
    assert given(model.background_calls[-1]) == ("first", list(range(6, 12)))


def test_while_summaries_fail_extracts_stand_in(model, agent, memory):
    model.default_background = ""
    agent.ask("I still need to book the dentist.", user="u", session="s")
    talk(agent, range(15))
    assert "dentist" in model.turns[-1]["messages"][0]["content"]


def test_another_process_takes_up_a_summary_that_was_left_undone(model, tmp_path):
    model.default_background = ""
    with Memory(tmp_path) as memory:
        talk(Agent(memory), range(6))
    model.default_background = "done"
    with Memory(tmp_path) as memory:
        talk(Agent(memory), [6])
        assert summary(memory) == "done"
    assert given(model.background_calls[-1]) == ("", list(range(7)))


def test_a_slow_summary_holds_up_no_turn_and_cannot_bring_back_what_was_forgotten(model, agent, memory, tmp_path):
    asked, go = threading.Event(), threading.Event()
    model.background.append(lambda _: (asked.set(), go.wait()) and "Lives in Leeds.")
    for text in ["I live in Leeds.", *"abcdef"]:
        agent.ask(text, user="u", session="s")
    asked.wait()
    memory.user("u").forget(about="Leeds")
    go.set()
    memory.flush()
    assert files_holding(tmp_path, "Leeds") == []


def test_adding_messages_calls_no_model(model, agent, memory):
    say(memory.user("u"), *(f"topic {n}" for n in range(50)), answer="ok")
    memory.flush()
    assert model.requests == []


def test_with_no_model_the_summary_keeps_preferences_facts_and_open_items_over_remarks(agent, memory):
    kept = ["我喜欢喝咖啡。", "我住在郑州。", "下周还要交年度报告。"]
    for text in [*kept, "你好", "现在几点？", *(f"窗外第{n}棵树的叶子看起来比别的树更绿一些。" for n in range(40))]:
        agent.ask(text, user="u", session="s")
    memory.flush()
    lines = summary(memory).splitlines()
    assert lines[:3] == kept and 3 < len(lines) < 30
    assert "你好" not in lines and "现在几点？" not in lines
