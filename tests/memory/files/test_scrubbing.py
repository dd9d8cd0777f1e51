import json

import pytest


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
