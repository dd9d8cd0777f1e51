"""Servers share queues and rates through Redis, and keep to them when it goes or comes back."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager

import pytest
from sqlalchemy import select
from starlette.exceptions import HTTPException

from jiyi import Agent, Memory
from jiyi.server.gate import Rates
from jiyi.server.shared_queue import SharedQueue
from jiyi.store import Owner
from jiyi.store.redis import Redis
from jiyi.store.redis.places import Place, Places
from jiyi.store.schema import session_queue
from jiyi.store.session_queue import QueueTable
from tests.server.serving import everything_in, ok, said, serving, until

MING, TICK = Owner("ming"), 0.3


def in_redis(redis):
    return sum(map(redis.client.hlen, redis.client.keys("jiyi:queue:*")))


def in_store(memory, alarms=False):
    with memory._services.database.read() as connection:
        return sum((line == "alarms") == alarms for (line,) in connection.execute(select(session_queue.c.line)))


def long_in_use(redis, memory):
    """Spare a test the wait that follows Redis's start."""
    redis.client.set(memory._services.redis.key("since"), 1)


def let_in(redis, is_let_in):
    """Open or close Redis to the second server alone."""
    redis.client.execute_command("ACL SETUSER second", "on" if is_let_in else "off", ">word", "~*", "+@all")
    redis.client.execute_command("CLIENT KILL USER second")


async def seen(condition):
    await asyncio.to_thread(until, condition)


@asynccontextmanager
async def two_queues(redis, memory):
    let_in(redis, True)
    long_in_use(redis, memory)
    database, urls = memory._services.database, (redis.url, f"redis://second:word@127.0.0.1:{redis.port}")
    queues = [SharedQueue(QueueTable(database), Redis(url, database), TICK) for url in urls]
    keeping = asyncio.gather(*(queue.keep() for queue in queues))
    await seen(lambda: all(queue._calm_until for queue in queues))
    try:
        yield queues
    finally:
        keeping.cancel()
        await asyncio.wait([keeping])


class Turn:
    """It runs until it is ended."""

    def __init__(self, queue, session="s"):
        self.has_begun, self._over = False, asyncio.Event()
        self._task = asyncio.create_task(self._run(queue, session))

    async def _run(self, queue, session):
        async with queue.turn(MING, session):
            self.has_begun = True
            await self._over.wait()

    async def end(self):
        self._over.set()
        await self._task


def test_two_servers_take_a_sessions_turns_one_by_one_as_they_came(redis, model, agent):
    release = threading.Event()
    model.script.append(lambda body: release.wait(30) and "OK.")
    long_in_use(redis, agent.memory)
    with serving(agent) as served, serving(Agent(Memory("store"))) as other, ThreadPoolExecutor(5) as pool:
        sent = []
        for number, server in enumerate((served, other, other, served, other)):
            sent.append(pool.submit(server.take_turn, number))
            until(lambda: in_redis(redis) == len(sent) and model.turns)
        ok(served.admin.post("/api/chat", json={"text": "elsewhere", "session": "another"}))
        busy = [ok(other.admin.get(f"/api/pending?session={name}"))["answering"] for name in ("default", "another")]
        assert busy == [True, False]
        release.set()
        assert [future.result().status_code for future in sent] == [200] * 5
    assert everything_in(agent.memory.user("default"))[0] == [text for n in range(5) for text in (f"turn {n}", "OK.")]
    assert [len(turn["messages"]) for turn in model.turns] == [2, 2, 4, 6, 8, 10]


@pytest.mark.parametrize(
    ("fault", "running_on"),
    [("killed", 0), ("hung", 0), ("flushed", 0), ("restarted", 0), ("cut off", 0), ("cut off", 1)],
)
def test_a_running_turn_keeps_its_session_when_redis_goes(redis, memory, fault, running_on):
    async def turns():
        async with two_queues(redis, memory) as queues:
            running = Turn(queues[running_on])
            await seen(lambda: running.has_begun)
            assert (in_redis(redis), in_store(memory)) == (1, 0)
            with ExitStack() as lasting:
                {
                    "killed": redis.kill,
                    "hung": lambda: lasting.enter_context(redis.hung()),
                    "flushed": redis.client.flushall,
                    "restarted": lambda: (redis.kill(), redis.start(), let_in(redis, True)),
                    "cut off": lambda: let_in(redis, False),
                }[fault]()
                waiting, elsewhere = Turn(queues[1 - running_on]), Turn(queues[1 - running_on], "another")
                await seen(lambda: elsewhere.has_begun)
                await elsewhere.end()
                assert not waiting.has_begun and queues[1 - running_on].is_busy(MING, "s")
                await running.end()
                if running_on:  # The place that it could not give up is given up once it can.
                    let_in(redis, True)
                await seen(lambda: waiting.has_begun)
                await waiting.end()

    asyncio.run(turns())


def test_a_turn_that_began_without_redis_keeps_its_session_when_redis_is_back(redis, memory):
    async def turns():
        async with two_queues(redis, memory) as (first, second):
            let_in(redis, False)
            running = Turn(second)
            await seen(lambda: running.has_begun)
            let_in(redis, True)
            await seen(lambda: not second._is_down)
            waiting = Turn(first)
            await seen(lambda: in_store(memory) == 2)
            assert not waiting.has_begun
            await running.end()
            await waiting.end()
            await seen(lambda: not in_store(memory, alarms=True) and first._calm_until)
            later = Turn(first)
            await seen(lambda: later.has_begun)
            assert (in_redis(redis), in_store(memory)) == (1, 0)
            await later.end()

    asyncio.run(turns())


def test_a_killed_servers_place_lapses(redis, memory):
    places, dead, next_one = Places(memory._services.redis, 0), Place(MING, "s"), Place(MING, "s")
    places.claim([dead, next_one])
    assert (dead.is_first, next_one.is_first) == (True, False)
    redis.client.hset(*redis.client.keys("jiyi:queue:*"), dead.token, f"0 {(redis.client.time()[0] - 6) * 1000}")
    places.claim([next_one])
    assert next_one.is_first


def test_places_that_redis_has_lost_come_back_in_their_order(redis, memory):
    places, line = Places(memory._services.redis, 60), [Place(MING, "s") for _ in range(3)]
    long_in_use(redis, memory)
    places.claim(line)
    redis.client.flushall()
    places.claim(line[::-1])
    long_in_use(redis, memory)
    places.leave(line[:1])
    places.claim(line[:0:-1])
    assert [place.is_first for place in line[1:]] == [True, False]


def admitted(rates, user="ming"):
    try:
        asyncio.run(rates.charge(user))
    except HTTPException as refusal:
        assert refusal.status_code == 429 and 0 < int(refusal.headers["Retry-After"]) <= 20
        return False
    return True


@pytest.mark.parametrize("fault", ["killed", "flushed"])
def test_servers_share_a_users_rate_and_without_redis_each_keeps_its_own_count(redis, memory, fault):
    one, other = (Rates(3, redis=Redis(redis.url, memory._services.database)) for _ in range(2))
    assert [admitted(rates) for rates in (one, other, one, other, one)] == [True, True, True, False, False]
    assert admitted(other, "hong") and "hong" not in str(redis.client.keys())
    redis.kill() if fault == "killed" else redis.client.flushall()
    assert [admitted(one) for _ in range(2)] == [True, False]


def test_a_shared_rate_comes_back_with_time(redis, memory):
    assert all(admitted(Rates(3, redis=memory._services.redis)) for _ in range(3))
    redis.client.hincrby(*redis.client.keys("jiyi:rate:*"), "at", -21_000)
    assert [admitted(Rates(3, redis=memory._services.redis)) for _ in range(2)] == [True, False]


def test_the_gate_counts_in_redis(redis, monkeypatch):
    monkeypatch.setenv("JIYI_RATE_LIMIT", "1")
    with serving(Agent(Memory("store"))) as one, serving(Agent(Memory("store"))) as other:
        ok(one.admin.get("/api/facts?user=ming"))
        body = {"user": "ming", "messages": said("hello")}
        assert other.admin.post("/v1/chat/completions", json=body).status_code == 429
