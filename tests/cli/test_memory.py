import json
from types import SimpleNamespace

import pytest

from jiyi import Memory
from tests.talk import files_holding, say


@pytest.fixture(autouse=True)
def filled(isolated):
    with Memory() as memory:
        say(memory.user("default"), "I live in Leeds.", "I moved to Cork.", "The ladder is in the garage.")
        say(memory.user("other"), "I like jazz.")


def test_facts_are_listed_with_their_history_and_source(jiyi):
    (fact,) = json.loads(jiyi("memory", "list", "--json").out)
    assert "Leeds" not in jiyi("memory", "list").out
    assert [line.split()[-1] for line in jiyi("memory", "history", fact["id"]).out.splitlines()] == [
        "Fact",
        "Leeds",
        "Cork",
    ]
    assert "I moved to Cork." in jiyi("memory", "show", fact["id"]).out
    assert "I moved to Cork." in jiyi("memory", "show", fact["source"]).out


def test_a_search_can_say_why(jiyi):
    plain, explained = jiyi("memory", "search", "ladder").out, jiyi("memory", "search", "ladder", "--explain").out
    assert "garage" in plain.splitlines()[1] and "garage" in explained.splitlines()[1]
    assert "= +" in explained.splitlines()[2]
    assert json.loads(jiyi("memory", "search", "ladder", "--explain", "--json").out)[0]["reasons"]


def test_a_fact_is_added_edited_and_forgotten(jiyi, tmp_path):
    added = json.loads(jiyi("memory", "add", "Keeps bees", "--json").out)
    edited = json.loads(jiyi("memory", "edit", added["id"], "Keeps goats", "--json").out)
    assert "bees" not in jiyi("memory", "list").out
    assert "Facts erased: " in jiyi("memory", "forget", edited["id"]).out
    assert files_holding(tmp_path, "goats") == []


@pytest.mark.parametrize("arguments", [(), ("f1", "--about", "x"), ("--everything",), ("f3",), ("nonsense",)])
def test_an_unclear_unconfirmed_or_foreign_forget_erases_nothing(jiyi, arguments):
    result = jiyi("memory", "forget", *arguments)
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert "Cork" in jiyi("memory", "list").out and "jazz" in jiyi("memory", "list", "-u", "other").out


def test_sessions_are_listed_until_everything_is_forgotten(jiyi):
    assert [(one["id"], one["rounds"]) for one in json.loads(jiyi("sessions", "--json").out)] == [("s", 3)]
    assert jiyi("sessions").out.splitlines()[1].startswith("3 ")
    jiyi("memory", "forget", "--everything", "--yes")
    assert jiyi("sessions")[1:] == ("", "default has no sessions.\n")


def test_stored_text_stays_text(jiyi):
    jiyi("memory", "add", "Keeps [bold]bees[/bold] :smile: \x1b[2J")
    assert "Keeps [bold]bees[/bold] :smile: \\x1b[2J" in jiyi("memory", "list").out


def test_clean_says_what_it_did(jiyi, monkeypatch):
    monkeypatch.setenv("JIYI_RETENTION_DAYS", "0.000000001")
    assert json.loads(jiyi("memory", "clean", "--json").out) == {"facts": 0, "messages": 4}


def test_reading_makes_no_store(jiyi, tmp_path):
    assert "no memory at" in jiyi("memory", "list", "--store", "elsewhere").err
    assert not (tmp_path / "elsewhere").exists()


def test_chat_takes_commands_and_stores_none_of_them(jiyi, tmp_path):
    out = jiyi("chat", stdin="/memory\n/memory ladder\n/forget where I live\n/FORGET garage\n").out
    assert "Cork" in out and "garage" in out
    assert [text for text in ("Cork", "Leeds", "garage", "/forget") if files_holding(tmp_path, text)] == []


@pytest.mark.parametrize("what", [["--about", "Cork"], ["--everything"]])
def test_a_dry_run_shows_what_would_go_and_erases_nothing(jiyi, what):
    out = jiyi("memory", "forget", *what, "--dry-run").out
    assert "Lives in Cork" in out and "I moved to Cork." in out and "Nothing was erased" in out
    assert "Cork" in jiyi("memory", "list").out


def test_a_review_says_first_how_many_calls_it_takes_and_makes_none_without_a_yes(model, jiyi, monkeypatch):
    told = "Calls to the model that this takes: 1."
    piped = jiyi("memory", "review", stdin="y\n")
    assert piped.code == 1 and told in piped.err and "--yes" in piped.err
    with monkeypatch.context() as patch:
        patch.setattr("jiyi.cli.memory.sys", SimpleNamespace(stdin=SimpleNamespace(isatty=lambda: True)))
        assert "No call was made" in jiyi("memory", "review", stdin="n\n").err
    assert model.requests == []
    model.background.append('{"facts": []}')
    agreed = jiyi("memory", "review", "--yes")
    assert agreed.code == 0 and told in agreed.err and len(model.requests) == 1


def test_a_review_with_no_model_says_what_is_missing(jiyi):
    result = jiyi("memory", "review", "--yes")
    assert result.code == 1 and "needs OPENAI_API_KEY" in result.err


def test_forgetting_reaches_redis_or_fails_and_says_what_is_left(redis, jiyi):
    jiyi("ask", "I live in Leeds and I like tea.")
    assert redis.client.keys("jiyi:window:*")
    assert jiyi("memory", "forget", "--about", "Leeds").code == 0 and not redis.client.keys("jiyi:window:*")
    redis.kill()
    result = jiyi("memory", "forget", "--about", "tea")
    assert result.code == 1 and "erased from the store, but Redis" in result.err
