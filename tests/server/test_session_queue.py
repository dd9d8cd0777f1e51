"""Turns in one session keep their order, and run to their end."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from sqlalchemy import select

from jiyi import Agent, Memory
from jiyi.server.session_queue import SessionQueue
from jiyi.store import Owner
from jiyi.store.schema import session_queue
from jiyi.store.session_queue import QueueTable
from tests.loopback.model import call
from tests.server.serving import everything_in, ok, serving, until


def waiting(memory):
    with memory._services.database.read() as connection:
        return len(connection.execute(select(session_queue.c.id)).all())


def test_two_servers_on_one_store_take_a_sessions_turns_one_by_one_as_they_came(model, served):
    release = threading.Event()
    model.script.append(lambda body: release.wait(30) and "OK.")
    with serving(Agent(Memory("store"))) as other, ThreadPoolExecutor(5) as pool:
        sent = []
        for number, server in enumerate((served, other, other, served, other)):
            sent.append(pool.submit(server.take_turn, number))
            until(lambda: waiting(served.memory) == len(sent) and model.turns)
        ok(served.admin.post("/api/chat", json={"text": "elsewhere", "session": "another"}))
        release.set()
        assert [future.result().status_code for future in sent] == [200] * 5
        until(lambda: not waiting(served.memory))
    assert everything_in(served.memory.user("default"))[0] == [text for n in range(5) for text in (f"turn {n}", "OK.")]
    assert [len(turn["messages"]) for turn in model.turns] == [2, 2, 4, 6, 8, 10]


def test_a_killed_process_holds_a_session_only_until_its_entry_expires(memory):
    table, now = QueueTable(memory._services.database), datetime.now(UTC)
    expires = now + timedelta(seconds=0.2)
    table.join(Owner("ming"), "s", now, expires)

    async def turn():
        async with SessionQueue(table).turn(Owner("ming"), "s"):
            return datetime.now(UTC)

    assert asyncio.run(turn()) >= expires


def test_an_entry_that_an_outage_left_behind_does_not_hold_up_the_next_turn(memory, outage):
    queue = SessionQueue(QueueTable(memory._services.database))

    async def turns():
        with ExitStack() as until_it_has_ended:
            async with queue.turn(Owner("ming"), "s"):
                until_it_has_ended.enter_context(outage(memory, "write"))
        left_behind = waiting(memory)
        async with queue.turn(Owner("ming"), "s"):
            return left_behind, waiting(memory)

    assert asyncio.run(turns()) == (1, 1)


def test_a_long_turn_keeps_its_entry_alive(memory):
    table = QueueTable(memory._services.database)

    async def turn():
        queue = SessionQueue(table, timedelta(seconds=0.3))
        keeping = asyncio.create_task(queue.keep())
        async with queue.turn(Owner("ming"), "s"):
            late = datetime.now(UTC) + timedelta(seconds=0.3)
            entry, _ = table.join(Owner("ming"), "s", late, late)
            await asyncio.to_thread(until, lambda: not table.is_first(entry, late))
        keeping.cancel()
        return table.is_first(entry, late)

    assert asyncio.run(turn())


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_loses_no_turn_even_if_the_server_is_stopped(model, agent, stream):
    release = threading.Event()
    model.script.append(lambda body: release.wait(30) and "The answer.")
    with serving(agent) as served:
        with pytest.raises(httpx.ReadTimeout):
            served.admin.post("/api/chat", json={"text": "A question.", "stream": stream}, timeout=0.2)
        until(lambda: model.turns)
        threading.Timer(0.4, release.set).start()
    assert everything_in(agent.memory.user("default")) == [["A question.", "The answer."]]


def test_tools_that_block_do_not_make_other_users_wait(model, memory):
    everyone = threading.Barrier(45, timeout=20)

    def meet() -> str:
        """Wait for the others."""
        return f"number {everyone.wait()}"

    model.default = lambda body: body["messages"][-1]["content"] if len(body["messages"]) > 2 else call("meet")
    with serving(Agent(memory, tools=[meet])) as served, ThreadPoolExecutor(45) as pool:
        replies = pool.map(lambda n: served.admin.post(f"/api/chat?user={n}", json={"text": "Meet."}), range(45))
        assert all("number" in ok(reply)["text"] for reply in replies)
