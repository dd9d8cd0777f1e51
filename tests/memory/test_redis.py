"""Redis holds copies of windows. The database decides whether one is used, and forgetting drops them."""

import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone

import pytest

from jiyi import Agent, Memory, Settings
from jiyi.errors import InputError, StoreError
from jiyi.records import Message, ToolCall
from jiyi.store.messages import Messages
from tests.loopback.server import dead_url

PLAIN = Settings(embeddings="none")
"""For a process that does not reach Redis."""


def talk(memory, *texts, user="ming", session="monday"):
    """Return the window of the last turn."""
    for text in texts:
        with memory.user(user).turn(text, session=session) as turn:
            window = [message["content"] for message in turn.messages()[:-1] if message["role"] != "system"]
            turn.finish("OK.")
    return window


def copies(redis):
    return "".join(redis.client.hget(key, "lines").decode() for key in redis.client.keys("jiyi:window:*"))


def mark(redis, old, new):
    """Change the copies, so that a window shows where it came from."""
    for key in redis.client.keys("jiyi:window:*"):
        redis.client.hset(key, "lines", redis.client.hget(key, "lines").replace(old.encode(), new.encode()))


def test_a_window_that_one_process_left_serves_the_next(redis, memory):
    talk(memory, "one", "two")
    mark(redis, "one", "from Redis")
    with Memory("store") as other:
        assert talk(other, "three") == ["from Redis", "OK.", "two", "OK."]


def test_a_long_chat_has_the_same_windows_as_without_redis_and_its_copy_stays_small(redis, memory, monkeypatch):
    texts, reads, rounds = [f"line {number}." for number in range(40)], [], Messages.rounds
    with Memory("plain", settings=PLAIN.model_copy(update={"rounds": 3})) as plain:
        expected = [talk(plain, text) for text in texts]
    monkeypatch.setattr(Messages, "rounds", lambda *given: reads.append(given[3] - given[2]) or rounds(*given))
    with Memory("store", settings=Settings(embeddings="none", rounds=3, redis_url=redis.url)) as shared:
        assert [talk(shared, text) for text in texts] == expected
    assert reads.count(3) <= len(texts) / 2 and "line 30." not in copies(redis) and "line 39." in copies(redis)


def test_a_copy_gives_back_what_the_database_does(redis, memory):
    talk(memory, "one", "two")
    handle, at = memory.user("ming")._handle, datetime(2026, 3, 1, 9, 0, 0, 7, timezone(timedelta(hours=-3.5)))
    call = ToolCall("c\0", "look", {"text": "a\0\ud800\n\u2028好", "when": at, "pair": (1, 2.5)}, "left out")
    with handle.store.write() as rows:
        session = rows.sessions.find("monday")
        rows.messages.add(session, 2, Message("assistant", "", at, tool_calls=(call,), metadata={"app": "好"}))
        last = rows.messages.add(session, 1, Message("tool", "late\0\ud800\r\n", at, "lo\0ok", tool_call_id="c\0"))
        rows.sessions.update(session, last_message=int(last.id[1:]))
    assert "late" in copies(redis)
    with handle.store.read() as rows:
        session = rows.sessions.find("monday")
        copied, stored = memory._services.windows.rounds(rows, session, -12, 2), rows.messages.rounds(session, 1, 2)
    assert copied == stored and [one.at.utcoffset() for one in copied] == [one.at.utcoffset() for one in stored]


def test_what_a_process_without_redis_adds_is_in_the_next_window(redis, memory):
    talk(memory, "one")
    with Memory("store", settings=PLAIN) as other:
        talk(other, "two")
        assert talk(memory, "three") == ["one", "OK.", "two", "OK."]
        other.user("ming").add([{"role": "assistant", "content": "And more."}], session="monday")
    assert talk(memory, "four")[-1] == "And more."


def test_a_copy_that_cannot_be_read_is_made_anew(redis, memory):
    talk(memory, "one")
    mark(redis, "]", "")
    assert talk(memory, "two") == ["one", "OK."] and "]" in copies(redis)


def test_keys_name_nobody_and_all_expire(redis, memory):
    talk(memory, "one", user="xiaoming")
    memory.user("xiaoming").forget(about="one")
    talk(memory, "two", user="xiaoming")
    keys, known = redis.client.keys(), ["xiaoming", "monday", memory.user("xiaoming")._handle.owner.key]
    assert len(keys) == 3 and all(0 < redis.client.ttl(key) <= 900 for key in keys)
    assert not any(word in str(keys) for word in known)


def test_neither_an_incognito_turn_nor_a_secret_is_put_there(redis, agent):
    agent.ask("My password is Hunter2!xyz.")
    assert "[masked password]" in copies(redis) and "Hunter2" not in copies(redis)
    redis.client.flushall()
    agent.ask("I live in Leeds.", incognito=True)
    assert redis.client.keys() == []


def test_two_stores_never_meet(redis, memory):
    with Memory("other") as other:
        talk(memory, "mine")
        talk(other, "theirs")
        assert talk(memory, "again") == ["mine", "OK."]
        other.user("ming").forget(everything=True)
    assert "mine" in copies(redis) and "theirs" not in copies(redis)


@pytest.mark.embedded
def test_a_copied_folder_is_another_store_and_a_linked_one_is_the_same(redis, tmp_path):
    with Memory("store") as memory:
        talk(memory, "one")
    shutil.copytree("store", "copy")
    (tmp_path / "link").symlink_to("store")
    with Memory("copy") as copy, Memory("link") as linked:
        copy.user("ming").forget(everything=True)
        assert "one" in copies(redis)
        linked.user("ming").forget(everything=True)
        assert not copies(redis)


# Forgetting.


@pytest.mark.parametrize(
    "forget",
    [
        lambda memory: memory.user("ming").forget(about="Leeds"),
        lambda memory: memory.user("ming").forget(everything=True),
        lambda memory: Agent(memory).ask("Forget where I live.", user="ming", session="elsewhere"),
        lambda memory: [Agent(memory).ask(text, user="ming") for text in ("Forget everything about me.", "yes")],
    ],
    ids=["subject", "user", "in chat", "on a yes"],
)
def test_forgetting_in_another_process_drops_the_copies_of_that_user_alone(redis, memory, forget):
    for session in ("monday", "tuesday"):
        talk(memory, "I live in Leeds.", session=session)
    talk(memory, "I live in York.", user="hong")
    assert copies(redis).count("Leeds") == 2
    with Memory("store") as other:
        forget(other)
    assert "Leeds" not in copies(redis) and "York" in copies(redis)


def test_retention_drops_them(redis, memory):
    talk(memory, "Long ago.")
    settings = Settings(embeddings="none", redis_url=redis.url, retention_days=1)
    with Memory("store", settings=settings, clock=lambda: datetime.now(UTC) + timedelta(days=2)) as later:
        later.clean()
        assert not copies(redis)


def test_a_window_that_was_read_before_an_erasure_is_not_copied_after_it(redis, memory, monkeypatch):
    talk(memory, "I live in Leeds.")
    with memory.user("ming")._handle.store.read() as rows:
        session = rows.sessions.find("monday")
        said = rows.messages.rounds(session, 1, 1)
    memory.user("ming").forget(about="Leeds")
    monkeypatch.setattr(rows.messages, "rounds", lambda *_: said)
    assert memory._services.windows.rounds(rows, session, 1, 1) == said and not copies(redis)


def test_a_redis_that_missed_an_erasure_is_told_of_and_its_old_keys_serve_nothing(redis, memory):
    talk(memory, "I live in Leeds.")
    redis.client.save()
    redis.kill()
    with Memory("store") as other, pytest.raises(StoreError, match=r"erased from the store.*15 minutes.*refused"):
        other.user("ming").forget(about="Leeds")
    redis.start()
    assert "Leeds" in copies(redis)
    assert talk(memory, "Hello.") == ["I live in [forgotten].", "OK."] and "Leeds" not in copies(redis)


@pytest.mark.parametrize("by", ["a later write", "cleaning", "a second try elsewhere"])
def test_an_erasure_that_redis_missed_reaches_it_later(redis, memory, by):
    talk(memory, "I live in Leeds.")
    redis.client.save()
    redis.kill()
    with pytest.raises(StoreError):
        memory.user("ming").forget(about="Leeds")
    redis.start()
    if by == "a later write":
        memory._services.redis.check()  # It ends the rest after the failure.
        talk(memory, "Hello.", user="hong")
        memory.flush()
    elif by == "cleaning":
        memory.clean()
    else:
        with Memory("store") as other:
            other.user("ming").forget(about="Leeds")
    assert "Leeds" not in copies(redis)


@pytest.mark.parametrize(
    ("said", "asked", "told"),
    [("I live in Leeds.", "Forget that I live in Leeds.", "15 minutes"), ("我住在郑州。", "忘掉我住在郑州", "15 分钟")],
)
def test_in_chat_the_erasure_stands_and_the_reply_says_what_is_left(redis, agent, said, asked, told):
    agent.ask(said)
    redis.kill()
    reply, stored = agent.ask(asked).text, str(agent.memory.user("default").messages("default"))
    assert told in reply and str(redis.port) not in reply and "Leeds" not in stored and "郑州" not in stored


# A Redis that fails, or was never right.


def test_a_hung_redis_is_waited_for_once_and_logged_once(redis, memory, monkeypatch, caplog):
    talk(memory, "one")
    client, tries = memory._services.redis._client, []
    monkeypatch.setattr("jiyi.store.redis.REST", 600)
    monkeypatch.setattr(client, "eval", lambda *given, run=client.eval: tries.append(1) or run(*given))
    with redis.hung():
        assert talk(memory, "two", "three") == ["one", "OK.", "two", "OK."]
    assert len(tries) == len(caplog.messages) == 1 and "does not answer in time" in caplog.text
    memory._services.redis.check()
    assert talk(memory, "four")[-2:] == ["three", "OK."]


@pytest.mark.parametrize(
    "url",
    [
        "localhost:6379,password=s3cret",
        "http://:s3cret@127.0.0.1",
        "redis://:s3cret",
        "redis://:s3cret@",
        "redis://:s3cret@127.0.0.1:port",
        "redis://:s3cret@127.0.0.1/first",
        "redis://s3cret:1/2@127.0.0.1",
        "redis://s3cret:1#x@127.0.0.1",
        "redis://s3cret:1?password=x@127.0.0.1",
        "redis://:s3cret@[127.0.0.1",
        "redis://127.0.0.1?s3cret",
        "redis://:s3cret@127.0.0.1?decode_responses=true",
        "redis://:s3cret@127.0.0.1?socket_timeout=0",
        "redis://:s3cret@127.0.0.1?ssl_s3cret=1",
        "rediss://:s3cret@127.0.0.1?ssl_cert_reqs=s3cret",
    ],
)
def test_a_bad_url_is_refused_by_name_and_never_quoted(monkeypatch, url):
    monkeypatch.setenv("JIYI_REDIS_URL", url)
    with pytest.raises(InputError, match="JIYI_REDIS_URL") as refused:
        Memory("store")
    assert "s3cret" not in str(refused.value)


@pytest.mark.parametrize(
    "url",
    [
        "redis://me:s3cret%2F@{place}/2?socket_timeout=1.5",
        "rediss://{place}?password=s3cret&ssl_cert_reqs=none",
        "unix://{folder}/none.sock?password=s3cret&db=1",
    ],
)
def test_a_redis_that_is_not_there_costs_no_turn_and_shows_no_password(monkeypatch, tmp_path, caplog, url):
    monkeypatch.setenv("JIYI_REDIS_URL", url.format(place=dead_url().removeprefix("http://"), folder=tmp_path))
    with Memory("store") as memory:
        assert talk(memory, "one", "two") == ["one", "OK."]
    assert "Redis at" in caplog.text and "s3cret" not in caplog.text + repr(memory.settings)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "redis", None)
    with pytest.raises(InputError, match=r"jiyi\[redis\]"):
        Memory("store", settings=Settings(redis_url="redis://127.0.0.1:9"))


@pytest.mark.embedded
def test_without_the_url_redis_is_not_imported():
    code = "import sys, jiyi; jiyi.Memory('store').user('u').forget(everything=True); sys.exit('redis' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
