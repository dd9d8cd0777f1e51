import pytest

from jiyi.memory.files import disk


@pytest.fixture
def moved(folder):
    """A user who has moved from 郑州 to 上海, and the file from before the move."""
    memory = folder.open()
    ming = memory.user("ming")
    folder.say(ming, "我叫小明，我住在郑州。")
    memory.flush()
    old = folder.profiles.read_bytes()
    folder.say(ming, "我住在上海。")
    memory.flush()
    return memory, ming, old


@pytest.mark.parametrize("city", ["北京", "郑州"])
@pytest.mark.parametrize("by_program", [False, True])
def test_an_edit_applies_even_back_to_an_older_value(folder, moved, city, by_program):
    if by_program:
        folder.save(folder.profiles, {"ming": {"name": "小明", "city": city}})
    else:
        folder.edit("上海", city)
    assert moved[1].profile() == {"name": "小明", "city": city}


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_an_older_copy_changes_nothing(folder, moved, newline):
    memory, ming, old = moved
    folder.profiles.write_bytes(old.replace(b"\n", newline))
    memory.flush()
    assert ming.profile() == folder.load(folder.profiles)["ming"] == {"name": "小明", "city": "上海"}


@pytest.mark.parametrize("by_program", [False, True])
def test_of_an_edited_older_copy_only_the_edit_applies(folder, moved, by_program):
    _, ming, old = moved
    folder.profiles.write_bytes((old.strip() if by_program else old).replace("小明".encode(), "大明".encode()))
    assert ming.profile() == {"name": "大明", "city": "上海"}


def test_a_removed_value_retires_but_a_missing_entry_or_file_erases_nothing(folder, moved):
    memory, ming, _ = moved
    folder.edit(',\n    "city": "上海"', "")
    assert ming.profile() == {"name": "小明"}
    folder.save(folder.profiles, {})
    assert ming.profile() == {"name": "小明"}
    folder.profiles.unlink()
    memory.flush()
    assert folder.load(folder.profiles) == {"ming": {"name": "小明"}}


def test_an_edit_made_during_a_write_is_not_overwritten(folder, moved, monkeypatch):
    memory, ming, _ = moved
    prepare = disk.prepare

    def edit_meanwhile(path, data):
        if path == folder.profiles and "小明".encode() in data:
            folder.edit("小明", "大明")
        return prepare(path, data)

    monkeypatch.setattr(disk, "prepare", edit_meanwhile)
    folder.say(ming, "我住在北京。")
    memory.flush()
    assert folder.load(folder.profiles) == {"ming": {"name": "大明", "city": "北京"}}


def test_a_write_that_stops_before_the_rename_leaves_no_false_edit(folder, moved, monkeypatch):
    memory, ming, _ = moved
    with monkeypatch.context() as patch:
        patch.setattr(disk, "put_in_place", lambda *_: 1 / 0)
        folder.say(ming, "我住在北京。")
        memory.close()
    assert folder.load(folder.profiles)["ming"]["city"] == "上海"
    folder.edit("小明", "大明")
    assert folder.open().user("ming").profile() == {"name": "大明", "city": "北京"}
