import json
from datetime import UTC, datetime, timedelta

import pytest

from jiyi import Agent, JiyiError, Memory, browsing
from jiyi.formats import history
from tests.formats.samples import CONVERSATIONS, START, chatgpt, encoded, exported, load, say, texts, tutorial
from tests.formats.test_privacy import FILES, assert_gone, every_forgetting

LONG_AGO = "2020-01-01T00:00:00Z"


def imports(memory, user="ming"):
    return browsing.imports(memory.user(user), None, 99, "en").items


def undo(memory, position=0, user="ming", **options):
    """By default the newest."""
    return history.undo(memory.user(user), imports(memory, user)[position].id, **options)


@pytest.fixture
def backup(tmp_path):
    with Memory(tmp_path / "source") as source:
        for text in ("I live in Zanzibar.", *"abcdef"):
            Agent(source).ask(text, user="ming", session="there")
        source.user("ming").remember("Likes tea")
        source.flush()
        return exported(source)


@pytest.mark.parametrize("name", [*FILES, "summary", "user_profile", "jiyi"])
def test_undoing_leaves_the_memory_as_it_was_and_the_file_can_come_again(memory, tmp_path, request, name):
    memory.user("ming").add([{"role": "user", "content": "I like jazz. hello", "at": LONG_AGO}], "own")
    summary = {"s": [{"role": "system", "content": "【对话摘要】Zanzibar"}, *tutorial("hello")["s"]]}
    file = (FILES | {"summary": summary, "user_profile": {"city": "Zanzibar"}}).get(name) or request.getfixturevalue(
        "backup"
    )
    before, added = exported(memory), load(memory, file).added
    shown = undo(memory, dry_run=True)
    assert (shown.messages, shown.facts) == (added["messages"], added["facts"])
    assert undo(memory) == shown
    assert (exported(memory), imports(memory)) == (before, [])
    assert_gone(memory, tmp_path / "store")
    assert load(memory, file).added == added


@every_forgetting
@pytest.mark.parametrize("name", ["chatgpt", "chat_history", "mem0", "jiyi"])
def test_what_was_forgotten_stays_out_when_an_undone_import_comes_again(memory, tmp_path, request, name, forget):
    file = FILES.get(name) or request.getfixturevalue("backup")
    load(memory, file)
    forget(memory.user("ming"))
    if imports(memory):
        undo(memory)
    load(memory, file)
    assert_gone(memory, tmp_path / "store")


def test_a_forgotten_short_answer_stays_out_too(memory):
    file = [chatgpt("Where?", "In Zanzibar.", "hello", "hi") | {"title": "Zanzibar"}]
    load(memory, file)
    memory.user("ming").forget(memory.user("ming").messages("chatgpt:c")[1].id)
    undo(memory)
    load(memory, file)
    assert texts(memory) == ["hello", "hi"]
    assert b"Zanzibar" not in exported(memory)


def test_what_the_user_said_during_and_after_an_import_stays_word_for_word(memory):
    chats = [chatgpt("I live in Truro.", "word " * 100_000, name=f"c{number}") for number in range(6)]
    said = []

    def meanwhile(done, total, report):
        said.append(f"Meanwhile {len(said)}")
        say(memory, said[-1], session="own")

    load(memory, chats, progress=meanwhile)
    say(memory, "Where do I live?", "You live in Truro.", session="chatgpt:c0")
    undo(memory)
    assert texts(memory) == [*said, "Where do I live?", "You live in Truro."]
    assert memory.user("ming").facts(history=True) == []


def test_a_fact_that_the_import_replaced_holds_again_unless_the_user_has_moved_on(memory):
    for name, later in (("stayed", []), ("moved", ["I live in Cork."])):
        memory.user(name).add([{"role": "user", "content": "I live in Derby.", "at": LONG_AGO}])
        load(memory, [chatgpt("I live in York.", "Oh.", "I moved to Truro.")], name)
        say(memory, *later, user=name)
        undo(memory, user=name)
    held = {user.id: [(fact.value, not fact.until) for fact in user.facts(history=True)] for user in memory.users()}
    assert held == {"stayed": [("Derby", True)], "moved": [("Derby", False), ("Cork", True)]}


def test_a_fact_holds_again_once_every_import_that_followed_it_is_undone(memory):
    memory.user("ming").add([{"role": "user", "content": "I live in Derby.", "at": LONG_AGO}])
    load(memory, [chatgpt("I moved to York.")])
    load(memory, [chatgpt("I moved to Truro.", name="d", start=START + 99)])
    undo(memory, 1)
    derby, truro = memory.user("ming").facts(history=True)
    assert (derby.replaced_by, memory.user("ming").profile()) == (truro.id, {"city": "Truro"})
    undo(memory)
    assert [(fact.value, fact.replaced_by) for fact in memory.user("ming").facts()] == [("Derby", None)]


def test_a_fact_that_the_import_took_back_holds_again(memory):
    memory.user("ming").add([{"role": "user", "content": "I live in Derby.", "at": LONG_AGO}])
    load(memory, [chatgpt("I no longer live in Derby.")])
    assert memory.user("ming").profile() == {}
    undo(memory)
    assert memory.user("ming").profile() == {"city": "Derby"}


@pytest.mark.parametrize("again", [say, lambda memory, text: memory.user("ming").remember(text)])
def test_a_fact_that_the_user_has_also_stated_stays(memory, again):
    load(memory, [chatgpt("I am allergic to peanuts. I live in York.")])
    again(memory, "I am allergic to peanuts.")
    assert [item.text for item in undo(memory).kept] == ["Allergic to peanuts"]
    (fact,) = memory.user("ming").facts()
    assert (fact.kind, bool(memory.user("ming").source(fact.id))) == ("safety", again is say)


@pytest.mark.parametrize("make", CONVERSATIONS.values(), ids=CONVERSATIONS)
def test_a_later_export_of_the_same_chats_is_undone_alone(memory, make):
    load(memory, make("go on", "ok"))
    load(memory, make("go on", "ok", "go on", "done"))
    undo(memory)
    assert texts(memory) == ["go on", "ok"]
    assert load(memory, make("go on", "ok", "go on", "done")).added == {"messages": 2}


def test_each_user_of_one_file_has_a_record_of_their_own_part_alone(memory):
    results = [{"id": name, "memory": f"Likes {name}", "user_id": name[:3]} for name in ("annatto", "bob", "bobbins")]
    load(memory, {"results": results}, user=None, name="bob and ann.json")
    assert [(one.name, one.status, one.report["added"]["messages"]) for one in imports(memory, "ann")] == [
        ("", "done", 1)
    ]
    with pytest.raises(JiyiError, match="no import with the id"):
        history.undo(memory.user("ann"), imports(memory, "bob")[0].id)
    undo(memory, user="ann")
    assert (texts(memory, "ann"), len(texts(memory, "bob"))) == ([], 2)


def test_the_part_of_a_broken_file_that_was_kept_can_be_undone(memory):
    with pytest.raises(JiyiError):
        load(memory, encoded([chatgpt("hello"), chatgpt("x", name="d")])[:-9])
    (entry,) = browsing.imports(memory.user("ming"), None, 9, "zh").items
    assert (entry.status, entry.can_undo, entry.error.isascii()) == ("failed", True, False)
    assert undo(memory).messages == 1


def test_a_running_import_cannot_be_undone_until_it_has_ended_or_fallen_silent(tmp_path):
    now, seen = [datetime.fromtimestamp(START + 99, UTC)], []

    def look(done, total, report):
        if report.added and not seen:
            with pytest.raises(JiyiError, match="still running"):
                undo(memory)
            seen.append(imports(memory)[0])
            now[0] += timedelta(minutes=5)
            seen.append(imports(memory)[0])

    with Memory(tmp_path / "clocked", clock=lambda: now[0]) as memory:
        load(memory, [chatgpt("hello")], progress=look)
        seen += imports(memory)
    assert [(one.status, one.can_undo) for one in seen] == [("running", False), ("failed", True), ("done", True)]


def test_a_restore_is_not_undone(memory):
    say(memory, "hello")
    before = exported(memory)
    memory.user("ming").forget(everything=True)
    load(memory, before, restore=True)
    with pytest.raises(JiyiError, match="restore cannot be undone"):
        undo(memory)
    assert exported(memory) == before


@pytest.mark.embedded
def test_the_json_files_follow_an_undoing(tmp_path):
    with Memory(tmp_path / "files", json_files=True) as memory:
        memory.user("ming").add([{"role": "user", "content": "I live in Derby.", "at": LONG_AGO}])
        load(memory, [chatgpt("I moved to Zanzibar.", "Noted.")])
        memory.flush()
        undo(memory)
        assert_gone(memory, tmp_path / "files")
        assert json.loads((tmp_path / "files" / "user_profile.json").read_text())["ming"] == {"city": "Derby"}
