import json
import re
from pathlib import Path

import pytest

from jiyi import Agent, JiyiError
from tests.loopback.model import call, refusal


@pytest.fixture(autouse=True)
def store(isolated, monkeypatch, tmp_path):
    monkeypatch.setenv("JIYI_STORE", str(tmp_path / "store"))


def questions(result):
    return [turn["question"] for turn in json.loads(result.out)]


def test_a_turn_is_shown_as_recalled_planned_and_executed(model, agent, jiyi):
    agent.ask("The parcel went to Oslo yesterday.", "ann", "old")
    model.script.extend([call("get_weather", city="Oslo"), "No idea."])
    agent.ask("Where did the parcel go?", "ann", "new")
    expected = (
        r"user ann, session new\nQuestion\n  Where did the parcel go\?\nRecalled\n.*The parcel went to Oslo.*"
        r"Planned\n  1\. loopback-1: call get_weather \([\d.]+ m?s; tokens 111 in, 7 out\)\n  2\. loopback-1: answer.*"
        r'Executed\n  1\. get_weather\(city="Oslo"\) \([\d.]+ m?s\)\n     -> \{"ok": false.*'
        r"Answer\n  No idea\.\nTotal\n  [\d.]+ m?s; tokens 222 in, 14 out\n$"
    )
    assert re.search(expected, jiyi("trace").out, re.DOTALL)


def test_labels_follow_each_turns_language_and_estimates_are_marked(agent, jiyi):
    agent.ask("Hello there.")
    agent.ask("你好。")
    english, chinese = jiyi("trace", "--last", "2").out.split("\n\n")
    assert all(word in english for word in ("Recalled", "estimated"))
    assert all(word in chinese for word in ("回忆", "规划", "执行", "估算"))


def test_the_latest_turns_are_found_whoever_took_them(model, agent, memory, jiyi):
    for text, user, session in [("1", "ann", "a"), ("2", "bob", "a"), ("3", "ann", "b"), ("4", None, "ann")]:
        agent.ask(text, user, session)
    memory.user("bob").add([{"role": "user", "content": "imported"}], "a")
    for number in range(30):
        memory.user(f"u{number}").add([{"role": "user", "content": "imported"}])
    assert "guest session ann" in jiyi("trace").out
    assert questions(jiyi("trace", "--json", "--last", "3")) == ["2", "3", "4"]
    assert questions(jiyi("trace", "--json", "--last", "9" * 30, "--session", "a")) == ["1", "2"]
    assert questions(jiyi("trace", "--json", "--last", "9", "--user", "ann")) == ["1", "3"]
    assert questions(jiyi("trace", "--json", "--user", "ann", "--session", "a")) == ["1"]
    assert jiyi("trace", "--user", "nobody") == (0, "", "No turn was found.\n")


def test_a_failed_turn_shows_its_error(model, memory, jiyi):
    model.script.append(refusal(401, "No."))
    with pytest.raises(JiyiError) as failed:
        Agent(memory).ask("hi")
    assert f"Error\n  {failed.value}\n" in jiyi("trace").out


def test_stored_text_can_neither_steer_the_terminal_nor_forge_a_section(model, agent, jiyi):
    model.script.extend([call("get_weather", city="\x9b2J"), "\x1b[31m{0}\nError"])
    agent.ask("[red]hi\x07\nError", "\x1b[2J\nError", "{at}")
    out = jiyi("trace").out
    assert out.replace("\n", "").isprintable()
    assert "[red]hi" in out
    assert "\nError" not in out


def test_with_no_store_it_says_so_and_creates_nothing(jiyi):
    assert "no memory" in jiyi("trace").err
    assert json.loads(jiyi("trace", "--json").out) == []
    assert not list(Path().iterdir())


@pytest.mark.embedded
def test_a_damaged_store_is_an_error(jiyi):
    Path("store").mkdir()
    Path("store/memory.db").write_text("not a database" * 100)
    code, _, err = jiyi("trace")
    assert (code, "damaged" in err) == (1, True)
