import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jiyi import JiyiError
from jiyi.memory.checks import MAX_CHARACTERS
from tests.talk import say

ODD_IDS = ["../x", "u%", "u_", "u", "U", "u ", " ", "a\0b", "ab", "\ud800", "\ufffd", "\x1b0000", "\0", "é", "e\u0301"]


def test_add_returns_an_id_per_message_and_keeps_time_and_name(user):
    at = datetime(2024, 3, 1, 9, 30, 0, 123456, timezone(timedelta(hours=-5)))
    ids = user.add([{"role": "user", "content": "hi", "at": at, "name": "Ming"}, {"role": "ai", "content": "hi"}], "s")
    first, second = user.messages("s")
    assert [first.id, second.id] == ids
    assert (first.at.isoformat(), first.name, second.role) == (at.isoformat(), "Ming", "assistant")


def test_the_archive_keeps_what_has_left_the_window(user):
    say(user, *(f"line {n}" for n in range(40)), answer="ok")
    assert [message.text for message in user.messages("s")][::2] == [f"line {n}" for n in range(40)]
    assert [message.text for message in user.messages("s", rounds=1)] == ["line 39", "ok"]


def test_any_text_is_an_id_and_ids_are_compared_exactly(memory):
    ids = [*ODD_IDS, "x" * 10_000]
    for number, name in enumerate(ids):
        say(memory.user(name), f"token{number}", session=name)
        say(memory.user("one"), f"token{number}", session=name)
    for number, name in enumerate(ids):
        found = memory.user(name).search(" ".join(f"token{n}" for n in range(len(ids))))
        assert [(hit.text, hit.session) for hit in found] == [(f"token{number}", name)]
        assert [message.text for message in memory.user("one").messages(name)] == [f"token{number}"]
    assert memory.user("one").sessions() == ids[::-1]


def test_a_guest_is_never_the_named_user(memory):
    say(memory.guest("ming"), "我叫小明")
    assert memory.guest("ming").profile() == {"name": "小明"}
    assert memory.user("ming").profile() == {}
    assert memory.user("ming").search("小明") == []


@given(text=st.text(st.characters(), min_size=1))
def test_any_text_can_be_stored_and_searched_for(user, text):
    (stored,) = say(user, text, session=text)
    assert user.messages(text)[-1].id == stored
    assert len(user.search(text, k=3)) <= 3


def test_nul_and_lone_surrogates_are_cleaned_and_the_rest_is_kept(user):
    say(user, "a\0b \udc80 c")
    assert user.messages("s")[0].text == "ab \ufffd c"


def test_of_a_list_of_parts_the_text_is_kept_and_no_image(user):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo"}}
    say(user, [{"type": "text", "text": "my cat"}, image, "on the sofa"])
    assert user.messages("s")[0].text == "my cat\non the sofa"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"role": "narrator", "content": "x"}, "Message 2 has the role 'narrator'"),
        ({"role": "user"}, "Message 2's content must be text"),
        ({"role": "user", "content": "x", "at": datetime(2024, 1, 1, tzinfo=UTC).replace(tzinfo=None)}, "time zone"),
        ({"role": "user", "content": "x" * (MAX_CHARACTERS + 1)}, "the limit is 200,000"),
        ("hello", "must be a dict"),
    ],
)
def test_one_bad_message_stores_none(user, bad, cause):
    with pytest.raises(JiyiError, match=cause):
        user.add([{"role": "user", "content": "fine"}, bad])
    assert user.sessions() == []


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda memory: memory.user(""), "user id"),
        (lambda memory: memory.user(7), "user id"),
        (lambda memory: memory.user("u").add("hello"), "list of messages"),
        (lambda memory: memory.user("u").add([], session=""), "session id"),
        (lambda memory: memory.user("u").search("x", k=-1), "k must be"),
        (lambda memory: memory.user("u").search("x", kind="facts"), "kind must be"),
        (lambda memory: memory.user("u").context("x", budget=3), "budget must be"),
        (lambda memory: memory.user("u").remember("  "), "empty"),
        (lambda memory: memory.user("u").set_profile({"name": object()}), "JSON"),
        (lambda memory: memory.user("u").forget(), "exactly one"),
        (lambda memory: memory.user("u").forget(session="s", everything=True), "exactly one"),
    ],
)
def test_a_bad_argument_is_named(memory, call, cause):
    with pytest.raises(JiyiError, match=cause):
        call(memory)


@pytest.mark.embedded
def test_using_the_memory_loads_no_langchain_and_reads_no_env_file(tmp_path):
    (tmp_path / ".env").write_text("JIYI_STORE=from-the-file\n")
    program = """
import sys, jiyi
assert "sqlalchemy" not in sys.modules
jiyi.Memory().user("u").add([{"role": "user", "content": "hi"}])
assert not [name for name in sys.modules if name.startswith(("langchain", "openai", "dotenv"))]
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert (tmp_path / "agent_memory" / "memory.db").exists()
