"""PostgreSQL behind PgBouncer in transaction mode."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from jiyi import Agent, Memory
from tests.loopback.pooler import PGBOUNCER, pooled


@pytest.fixture
def url(cluster):
    if not PGBOUNCER:
        pytest.skip("PgBouncer is not installed")
    with pooled(cluster) as store:
        yield store


def test_more_clients_than_connections_set_up_talk_and_forget_and_leave_nothing_in_a_session(url):
    def talk(name):
        with Memory(url) as memory:
            agent, user = Agent(memory), memory.user(name)
            texts = ["I live in Leeds.", *(f"Line {number}" for number in range(6)), "Where do I live?"]
            replies = [agent.ask(text, user=name) for text in texts]
            user.forget(about="Leeds")
            return [w for reply in replies for w in reply.warnings], replies[-1].text, user.search("Leeds")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(talk, "abcd")) == [([], "You live in Leeds.", [])] * 4
    left = """SELECT name FROM pg_settings WHERE source = 'session'
        AND name NOT IN ('application_name', 'client_encoding')
        UNION SELECT name FROM pg_prepared_statements UNION SELECT mode FROM pg_locks WHERE locktype = 'advisory'"""
    with psycopg.connect(url.partition("?")[0], autocommit=True) as neighbour:
        assert [neighbour.execute(left).fetchall() for _ in range(3)] == [[]] * 3


def test_a_restart_of_the_server_behind_it_loses_no_turn(url, cluster):
    with Memory(url) as memory:
        agent = Agent(memory)
        agent.ask("I live in Leeds.")
        cluster.stop("immediate")
        with ThreadPoolExecutor(1) as pool:
            asked = pool.submit(agent.ask, "Where do I live?")
            cluster.start()
        assert (asked.result().text, asked.result().warnings) == ("You live in Leeds.", [])
        assert len(memory.user("default").messages("default")) == 4


def test_with_no_pooler_statements_are_still_prepared(cluster):
    with Memory(cluster.new_store()) as memory, memory._services.database.read() as transaction:
        counts = [transaction.command(f"SELECT count(*), {n} FROM pg_prepared_statements")[0] for n in (1, 1, 2)]
    assert counts[0] == counts[1] < counts[2]
