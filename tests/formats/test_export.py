import json
import os
import stat

import pytest

from jiyi import Agent, JiyiError, Memory
from jiyi.formats import export, exporting
from tests.formats.samples import archive, chatgpt, exported, load, say, texts

ODD = "a\0\ud83d\ude00b"


@pytest.fixture
def other(tmp_path):
    with Memory(tmp_path / "other") as opened:
        yield opened


@pytest.fixture
def full(memory):
    agent = Agent(memory)
    for text in ("我住在郑州。", "我搬到杭州了。", "What is 12 * 34?", "ok", "ok", "我对花生过敏。", "我对花生过敏。"):
        agent.ask(text, user="ming", session="monday")
    agent.ask("我住在哪里？", user="ming", session="tuesday")
    named = {"role": "user", "content": "a\u2028\x9b😀", "name": "Ming", "at": "2020-01-01T00:00:00.000001+05:45"}
    memory.user(ODD).add([{"role": "assistant", "content": "Welcome."}, named, named], session=ODD)
    memory.guest("ming").add([{"role": "user", "content": "I am a guest."}], session="ming")
    memory.user("profile\0only").set_profile({"name": "Li", "scores": [1, 2.5, 10**30]})
    memory.flush()
    return memory


def test_everything_survives_a_round_trip(full, other):
    first = exported(full)
    records = json.loads(first)["records"]
    for field in ("tool_calls", "tool_call_id", "name", "summary", "until", "source", "details", "guest"):
        assert any(record.get(field) for record in records), field
    assert not load(other, first, user=None).skipped
    assert exported(other) == first
    assert archive(other, ODD)[1].at.isoformat() == "2020-01-01T00:00:00.000001+05:45"
    assert other.user(ODD).sessions() == [ODD]
    assert other.user("ming").context("?", session="monday").summary


def test_a_restored_trace_names_the_restored_messages_and_facts(full, other):
    say(other, "I live in Leeds.", "Nice.", user="earlier")
    load(other, exported(full, "ming"))

    def told(memory):
        traces = memory.user("ming").traces(limit=99)
        return [(one.question, one.answer, [hit["text"] for hit in one.details["recalled"]]) for one in traces]

    assert told(other) == told(full)
    assert any(recalled for *_, recalled in told(full))


def test_an_export_adds_nothing_to_its_own_store_or_a_second_time(full, other):
    first = exported(full)
    load(other, first, user=None)
    for memory in (full, other):
        assert not load(memory, first, user=None).added
        assert exported(memory) == first


def test_a_later_export_brings_a_restored_store_up_to_date(full, other):
    load(other, exported(full), user=None)
    for text in ("ok", "我搬到北京了。", "我对花生过敏。", "a", "b"):
        Agent(full).ask(text, user="ming", session="monday")
    full.flush()
    load(other, exported(full), user=None)
    assert exported(other) == exported(full)


def test_a_restore_that_stopped_anywhere_can_be_finished(full, other):
    whole = exported(full, "ming")
    for end in range(300, len(whole) - 9, len(whole) // 12):
        with pytest.raises(JiyiError, match="cut short"):
            load(other, whole[:end])
    load(other, whole)
    assert exported(other, "ming") == whole


def test_restoring_runs_no_rule(memory, other):
    say(memory, "I live in York.")
    data = json.loads(exported(memory))
    data["records"] = [record for record in data["records"] if record["type"] != "fact"]
    load(other, data)
    assert (texts(other), other.user("ming").facts()) == (["I live in York."], [])


def test_restoring_beside_newer_memory_keeps_both_and_the_newer_fact(memory, other):
    say(memory, "I live in York.", "Nice.")
    say(other, "I live in Bath.", "Good.")
    load(other, exported(memory))
    assert [(one.round, one.text) for one in archive(other)][1:] == [(1, "Good."), (2, "I live in York."), (2, "Nice.")]
    assert [fact.value for fact in other.user("ming").facts()] == ["Bath"]


def test_a_restored_store_knows_the_conversations_that_were_imported(memory, other):
    load(memory, [chatgpt("one", "ok")])
    load(other, exported(memory))
    assert load(other, [chatgpt("one", "ok", "two")]).added == {"messages": 1}


def test_a_named_user_is_the_only_one_written(full, other):
    load(other, exported(full, ODD), user="renamed")
    load(other, exported(full), user="ming")
    with pytest.raises(JiyiError, match="holds 4 users"):
        load(other, exported(full), user="stranger")
    records = json.loads(exported(other))["records"]
    assert [record["id"] for record in records if record["type"] == "user"] == ["renamed", "ming"]


@pytest.mark.parametrize("sort_keys", [False, True])
def test_a_newer_version_is_refused_before_anything_is_stored(memory, other, sort_keys):
    say(memory, "hello")
    newer = json.dumps(json.loads(exported(memory)) | {"version": 3}, sort_keys=sort_keys)
    with pytest.raises(JiyiError, match=r"newer jiyi \(version 3.*Nothing was added"):
        load(other, newer.encode())


def test_unknown_fields_are_ignored_and_unknown_or_faulty_records_reported(memory, other):
    say(memory, "hello")
    data = json.loads(exported(memory)) | {"extra": [1]}
    extra = [{"type": "dream"}, {"type": "message", "text": 5}]
    data["records"] = [record | {"colour": "red"} for record in data["records"]] + extra
    assert load(other, data).skipped == {"unknown_type": 1, "malformed": 1}
    assert exported(other) == exported(memory)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_only_the_owner_can_read_an_export(memory, tmp_path):
    (path := tmp_path / "out.json").write_text("old")
    export(memory, path, everyone=True)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_failed_export_leaves_the_earlier_file(memory, tmp_path, monkeypatch):
    def full_disk(record):
        raise OSError(28, "No space left on device")

    (tmp_path / "out").mkdir()
    (path := tmp_path / "out" / "out.json").write_text("old")
    monkeypatch.setattr(exporting, "_line", full_disk)
    with pytest.raises(JiyiError, match="No space left"):
        export(memory, path, user="ming")
    assert [one.read_text() for one in path.parent.iterdir()] == ["old"]


@pytest.mark.embedded
def test_an_export_never_replaces_the_database(memory, tmp_path):
    say(memory, "hello")
    with pytest.raises(JiyiError, match="store's own"):
        export(memory, tmp_path / "store" / "memory.db", user="ming")
