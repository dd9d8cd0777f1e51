"""Statements go to PostgreSQL in batches, and what is read ahead is never stale or someone else's."""

from contextlib import ExitStack, suppress
from functools import partial

import psycopg
import pytest
from sqlalchemy import Integer, Text, bindparam, literal_column, select

from benchmarks import round_trips
from jiyi import Agent, JiyiError, Memory
from jiyi.records import Message
from tests.talk import say


def test_the_relay_counts_each_wait(relay):
    with psycopg.connect(relay.new_store().partition("?")[0]) as connection:
        relay.trips = 0
        connection.execute("SELECT 1")
        connection.execute("SELECT %s", ["x" * 100_000])
        connection.commit()
        assert relay.trips == 4  # The first is BEGIN.


def test_a_turn_waits_for_the_server_ten_times_at_most(model, relay):
    with Memory(relay.new_store()) as memory, round_trips.ways(memory, earlier_rounds=10) as ways:
        for name, ask in ways.items():
            _, *counts = round_trips.count(relay, ask, round_trips.talk(9))
            assert all(0 < own <= round_trips.MOST for own, _ in counts), (name, counts)
        assert any("project 900" in str(turn["messages"]) for turn in model.turns)  # Recall was at work.


def test_a_process_that_has_never_seen_the_user_waits_once_more(relay):
    with Memory(url := relay.new_store()) as memory, Memory(url) as other:
        agent = Agent(memory)
        round_trips.count(relay, partial(Agent(other).ask, user="u"), ["Hello."])
        round_trips.count(relay, partial(agent.ask, user="someone else"), ["Hello."])
        (first, _), (second, _) = round_trips.count(relay, partial(agent.ask, user="u"), ["One.", "Two."])
    assert first == second + 1


def test_small_talk_fetches_no_history(relay):
    with Memory(url := relay.new_store()) as other:
        say(other.user("u"), "The ladder is in the garage.")
    with Memory(url) as memory:
        memory.user("u").facts()
        relay.break_at(b"JOIN analyses", how="reply")
        Agent(memory).ask("Thanks!", user="u", session="new")
        assert relay.marks
        Agent(memory).ask("Where is the ladder?", user="u", session="new")
        assert not relay.marks


def test_a_read_that_a_write_overtakes_starts_again_and_sees_one_moment(url):
    with Memory(url) as memory, Memory(url) as other:
        say(memory.user("u"), "one")
        writes = iter(["two", "three"])

        def twice(rows):
            before = [message.text for message in rows.messages.after()]
            say(other.user("u"), next(writes))
            return before, [message.text for message in rows.messages.after()]

        assert memory.user("u")._handle.store.read_retrying(twice) == (["one", "two"], ["one", "two"])


def test_a_read_never_waits_for_the_pool_once_it_has_begun(url, monkeypatch):
    """It may hold the lock of a user's index by then, for which those who took the pool's connections are waiting."""
    monkeypatch.setattr("jiyi.store.postgres.database.PATIENCE", 0.2)
    with Memory(url) as other, Memory(f"{url}&pool_size=1") as memory, ExitStack() as rival:
        say(other.user("u"), "one")
        store = memory.user("u")._handle.store

        def read(rows):
            with suppress(JiyiError):
                rival.enter_context(store.read())
            return [message.text for message in rows.messages.after()]

        assert store.read_retrying(read) == ["one"]


def test_a_read_whose_connection_breaks_between_its_batches_starts_again(relay):
    with Memory(url := relay.new_store()) as memory, Memory(url) as other:
        say(other.user("u"), "one")
        other.flush()
        memory.users()
        relay.break_at(b"FROM messages", how="reply")
        found = memory.user("u")._handle.store.read_retrying(lambda rows: list(rows.messages.after()))
        assert (relay.marks, [message.text for message in found]) == ([], ["one"])


def test_what_another_process_forgets_in_the_middle_of_recall_is_not_shown(model, url, monkeypatch):
    with Memory(url) as memory, Memory(url) as other:
        monkeypatch.setattr("jiyi.memory.recall.cache._COPIED_BYTES", 0)  # So recall needs a second round trip.
        say(memory.user("u"), "The spare key is under the Quuxville stone.", session="earlier")
        agent, recall = Agent(memory), memory._services.recall
        agent.ask("Hello.", user="u")
        find, forgotten = recall.find, []

        def overtaken(*args, **kwargs):
            if not forgotten:
                forgotten.append(other.user("u").forget(about="Quuxville"))
            return find(*args, **kwargs)

        recall.find = overtaken
        assert agent.ask("Where is the spare key?", user="u").warnings == []
    assert forgotten
    assert "spare key is under" in str(model.turns[-1])
    assert "Quuxville" not in str(model.turns[-1])


def test_copies_of_messages_go_with_another_processs_erasure_and_no_caller_can_change_them(url):
    with Memory(url) as memory, Memory(url) as other:
        user = memory.user("u")
        user.add([{"role": "user", "content": "The key is under the Quuxville stone."}], metadata={"tags": ["home"]})
        for _ in range(2):
            (hit,) = user.search("key")
            assert hit.metadata == {"tags": ["home"]}
            hit.metadata["tags"].clear()
        other.user("u").forget(about="Quuxville")
        assert "Quuxville" not in user.search("key")[0].text


def test_a_wrong_guess_at_a_users_id_shows_nothing_of_its_owners(model, url):
    with Memory(url) as memory:
        agent = Agent(memory)
        agent.ask("I live in Leeds.", user="ann")
        agent.ask("I live in York.", user="bob")
        ids = memory._services.database.user_ids
        with pytest.MonkeyPatch.context() as patch:  # As after a restore that numbered the users otherwise.
            patch.setattr(memory._services.database, "user_ids", _Fixed(dict.fromkeys(ids, min(ids.values()))))
            agent.ask("Where do I live?", user="bob")
        assert "York" in str(model.turns[-1])
        assert "Leeds" not in str(model.turns[-1])
        assert [len(memory.user(name).messages("default")) for name in ("ann", "bob")] == [2, 4]


class _Fixed(dict):
    def __setitem__(self, key, value):
        pass


def test_what_was_read_ahead_is_read_again_after_a_write_to_its_table(url):
    with Memory(url) as memory:
        say(user := memory.user("u"), "one")
        with user._handle.store.write(ahead=lambda rows: rows.messages.last_rounds("s", 1)) as rows:
            rows.messages.add(rows.sessions.find("s"), 1, Message("assistant", "two", memory._services.now()))
            assert [message.text for message in rows.messages.last_rounds("s", 1)] == ["one", "two"]


def test_a_statement_that_fails_unread_takes_its_whole_transaction_with_it(url, caplog):
    with Memory(f"{url}&pool_size=1") as memory:
        say(user := memory.user("u"), "one")

        def write(rows):
            session = rows.sessions.find("s")
            rows.sessions.update(session, title="Lost")
            for _ in range(50):
                rows.sessions.update(session, summary=None)

        with pytest.raises(JiyiError, match="not-null"):
            user._handle.store.write_retrying(write)
        assert user._handle.store.read_retrying(lambda rows: rows.sessions.find("s").title) is None
    assert caplog.text == ""


def test_a_write_that_hides_a_statements_failure_commits_nothing(url):
    with Memory(url) as memory:
        say(user := memory.user("u"), "one")

        def write(rows):
            session = rows.sessions.find("s")
            rows.sessions.update(session, summary=None)
            with suppress(Exception):
                rows.sessions.all()

        with pytest.raises(JiyiError, match="not-null"):
            user._handle.store.write_retrying(write)


def test_a_connection_works_on_after_a_batch_whose_statements_were_never_prepared(url):
    with Memory(f"{url}&pool_size=1") as memory:
        database = memory._services.database
        for _ in range(2):
            with pytest.raises(JiyiError, match="nowhere"), database.read() as transaction:
                transaction.execute(_NOWHERE)
                transaction.execute(_PERCENT, {"n": 7}).scalar()
        with database.read() as transaction:
            assert transaction.execute(_PERCENT, {"n": 7}).rows == [(1, 7, "5%")]


_NOWHERE = select(literal_column("nowhere"))
_N = bindparam("n", type_=Integer)
_PERCENT = select(_N % 2, _N, literal_column("'5%'"))


def test_a_batch_that_is_larger_than_the_sockets_buffers_goes_both_ways(url):
    text, echo = "长" * 200_000, select(bindparam("text", type_=Text))
    with Memory(url) as memory, memory._services.database.read() as transaction:
        results = [transaction.execute(echo, {"text": f"{n}{text}"}) for n in range(20)]
        assert [result.scalar() for result in results] == [f"{n}{text}" for n in range(20)]
