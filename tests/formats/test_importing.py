import json
import subprocess
import sys

import pytest

from jiyi.formats import import_file
from tests.formats.samples import CONVERSATIONS, START, chatgpt, langchain, load, say, texts

every_format = pytest.mark.parametrize("make", CONVERSATIONS.values(), ids=CONVERSATIONS)


@every_format
def test_repeats_are_kept_and_a_later_export_adds_only_its_news(memory, make):
    said = ["go on", "ok", "go on", "ok"]
    assert load(memory, make(*said)).added == {"messages": 4}
    again = load(memory, make(*said))
    assert (again.added, again.skipped) == ({}, {"known": 4})
    assert load(memory, make(*said, "go on", "done")).added == {"messages": 2}
    assert not load(memory, make(*said[:2])).added
    assert texts(memory) == [*said, "go on", "done"]


@every_format
def test_one_user_s_import_does_not_count_for_another(memory, make):
    load(memory, make("hello"), user="a")
    load(memory, make("hello"), user="b")
    assert texts(memory, "a") == texts(memory, "b") == ["hello"]


@every_format
def test_an_old_statement_never_replaces_a_newer_fact(memory, make):
    say(memory, "I live in Leeds.", session="live")
    load(memory, make("I live in York.", "Nice."))
    user = memory.user("ming")
    assert user.profile()["city"] == "Leeds"
    assert {fact.value for fact in user.facts(history=True)} == {"Leeds", "York"}


@every_format
def test_the_later_statement_in_a_conversation_wins_across_exports(memory, make):
    load(memory, make("I live in York.", "Nice."))
    load(memory, make("I live in York.", "Nice.", "I moved to Bath."))
    assert memory.user("ming").profile()["city"] == "Bath"


def test_undated_messages_are_older_than_dated_imports(memory):
    load(memory, [chatgpt("I live in York.")])
    load(memory, langchain("I live in Bath."))
    assert memory.user("ming").profile()["city"] == "York"


def test_what_was_taken_back_stays_so_when_the_newest_conversation_comes_first(memory):
    newer = chatgpt("I no longer live in York.", name="new", start=START + 100)
    load(memory, [newer, chatgpt("I live in York.", name="old")])
    user = memory.user("ming")
    assert (user.facts(), len(user.facts(history=True))) == ([], 1)


@every_format
def test_a_message_past_the_limit_is_stored_in_parts(memory, make):
    long = "word " * 90_000
    report = load(memory, make("hello", long))
    assert (report.split, "".join(texts(memory)[1:])) == (1, long)
    assert max(map(len, texts(memory))) <= 200_000
    assert not load(memory, make("hello", long)).added


def test_progress_rises_to_the_size_of_the_file(memory):
    data, seen = json.dumps([chatgpt("hello", "word " * 120_000)]).encode(), []
    load(memory, data, progress=lambda done, total, report: seen.append((done, total)))
    assert len(seen) > 2
    assert seen == sorted(seen)
    assert seen[-1] == (len(data), len(data))


@pytest.mark.usefixtures("warm_python")
def test_an_import_that_was_killed_goes_on_where_it_stopped(memory, tmp_path):
    said = [f"line {number} " + "word " * 1000 * (number % 2) for number in range(1200)]
    path = tmp_path / "conversations.json"
    path.write_text(json.dumps([chatgpt(*said[i : i + 20], name=f"c{i}") for i in range(0, 1200, 20)]))
    script = (
        "import os, jiyi, jiyi.formats\n"
        "jiyi.formats.import_file(jiyi.Memory('store'), 'conversations.json', user='ming',"
        " progress=lambda done, total, report: report.added and os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", script], timeout=120).returncode == 9
    kept = len(texts(memory))
    assert 0 < kept < 1200
    assert import_file(memory, path, user="ming").added == {"messages": 1200 - kept}
    assert texts(memory) == said
