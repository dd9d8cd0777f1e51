"""A PostgreSQL that restarts, goes silent, or is cut off at the worst moment."""

import pytest

from jiyi import Agent, JiyiError, Memory
from tests.talk import say


def texts(memory):
    return [message.text for message in memory.user("default").messages("default")]


@pytest.mark.parametrize("lost", ["request", "reply"])
@pytest.mark.parametrize(
    "marks",
    [
        (b"Question", b"UPDATE sessions"),
        (b"Question", b"COMMIT\0"),
        (b"READ ONLY", b"FROM facts"),
        (b"Answer", b"INSERT INTO traces"),
        (b"Answer", b"COMMIT\0"),
    ],
    ids=["question", "its commit", "recall", "answer", "the answer's commit"],
)
def test_a_turn_is_stored_once_wherever_the_connection_breaks(model, relay, marks, lost):
    model.default = "Answer"
    with Memory(relay.new_store()) as memory:
        memory.users()
        relay.break_at(*marks, how=lost)
        reply = Agent(memory).ask("Question")
        assert (relay.marks, reply.warnings) == ([], [])
        assert (texts(memory), len(memory.user("default").traces())) == (["Question", "Answer"], 1)


def test_a_write_whose_commit_is_cut_off_says_truly_whether_it_was_made(relay):
    with Memory(relay.new_store()) as memory:
        memory.users()
        relay.break_at(b"never sent", b"COMMIT\0", how="request")
        with pytest.raises(JiyiError, match="nothing was changed"):
            say(memory.user("default"), "never sent", session="default")
        relay.break_at(b"never confirmed", b"COMMIT\0", how="reply")
        say(memory.user("default"), "never confirmed", session="default")
        assert texts(memory) == ["never confirmed"]


@pytest.mark.parametrize("change", ["ALTER TABLE messages ALTER COLUMN text TYPE varchar", "DEALLOCATE ALL"])
def test_prepared_statements_that_no_longer_hold_cost_no_turn(model, cluster, change):
    with Memory(f"{cluster.new_store()}&pool_size=1") as memory:
        (agent := Agent(memory)).ask("One")
        memory.flush()
        with memory._services.database.write() as transaction:
            transaction.command(change)
        assert agent.ask("Two").warnings == []
        assert texts(memory) == ["One", "OK.", "Two", "OK."]


def test_a_server_that_goes_silent_is_given_up_and_the_turn_is_stored(model, relay, monkeypatch):
    monkeypatch.setattr("jiyi.store.postgres.database.SILENCE", 2)
    with Memory(relay.new_store()) as memory:
        memory.users()
        relay.break_at(b"Question", how="silent")
        assert Agent(memory).ask("Question").warnings == []
        assert (relay.marks, texts(memory)) == ([], ["Question", "OK."])


def test_a_long_outage_is_told_and_its_turn_is_saved_when_the_store_is_back(model, cluster, monkeypatch):
    monkeypatch.setattr("jiyi.store.postgres.database.PATIENCE", 0.5)
    with Memory(cluster.new_store()) as memory:
        agent = Agent(memory)
        agent.ask("before")
        cluster.stop()
        reply = agent.ask("during")
        assert reply.text == "OK."
        assert "Nothing was saved" in reply.warnings[0]
        assert "server is running" in reply.warnings[0]
        cluster.start()
        assert agent.ask("after").warnings == []
        assert texts(memory)[::2] == ["before", "during", "after"]
