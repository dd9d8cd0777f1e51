import json

import pytest

from jiyi import Agent
from jiyi.memory.checks import MAX_CHARACTERS
from jiyi.memory.files.contents import history_entries

FLAT = {"name": "小明", "city": "开封", "preferences": {"food": "烩面"}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_the_tutorials_files_open_whole_and_are_kept_once(folder, sessions, encoding):
    for path, data in ((folder.history, sessions), (folder.profiles, FLAT)):
        path.write_bytes(json.dumps(data, ensure_ascii=False, indent=2).replace("\n", "\r\n").encode(encoding))
    original = folder.history.read_bytes()
    memory = folder.open(None)
    assert {id: history_entries(memory.guest(id).messages(id)) for id in sessions} == sessions
    assert memory.user("default").profile() == FLAT
    assert memory.guest("a").profile()["name"] == "小明"
    assert memory.guest("b").profile() == {"city": "开封"}
    memory.flush()
    assert folder.load(folder.profiles)["default"] == FLAT
    folder.save(folder.history, {"c": sessions["a"]})
    assert memory.guest("c").messages("c")
    assert (folder.path / "chat_history.json.bak").read_bytes() == original


def test_a_file_in_another_encoding_is_set_aside_whole_and_none_of_it_is_stored(folder, caplog):
    original = '{"a": [{"role": "human", "content": "你好，我住在台北。"}]}'.encode("big5")
    folder.history.write_bytes(original)
    assert not folder.open().guest("a").messages("a")
    assert (folder.path / "chat_history.json.broken").read_bytes() == original
    assert "Save it as UTF-8" in caplog.text


def test_the_only_session_gets_the_whole_flat_profile(folder, sessions):
    folder.save(folder.history, {"b": sessions["b"]})
    folder.save(folder.profiles, FLAT)
    assert folder.open().guest("b").profile() == FLAT


def test_odd_entries_lose_no_text(folder):
    long = "x" * (MAX_CHARACTERS + 5)
    entries = [
        {"role": "system", "content": "【对话摘要】喜欢爬山"},
        {"role": "Ｕser:", "content": [{"type": "text", "text": "parts"}]},
        {"role": "assistant", "content": None},
        None,
        {"role": "assistant", "content": long},
        {"type": "human", "data": {"content": 42}},
    ]
    folder.save(folder.history, {"a": entries, "empty": []})
    guest = folder.open().guest("a")
    assert "".join(message.text for message in guest.messages("a")) == f"parts{long}42"
    assert guest.messages("a")[0].role == "user"
    assert "喜欢爬山" in repr(guest.context("", "a"))


def test_a_file_never_changes_a_known_session(folder, sessions):
    memory = folder.open()
    folder.say(memory.guest("a"), "first", "a")
    folder.save(folder.history, sessions)
    memory.flush()
    assert [entries[0]["content"] for entries in folder.load(folder.history).values()] == [
        "first",
        "开封有什么好玩的？",
    ]


def test_all_sessions_are_taken_in_and_the_last_hundred_written_back(folder, sessions):
    folder.save(folder.history, {f"s{number}": sessions["b"] for number in range(600)})
    memory = folder.open()
    assert len(memory.recent(1000)) == 600
    memory.flush()
    assert list(folder.load(folder.history)) == [f"s{number}" for number in range(500, 600)]
    assert len(folder.load(folder.profiles)) == 100


def test_each_broken_file_is_set_aside_with_one_warning(folder, caplog):
    agent = Agent(folder.open())
    agent.ask("hello", user="ming", session="s")
    for name in ("chat_history.json.broken", "chat_history.json.2.broken"):
        folder.opened[0].flush()
        cut = b"\n".join(folder.history.read_bytes().split(b"\n")[:4])
        folder.history.write_bytes(cut)
        warning = f"chat_history.json is not valid JSON (line 4). It was moved to {name}; nothing was lost."
        assert warning in agent.ask("again", user="ming", session="s").warnings
        assert warning in caplog.text
        assert (folder.path / name).read_bytes() == cut
    assert not any("JSON" in warning for warning in agent.ask("more", user="ming", session="s").warnings)
    folder.opened[0].flush()
    assert len(folder.load(folder.history)["@ming/s"]) == 8


def test_a_session_of_the_wrong_shape_is_kept_aside_and_the_rest_taken_in(folder, sessions):
    folder.save(folder.history, sessions | {"odd": "precious"})
    assert len(folder.open().recent()) == 2
    assert folder.holding("precious") == ["chat_history.json.broken"]


@pytest.mark.parametrize("names", [["preferences"], ["name"], ["name", "city", "preferences", "session:a"]])
def test_the_files_restore_a_deleted_database(folder, names):
    with folder.open() as memory:
        for name in names:
            folder.say(memory.user(name), "我住在郑州。")
            memory.user(name).set_profile({"name": "Ming"})
    for path in folder.path.glob("memory.db*"):
        path.unlink()
    memory = folder.open(None)
    assert [(user.id, session) for user, session in memory.recent()] == [(name, "s") for name in names[::-1]]
    assert all(memory.user(name).profile()["name"] == "Ming" for name in names)
    assert memory.user("default").profile() == {}
