"""`restore=True` brings back what was forgotten, and nothing else does."""

import json
import random
from collections import Counter

import pytest

from jiyi import Agent, JiyiError, Memory
from tests.formats.samples import CONVERSATIONS, archive, chatgpt, exported, load, say, texts, zipped
from tests.formats.test_privacy import assert_gone, every_forgetting

SAID = ("I live in Zanzibar.", "ok", "What is 12 * 34?", "I am allergic to nuts.", "ok", "I moved to Bath.", "a", "b")


@pytest.fixture
def backup(memory):
    agent = Agent(memory)
    agent.ask("Work out my trip budget: hotel 300 EUR, flights 450 USD.", user="ming", session="trip")
    for text in SAID:
        agent.ask(text, user="ming", session="s")
    agent.ask("Did I ever live in Zanzibar?", user="ming", session="s")
    memory.flush()
    data = exported(memory, "ming")
    records = json.loads(data)["records"]
    assert {record["type"] for record in records} == {"user", "message", "session", "fact", "plan", "trace"}
    assert any(record.get("summary") for record in records)
    assert any(record.get("until") for record in records)
    return data


def contents(data):
    """An export's records, whatever their order. Each id is replaced by what it names."""
    records = json.loads(data)["records"]
    names = {
        one["id"]: str([one.get(key) for key in ("session", "round", "text", "goal")])
        for one in records[1:]
        if "id" in one and one["type"] != "session"
    }

    def named(value):
        if isinstance(value, dict):
            return {key: named(item) for key, item in value.items()}
        return list(map(named, value)) if isinstance(value, list) else names.get(value, value)

    return Counter(json.dumps(named(record), sort_keys=True) for record in records)


def test_an_export_comes_back_byte_for_byte_after_everything_was_forgotten(memory, backup):
    ming = memory.user("ming")
    ming.forget(everything=True)
    assert not load(memory, backup, restore=True).skipped
    assert exported(memory, "ming") == backup
    assert SAID[0] in [hit.text for hit in ming.search("Zanzibar")]


@every_forgetting
def test_a_plain_import_says_what_was_forgotten_and_how_to_restore_it(memory, backup, forget):
    assert "note" not in load(memory, backup).as_json()
    forget(memory.user("ming"))
    report = load(memory, backup)
    assert not report.added
    assert report.skipped.keys() <= {"known", "forgotten"}
    assert report.restorable == report.skipped["forgotten"] > 0
    assert "restore=True" in report.as_json()["note"]


@every_forgetting
def test_restoring_undoes_any_forgetting_and_doubles_nothing(memory, backup, forget):
    ming = memory.user("ming")
    before = texts(memory)
    forget(ming)
    ming.search("Zanzibar")
    assert load(memory, backup, restore=True).added
    assert contents(whole := exported(memory, "ming")) == contents(backup)
    assert sorted(texts(memory)) == sorted(before)
    assert SAID[0] in [hit.text for hit in ming.search("Zanzibar")]
    for restore in (True, False):
        report = load(memory, backup, restore=restore)
        assert (report.added, report.skipped.keys()) == ({}, {"known"})
        assert exported(memory, "ming") == whole


@pytest.mark.parametrize("how", [{"everything": True}, {"about": "Zanzibar"}], ids=str)
def test_forgetting_works_again_after_a_restore_and_again_blocks_a_plain_import(memory, tmp_path, backup, how):
    for _ in range(2):
        memory.user("ming").forget(**how)
        assert not load(memory, backup).added
        assert_gone(memory, tmp_path / "store")
        load(memory, backup, restore=True)
        assert contents(exported(memory, "ming")) == contents(backup)


def test_what_was_said_since_stays_and_its_facts_hold(memory, backup):
    ming = memory.user("ming")
    old = [message.text for message in ming.messages("s")]
    ming.forget(everything=True)
    say(memory, "I live in Leeds.", "Nice.")
    load(memory, backup, restore=True)
    assert [message.text for message in ming.messages("s")] == ["I live in Leeds.", "Nice.", *old]
    assert ming.profile()["city"] == "Leeds"
    assert {fact.value for fact in ming.facts(history=True) if fact.key == "city"} == {"Zanzibar", "Bath", "Leeds"}
    assert all(word in ming.context("?", session="s").summary for word in ("nuts", "Leeds"))
    ming.forget(ming.messages("s")[0].id)
    load(memory, backup, restore=True)
    assert [message.text for message in ming.messages("s")] == old


@pytest.mark.parametrize("seed", range(8))
def test_messages_that_share_their_words_and_time_go_back_to_their_own_rounds(memory, seed):
    chance, ming = random.Random(seed), memory.user("ming")
    ids = say(memory, *(chance.choice(["yes", "ok", "I saw Ada", "I saw Bob"]) for _ in range(16)))
    before, backup = [(one.round, one.role, one.text) for one in archive(memory)], exported(memory)
    for number in chance.sample(range(8), 3):
        ming.forget(ids[2 * number + chance.randrange(2)])
    ming.forget(about="Ada")
    load(memory, backup, restore=True)
    assert [(one.round, one.role, one.text) for one in archive(memory)] == before


@pytest.mark.parametrize("restore", [False, True])
def test_an_export_with_blanks_neither_doubles_nor_blanks_what_is_whole(memory, backup, restore):
    memory.user("ming").forget(about="Zanzibar")
    blanked = exported(memory, "ming")
    load(memory, backup, restore=True)
    load(memory, blanked, restore=restore)
    assert contents(exported(memory, "ming")) == contents(backup)


def test_only_what_the_restored_file_holds_comes_back(memory):
    say(memory, "ok", "Fine.")
    early = exported(memory)
    say(memory, "ok", "It is in Zanzibar.", "I live in Zanzibar.")
    late = exported(memory)
    memory.user("ming").forget(everything=True)
    load(memory, early, restore=True)
    assert not load(memory, late).added
    assert texts(memory) == ["ok", "Fine."]


def test_a_restore_that_stopped_anywhere_can_be_finished(memory, backup):
    memory.user("ming").forget(everything=True)
    for end in range(300, len(backup) - 9, len(backup) // 8):
        with pytest.raises(JiyiError, match="cut short"):
            load(memory, backup[:end], restore=True)
    load(memory, backup, restore=True)
    assert exported(memory, "ming") == backup


def test_a_forgetting_that_comes_during_a_restore_wins(memory, monkeypatch):
    monkeypatch.setattr("jiyi.formats.sources.CHUNK", 200)
    say(memory, *SAID * 4)
    backup, ming = exported(memory), memory.user("ming")
    ming.forget(everything=True)

    def forget_near_the_end(done, total, report):
        if total * 0.8 < done < total:
            ming.forget(everything=True)

    assert load(memory, backup, restore=True, progress=forget_near_the_end).restorable
    assert (texts(memory), ming.facts(history=True)) == ([], [])


def test_only_the_one_user_is_restored(memory):
    for user in ("ming", "hong"):
        say(memory, "I live in York.", user=user)
    everyone, own = exported(memory), exported(memory, "hong")
    for user in ("ming", "hong"):
        memory.user(user).forget(everything=True)
    with pytest.raises(JiyiError, match=r"several users.*Nothing was added"):
        load(memory, everyone, user=None, restore=True)
    load(memory, everyone, restore=True)
    assert (texts(memory), texts(memory, "hong")) == (["I live in York."], [])
    load(memory, own, user=None, restore=True)
    assert texts(memory, "hong") == ["I live in York."]


@pytest.mark.parametrize("make", CONVERSATIONS.values(), ids=CONVERSATIONS)
def test_another_program_s_file_is_not_restored(memory, make):
    load(memory, make("hello", "hi"))
    memory.user("ming").forget(everything=True)
    with pytest.raises(JiyiError, match=r"Only what `jiyi export` wrote.*Nothing was added"):
        load(memory, make("hello", "hi"), restore=True)
    report = load(memory, make("hello", "hi"))
    assert (report.skipped, report.restorable, texts(memory)) == ({"forgotten": 2}, 0, [])


def test_of_a_zip_only_the_export_is_restored(memory):
    say(memory, "hello")
    files = zipped({"backup.json": exported(memory), "chats.json": [chatgpt("other")]})
    memory.user("ming").forget(everything=True)
    assert load(memory, files, restore=True).skipped == {"other_file": 1}
    assert texts(memory) == ["hello"]


def test_a_restore_must_be_asked_for_with_true(memory):
    with pytest.raises(JiyiError, match="True or False"):
        load(memory, exported(memory), restore="false")


@pytest.mark.embedded
def test_the_json_files_follow(tmp_path):
    def files():
        memory.flush()
        return [json.loads((tmp_path / name).read_bytes()) for name in ("chat_history.json", "user_profile.json")]

    with Memory(tmp_path, json_files=True) as memory:
        say(memory, "I live in Zanzibar.", "Nice.")
        before, backup = files(), exported(memory)
        for how in ({"everything": True}, {"about": "Zanzibar"}):
            memory.user("ming").forget(**how)
            assert "Zanzibar" not in str(files())
            load(memory, backup, restore=True)
            assert files() == before
