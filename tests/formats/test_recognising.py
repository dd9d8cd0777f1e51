"""A file is imported only if it is positively recognised."""

import json

import pytest

from jiyi import Memory
from jiyi.formats import ImportStoppedError, import_file
from tests.formats.samples import chatgpt, claude, encoded, exported, load, say, texts, tutorial, zipped

PACKAGE = {"name": "shop", "version": "1.0.0", "author": {"name": "Ann Lee"}, "scripts": {"test": "jest"}}
TSCONFIG = b'{\n  // strict\n  "compilerOptions": {"strict": true},\n}'
UNKNOWN = {
    "package.json": PACKAGE,
    "a bare package.json": {"name": "left-pad"},
    "an extension's manifest": {"name": "Timer", "version": "2", "preferences": {"sound": True}},
    "a lock file": {"shop": {"name": "shop", "version": "1.0.0"}, "tool": {"name": "tool", "version": "2.0.0"}},
    "tsconfig.json": {"compilerOptions": {"strict": True}, "include": ["src"]},
    "tsconfig.json with comments": TSCONFIG,
    "the weather": {"city": "北京", "weather": "晴"},
    "the weather, nested": {"location": {"name": "Leeds", "lat": 53.8}, "current": {"temp_c": 11}},
    "a forecast": {"city": {"name": "Leeds"}, "list": [{"temp": 11}]},
    "the weather by city": {"leeds": {"city": "Leeds", "temp": 11}},
    "a hotel": {"name": "The Grand", "city": "York", "stars": 4},
    "GeoJSON": {"type": "Feature", "geometry": None, "properties": {"name": "Minster", "city": "York"}},
    "laptops": [{"id": 1, "name": "Air", "memory": "16 GB", "price": 999}],
    "servers": {"data": [{"id": "a", "user_id": "ann", "memory": "4 GB", "cpus": 2}]},
    "servers that were found": {"results": [{"id": "a", "memory": "512Mi", "cpus": 2}]},
    "another program's history": {"history": {"messages": {"1": {"role": "user", "content": "hi"}}}},
    "sizes": [{"id": "a", "memory": 512}],
    "a page's blocks": [{"type": "heading", "content": "Welcome"}, {"type": "image", "data": {"content": "a.png"}}],
    "widgets": {"toolbar": [{"role": "button", "content": "Save"}]},
    "events": [{"type": "user", "data": {"id": 7}}],
    "a search index": {"index": "books", "mapping": {"title": {"type": "text"}}},
    "another program's tree": [{"mapping": {"1": {"message": {"fragments": [{"content": "hi"}]}}}}],
    "another program's messages": {"chat_messages": [{"sender": "ann", "text": "hi"}]},
    "a request to a model": {"model": "small", "messages": [{"role": "user", "content": "I live in York."}]},
    "a header with no records": {"format": "jiyi", "version": 1},
    "an empty list": [],
    "an empty object": {},
    "no results": {"results": []},
    "empty objects": [{}, {}],
    "a number": 7,
    "null": None,
    "a table": b"name,city\nAnn,York\n",
    "a ZIP of unknown files": zipped({"package.json": PACKAGE, "tsconfig.json": TSCONFIG, "data.json": []}),
    "a ZIP with no conversations in it": zipped({"conversations.json": []}),
    "a ZIP with no JSON": zipped({"a.txt": b"a"}),
}


@pytest.mark.parametrize("user", ["ming", None])
def test_an_unknown_file_is_refused_with_the_formats_that_are_read_and_stores_nothing(memory, user):
    for name, data in UNKNOWN.items():
        with pytest.raises(ImportStoppedError, match=r"ChatGPT, Claude or jiyi export.*Nothing was added"):
            pytest.fail(f"{name} was read as {load(memory, data, user).formats}")
    assert json.loads(exported(memory))["records"] == []


PROFILES = [
    {"name": "小明"},
    {"name": "Mary Jane"},
    {"city": "郑州"},
    {"preferences": {"火锅": "喜欢"}},
    {"name": "ming", "city": None, "preferences": {}},
    {"name": "小明", "preferences": ["火锅"]},
    {"name": "小明", "city": "郑州", "age": 30},
    {"name": "小明", "city": "郑州", "preferences": {"food": "火锅"}, "updated": "2025-01-01"},
]


@pytest.mark.parametrize("profile", PROFILES, ids=str)
def test_a_profile_is_read_however_little_of_it_is_filled_in(memory, profile):
    known = {field: value for field, value in profile.items() if value}
    load(memory, profile, "flat")
    load(memory, {"keyed": profile, "session:new": {}}, None)
    assert memory.user("flat").profile() == memory.user("keyed").profile() == known


def test_a_profile_that_is_not_filled_in_yet_is_no_error(memory):
    assert load(memory, {"name": None, "city": "", "preferences": {}}).formats == ["user_profile"]


@pytest.mark.parametrize("name", ["user_profile.json", "User_Profile (1).json"])
def test_a_profile_with_other_fields_is_read_once_its_name_declares_it(memory, tmp_path, name):
    profile = {"name": "Li", "scores": [1, 2]}
    with pytest.raises(ImportStoppedError, match=r"import it as a file named user_profile\.json"):
        load(memory, profile)
    (tmp_path / name).write_bytes(encoded(profile))
    import_file(memory, tmp_path / name, user="file")
    load(memory, zipped({f"old/{name}": profile}), "zip")
    assert memory.user("file").profile() == memory.user("zip").profile() == profile


@pytest.mark.embedded
def test_the_files_that_jiyi_writes_are_read_under_any_name(memory, tmp_path):
    with Memory(tmp_path / "source", json_files=True) as source:
        source.user("li").set_profile({"name": "li", "scores": [1, 2]})
        say(source, "hello", "hi", user="li")
    for name in ("user_profile.json", "chat_history.json"):
        load(memory, (tmp_path / "source" / name).read_bytes(), None)
    assert (memory.user("li").profile(), texts(memory, "li")) == ({"name": "li", "scores": [1, 2]}, ["hello", "hi"])


@pytest.mark.parametrize(
    "files",
    [
        {"conversations.json": [chatgpt("hello")], "user.json": {"name": "Ann"}, "conversations_meta.json": {"n": 1}},
        {"conversations-000.json": [chatgpt("hello")], "conversations-001.json": [], "package.json": PACKAGE},
        {"chats.json": [chatgpt("hello")], "package.json": PACKAGE, "tsconfig.json": TSCONFIG},
        {"chat_history.json": tutorial("hello"), "user_profile.json": {}, "package.json": PACKAGE},
    ],
)
def test_unrelated_files_beside_a_known_one_are_passed_over(memory, files):
    assert load(memory, zipped(files)).skipped == {"other_file": 2}
    assert (texts(memory), memory.user("ming").facts()) == (["hello"], [])


def test_a_broken_file_that_is_named_as_one_of_ours_is_not_passed_over(memory):
    with pytest.raises(ImportStoppedError, match=r"user_profile\.json in The upload.*not valid JSON"):
        load(memory, zipped({"chat_history.json": tutorial("hello"), "user_profile.json": b"{name: 1}"}))


def test_an_export_may_open_with_empty_conversations(memory):
    load(memory, [claude()] * 60 + [claude("hello")])
    assert texts(memory) == ["hello"]


def test_the_export_of_an_empty_user_or_store_is_no_error(memory):
    for empty in (exported(memory), exported(memory, "nobody")):
        assert load(memory, empty).formats == ["jiyi"]
