import pytest

from jiyi import Memory, browsing
from jiyi.formats import history
from jiyi.memory import titles
from jiyi.memory.user import handle_of
from tests.formats.samples import START, chatgpt, claude, deepseek, exported, load, open_webui, say
from tests.talk import stored_bytes

ZANZIBAR = [chatgpt("I live in Zanzibar. Which beach is quiet?", "Try Matemwe.") | {"title": "Quiet Zanzibar beaches"}]


def listed(memory):
    return [entry.title for entry in browsing.sessions(memory.user("ming"), None, 99).items]


def rename(memory, session, title):
    assert titles.rename(handle_of(memory.user("ming")), session, title)


@pytest.mark.parametrize(
    ("make", "key"), [(chatgpt, "title"), (claude, "name"), (deepseek, "title"), (open_webui, "title")]
)
def test_an_imported_conversation_keeps_its_title_unless_it_has_been_renamed(memory, make, key):
    load(memory, [make("hello", "hi") | {key: " 周末\n计划 "}])
    assert listed(memory) == ["周末 计划"]
    rename(memory, memory.user("ming").sessions()[0], "Mine")
    load(memory, [make("hello", "hi", "more") | {key: "Theirs"}])
    assert listed(memory) == ["Mine"]


@pytest.mark.parametrize("title", [None, "", " ", 7, {"a": "b"}])
def test_without_a_title_a_conversation_goes_by_its_first_message(memory, title):
    load(memory, [chatgpt("hello") | {"title": title}])
    assert listed(memory) == ["hello"]


def test_conversations_are_listed_by_their_own_dates_page_by_page(memory):
    say(memory, "today")
    starts = {"middle": START, "twin": START, "newest": START + 9, "oldest": START - 9}
    load(memory, [chatgpt(name, name=name, start=start) for name, start in starts.items()])
    memory.user("ming").add([{"role": "user", "content": "long ago", "at": "1950-01-01T00:00:00Z"}], "diary")
    seen, cursor = [], None
    for _ in range(6):
        page = browsing.sessions(memory.user("ming"), cursor, 1)
        seen, cursor = [*seen, page.items[0].title], page.next
    assert (seen, cursor) == (["today", "newest", "twin", "middle", "oldest", "long ago"], None)


def test_a_title_is_masked(memory, tmp_path):
    secret = "sk-proj-Zx81Kq7LmN04pRt5Vw9Yb2Cd6Ef3Gh"
    load(memory, [chatgpt("hello") | {"title": f"{'x ' * 90}{secret}"}], name=f"{secret}.json")
    say(memory, "hello")
    rename(memory, "s", f"Key {secret}")
    assert secret[:16].encode() not in stored_bytes(tmp_path / "store") + exported(memory)


def test_a_title_is_exported_and_restored(memory, tmp_path):
    load(memory, ZANZIBAR)
    with Memory(tmp_path / "other") as other:
        load(other, exported(memory))
        assert listed(other) == ["Quiet Zanzibar beaches"]


@pytest.mark.parametrize(
    ("forget", "left"),
    [
        (lambda user: user.forget(about="Zanzibar"), ["Quiet [forgotten] beaches"]),
        (lambda user: user.forget(user.facts()[0].id), ["Quiet [forgotten] beaches"]),
        (lambda user: user.forget(user.facts()[0].source), [""]),
        (lambda user: user.forget(session="chatgpt:c"), []),
        (lambda user: user.forget(everything=True), []),
    ],
)
def test_a_title_is_forgotten_with_what_it_tells_and_only_a_restore_brings_it_back(memory, tmp_path, forget, left):
    load(memory, ZANZIBAR, name="zanzibar.json")
    backup = exported(memory)
    forget(memory.user("ming"))
    for file in (ZANZIBAR, backup):
        load(memory, file)
        assert listed(memory) == left
    assert b"zanzibar" not in stored_bytes(tmp_path / "store").lower()
    load(memory, backup, restore=True)
    assert listed(memory) == ["Quiet Zanzibar beaches"]


def test_a_chinese_title_loses_what_its_conversation_has_lost(memory):
    load(memory, [chatgpt("推荐些零食", "苹果。", "我在吃舍曲林，有冲突吗？", "没有。") | {"title": "零食与舍曲林"}])
    memory.user("ming").forget(memory.user("ming").messages("chatgpt:c")[2].id)
    assert listed(memory) == ["零食与[已忘记]"]


def test_words_that_only_a_title_holds_are_forgotten(memory):
    say(memory, "hello")
    rename(memory, "s", "Notes on Quillon")
    memory.user("ming").forget(about="quillon")
    assert listed(memory) == ["Notes on [forgotten]"]


def test_a_title_keeps_a_word_that_its_conversation_still_has(memory):
    say(memory, "Is it wet in Leeds?", "Yes.", "Is it wet today?", session="weather")
    say(memory, "I live in Leeds.", session="me")
    rename(memory, "weather", "Wet in Leeds")
    user = memory.user("ming")
    user.forget(user.facts()[0].id)
    user.forget(user.messages("weather")[-1].id)
    assert "Wet in Leeds" in listed(memory)


@pytest.mark.parametrize(("own", "left"), [(None, "Hello"), ("Holidays", "Holidays")])
def test_undoing_takes_the_imported_title_of_a_conversation_that_stays(memory, own, left):
    load(memory, ZANZIBAR)
    say(memory, "Hello", session="chatgpt:c")
    if own:
        rename(memory, "chatgpt:c", own)
    ming = memory.user("ming")
    history.undo(ming, browsing.imports(ming, None, 1, "en").items[0].id)
    assert listed(memory) == [left]
