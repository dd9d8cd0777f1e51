import json

import pytest

from jiyi import Agent, Memory
from tests.formats.samples import CONVERSATIONS, exported, load, say, texts
from tests.talk import stored_bytes

SAID = ("I live in Zanzibar.", "Zanzibar is warm.", "hello", "hi")
SECRET = "sk-proj-Zx81Kq7LmN04pRt5Vw9Yb2Cd6Ef3Gh"
FORGETTINGS = {
    "everything": lambda user: user.forget(everything=True),
    "subject": lambda user: user.forget(about="Zanzibar"),
    "fact": lambda user: user.forget(user.facts()[0].id),
    "message": lambda user: user.forget(user.facts()[0].source),
    "session": lambda user: user.forget(session=user.sessions()[0]),
}
every_forgetting = pytest.mark.parametrize("forget", FORGETTINGS.values(), ids=FORGETTINGS)
FILES = {name: make(*SAID) for name, make in CONVERSATIONS.items()} | {
    "mem0": {"results": [{"id": "1", "memory": "Lives in Zanzibar"}]}
}


def assert_gone(memory, folder):
    memory.flush()
    assert b"zanzibar" not in (exported(memory) + stored_bytes(folder)).lower()


@every_forgetting
@pytest.mark.parametrize("name", FILES)
def test_a_repeated_import_brings_back_nothing_forgotten(memory, tmp_path, name, forget):
    load(memory, FILES[name])
    forget(memory.user("ming"))
    before = exported(memory)
    assert not load(memory, FILES[name]).added
    assert exported(memory) == before
    assert_gone(memory, tmp_path / "store")


@every_forgetting
@pytest.mark.parametrize("restored", [False, True], ids=["own store", "restored store"])
def test_an_earlier_backup_brings_back_nothing_forgotten(memory, tmp_path, forget, restored):
    for text in (SAID[0], "a", "b", "c", "d", "e", "f"):
        Agent(memory).ask(text, user="ming", session="s")
    memory.flush()
    backup = exported(memory)
    assert any("Zanzibar" in record.get("summary", "") for record in json.loads(backup)["records"])
    folder = tmp_path / ("other" if restored else "store")
    with Memory(folder) as target:
        load(target, backup)
        forget(target.user("ming"))
        before = exported(target)
        assert not load(target, backup).added
        assert exported(target) == before
        assert_gone(target, folder)


def test_a_backup_does_not_bring_back_a_forgotten_answer(memory):
    ids = say(memory, "Where?", "In Zanzibar.")
    backup = exported(memory)
    memory.user("ming").forget(ids[1])
    load(memory, backup)
    assert texts(memory) == ["Where?"]


def test_a_backup_made_between_two_forgettings_brings_back_nothing(memory):
    say(memory, "I saw Ada in Zanzibar.", "Nice.")
    memory.user("ming").forget(about="Ada")
    backup = exported(memory)
    memory.user("ming").forget(everything=True)
    assert not load(memory, backup).added


@pytest.mark.parametrize("by_backup", [False, True])
def test_a_forgotten_fact_with_no_message_stays_forgotten(memory, by_backup):
    user = memory.user("ming")
    user.set_profile({"city": "Zanzibar"})
    file = exported(memory) if by_backup else {"city": "Zanzibar"}
    user.forget(user.facts()[0].id)
    assert load(memory, file).skipped == {"forgotten": 1}
    assert user.facts(history=True) == []


WITH_SECRET = {name: make(f"My key is {SECRET}", "Noted.") for name, make in CONVERSATIONS.items()} | {
    "mem0": [{"memory": f"Key is {SECRET}"}],
    "user_profile": {"city": "York", "preferences": {"key": SECRET}},
}


@pytest.mark.parametrize("name", WITH_SECRET)
def test_secrets_are_masked_and_counted_once(memory, tmp_path, name):
    assert load(memory, WITH_SECRET[name]).masked == 1
    assert load(memory, WITH_SECRET[name]).masked == 0
    assert SECRET.lower().encode() not in stored_bytes(tmp_path / "store").lower()


def test_a_profiles_password_is_masked_though_it_is_a_plain_word(memory, tmp_path):
    assert load(memory, {"city": "York", "preferences": {"password": "marzipan"}}).masked == 1
    assert b"marzipan" not in stored_bytes(tmp_path / "store")


def test_secrets_are_masked_in_every_part_of_a_backup(memory, tmp_path):
    at, call = "2024-01-01T00:00:00Z", {"id": "1", "name": "log_in", "args": {"key": SECRET}}
    message = {"type": "message", "session": "s", "round": 1, "at": at, "text": SECRET, "name": SECRET}
    records = [
        {"type": "user", "id": "ming"},
        message | {"id": "m1", "role": "user"},
        message | {"id": "m2", "role": "assistant", "tool_calls": [call]},
        {"type": "session", "id": "s", "rounds": 1, "summary": SECRET, "summarised": 1},
        {
            "type": "fact",
            "id": "f1",
            "kind": "note",
            "key": f"note:{SECRET}",
            "value": SECRET,
            "text": SECRET,
            "since": at,
        },
        {"type": "trace", "session": "s", "message": "m1", "at": at, "details": {"error": SECRET}},
    ]
    report = load(memory, {"format": "jiyi", "version": 1, "records": records})
    assert (report.added, report.masked) == ({"messages": 2, "summaries": 1, "facts": 1, "traces": 1}, 1)
    assert SECRET.encode() not in stored_bytes(tmp_path / "store")
