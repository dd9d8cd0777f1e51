import json
from dataclasses import replace

import pytest

from jiyi.memory.files.contents import speaker_and_text
from jiyi.memory.files.scrubbing import Erased
from jiyi.text.redaction import Redactor


@pytest.mark.parametrize("json_files", [True, None, False])
@pytest.mark.parametrize("what", [{"about": "小明"}, {"session": "a"}, {"everything": True}])
def test_forgetting_reaches_the_files_and_copies_from_any_way_in(folder, sessions, json_files, what):
    folder.save(folder.history, sessions, "gbk")
    folder.save(folder.profiles, {"session:a": {"name": "小明"}}, escaped=True)
    with folder.open() as memory:
        memory.flush()
    (folder.path / "chat_history.json.jiyi-tmp").write_bytes(folder.history.read_bytes())
    guest = folder.open(json_files).guest("a")
    guest.forget(**what)
    assert folder.holding("小明") == []
    assert folder.load(folder.history)["b"] == sessions["b"]
    assert folder.load(folder.path / "chat_history.json.bak")["b"] == sessions["b"]


@pytest.mark.parametrize(
    ("encoding", "escaped"), [("utf-8", False), ("gbk", False), ("utf-16", False), ("ascii", True)]
)
@pytest.mark.parametrize("what", [{"about": "郑州"}, {"id": "m1"}, {"everything": True}])
@pytest.mark.parametrize("damage", [lambda text: text[:-9], lambda text: text.replace('"a"', "a")], ids=["cut", "key"])
def test_a_broken_copy_loses_only_this_users_text(folder, sessions, encoding, escaped, what, damage):
    guest = folder.open().guest("a")
    guest.add(sessions["a"], "a")
    broken = folder.path / "chat_history.json.broken"
    broken.write_bytes(damage(json.dumps(sessions, ensure_ascii=escaped, indent=2)).encode(encoding))
    guest.forget(**what)
    left = broken.read_bytes().decode("unicode_escape" if escaped else encoding)
    assert left.count("郑州") == 1
    assert "离郑州很近" in left


def test_a_message_cut_short_or_beside_a_stray_byte_is_forgotten(folder):
    guest = folder.open().guest("a")
    folder.say(guest, "保险柜的钥匙在花盆下面", "a")
    start = '{"a": [{"role": "human", "content": "保险柜的钥匙在'.encode()
    (folder.path / "chat_history.json.broken").write_bytes(start[:-1])
    (folder.path / "chat_history.json.2.broken").write_bytes(b"\xff" + start)
    guest.forget("m1")
    assert folder.holding("保险柜") == []


@pytest.mark.parametrize("encoding", ["gbk", "big5", "utf-16", "utf-16-be", "utf-32"])
def test_forgetting_reaches_a_copy_whose_encoding_cannot_be_told(folder, encoding):
    guest = folder.open().guest("a")
    folder.say(guest, "我住在台北", "a")
    entry = '[{"role": "human", "content": "我住在台北"}]'
    broken = folder.path / "chat_history.json.broken"
    broken.write_bytes(f'{{"a": {entry}, "b": {entry}, "台'.encode(encoding)[:-1])
    guest.forget("m1")
    ours, others = broken.read_bytes().decode(encoding, "replace").split('"b"')
    assert ("台北" in ours, entry in others) == (False, True)


def test_the_flat_backup_loses_what_any_user_forgets(folder, sessions):
    folder.save(folder.history, sessions)
    folder.save(folder.profiles, {"name": "小明", "city": "郑州"})
    folder.open().guest("a").forget(about="郑州")
    assert folder.load(folder.path / "user_profile.json.bak") == {"name": "小明"}


@pytest.mark.parametrize("what", [{"about": "郑州"}, {"session": "s"}, {"everything": True}])
@pytest.mark.parametrize("resaved", [False, True])
@pytest.mark.parametrize("returns", [False, True])
def test_stale_files_bring_nothing_back(folder, what, resaved, returns):
    memory = folder.open()
    ming = memory.user("ming")
    folder.say(ming, "我住在郑州。")
    memory.flush()
    stale = {path: path.read_bytes() for path in (folder.history, folder.profiles)}
    ming.forget(**what)
    if returns:
        folder.say(ming, "hello", "later")
        memory.flush()
    for path, data in stale.items():
        path.write_bytes(data.strip() if resaved else data)
    memory.flush()
    assert ming.profile() == {}
    assert folder.holding("郑州") == []


WILL = [
    {"role": "human", "content": "Will you help? I will go."},
    {"role": "human", "content": "My name is Will, and I will stay."},
    {"type": "ai", "data": {"content": "Hello Will, I will.", "additional_kwargs": {"to": "Will"}}},
    {"role": "human", "content": "Will is what they call me."},
]
LEFT = [
    WILL[0],
    {"role": "human", "content": "My name is [forgotten], and I will stay."},
    {"type": "ai", "data": {"content": "Hello [forgotten], I will.", "additional_kwargs": {"to": "[forgotten]"}}},
]


def forget_the_name_alone(memory):
    """An erasure that goes by where the name came from, so that the same word stays elsewhere."""
    services, guest = memory._services, memory.guest("a")
    with guest._handle.store.write() as rows:
        _, stated, echo, last = rows.messages.after()
        reworded = {stated.text: LEFT[1]["content"], echo.text: LEFT[2]["data"]["content"]}
        for message in (stated, echo):
            rows.messages.reword(replace(message, text=reworded[message.text]))
        rows.messages.delete([last.id])
        rows.facts.delete([fact.id for fact in rows.facts.all(history=True) if fact.key == "name"])
        rows.new_epoch()
        services.files.owe(Erased(rows.owner, set(), {last.text}, Redactor(["Will"]), False, reworded, rows.epoch))
    services.files.forget()


@pytest.mark.parametrize("json_files", [True, False])
def test_what_the_store_still_holds_stays_in_every_copy_and_only_the_rest_goes_by_spelling(folder, json_files):
    profile = {"name": "Will", "preferences": {"Will Smith": "likes"}, "motto": {"text": "I will"}}
    folder.save(folder.history, {"a": WILL})
    folder.save(folder.profiles, {"session:a": profile})
    with folder.open() as memory:
        memory.flush()
    unknown = {"a": [*WILL, {"role": "ai", "content": "Never taken in, Will."}]}
    folder.save(folder.path / "chat_history.json.broken", unknown)
    (folder.path / "chat_history.json.2.broken").write_text(json.dumps(unknown)[:-3])
    (folder.path / "user_profile.json.broken").write_text(json.dumps({"session:a": profile})[:-1])

    forget_the_name_alone(folder.open(json_files))

    said = [WILL[0]["content"], LEFT[1]["content"], LEFT[2]["data"]["content"]]
    assert [entry["content"] for entry in folder.load(folder.history)["a"]] == said
    assert folder.load(folder.path / "chat_history.json.bak") == {"a": LEFT}
    blanked = {"role": "ai", "content": "Never taken in, [forgotten]."}
    assert folder.load(folder.path / "chat_history.json.broken") == {"a": [*LEFT, blanked]}
    damaged = json.loads((folder.path / "chat_history.json.2.broken").read_text() + "}]}")
    assert [speaker_and_text(entry)[1] for entry in damaged["a"]] == [*said, "", blanked["content"]]
    del profile["name"]
    assert folder.load(folder.path / "user_profile.json.bak") == {"session:a": profile}
    assert folder.load(folder.profiles) == {"session:a": profile | {"preferences": {"will smith": "likes"}}}
    damaged = json.loads((folder.path / "user_profile.json.broken").read_text() + "}")
    assert damaged == {"session:a": profile | {"name": ""}}


def test_forgetting_a_word_that_is_also_a_role_leaves_the_roles(folder):
    folder.save(folder.history, {"a": [{"role": "human", "content": "I study AI."}, {"role": "ai", "content": "OK"}]})
    folder.save(folder.path / "chat_history.json.broken", {"a": [{"role": "ai", "content": "Unknown to this AI."}]})
    folder.open().guest("a").forget(about="AI")
    assert [entry["role"] for entry in folder.load(folder.path / "chat_history.json.bak")["a"]] == ["human", "ai"]
    left = folder.load(folder.path / "chat_history.json.broken")
    assert left == {"a": [{"role": "ai", "content": "Unknown to this [forgotten]."}]}


def test_a_message_goes_from_a_copy_that_still_has_the_secret_which_the_store_masked(folder):
    folder.save(folder.history, {"a": [{"role": "human", "content": "My password is Tr0ub4dor&3 for the shed."}]})
    folder.open().guest("a").forget("m1")
    assert folder.holding("Tr0ub4dor") == folder.holding("the shed") == []


def test_a_value_that_only_a_copy_holds_goes_and_a_forget_of_nothing_writes_nothing(folder):
    memory = folder.open()
    folder.say(memory.guest("a"), "hello", "a")
    folder.save(folder.path / "chat_history.json.broken", {"a": [{"role": "human", "content": "I am in Quimper."}]})
    memory.flush()
    memory.guest("a").forget(about="Quimper")

    def written():
        return {path.name: path.stat().st_mtime_ns for path in folder.path.iterdir() if path.suffix != ".lock"}

    before = written()
    memory.guest("a").forget(about="zebra")
    assert (written(), folder.holding("Quimper")) == (before, [])
