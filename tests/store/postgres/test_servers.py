"""Two `jiyi serve` processes on one PostgreSQL, with no sticky routing."""

import itertools
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest

from jiyi import Memory
from tests.conftest import ROOT
from tests.loopback.model import Model
from tests.loopback.server import dead_url
from tests.server.serving import ADMIN, ok, said, until


def question(body):
    return body["messages"][-1]["content"].rpartition("\n")[2]


def echo(body):
    return f"re: {question(body)}"


@pytest.fixture(scope="module")
def started(session_cluster, warm_executable, tmp_path_factory):
    url = session_cluster.new_store()
    with ExitStack() as stack:
        model = stack.enter_context(Model())
        env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ} | model.env
        env |= {f"JIYI_{name}_URL": dead_url() for name in ("WEATHER", "GEOCODING", "RATES")}
        env |= {"JIYI_STORE": url, "JIYI_API_KEY": ADMIN, "JIYI_EMBEDDINGS": "none", "JIYI_RATE_LIMIT": "0"}
        env |= {"PYTHONPATH": str(ROOT), "PYTHON_DOTENV_DISABLED": "1"}
        command, processes, clients = [warm_executable, "-m", "jiyi", "serve", "--port", "0"], [], []
        for _ in range(2):
            process = subprocess.Popen(command, env=env, cwd=tmp_path_factory.mktemp("server"), stdout=subprocess.PIPE)
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        for process in processes:
            address, headers = process.stdout.readline().decode().strip(), {"Authorization": f"Bearer {ADMIN}"}
            client = httpx.Client(base_url=address, headers=headers, timeout=90, trust_env=False)
            clients.append(stack.enter_context(client))
            ok(client.get("/health"))
        yield SimpleNamespace(url=url, model=model, clients=clients)


@pytest.fixture
def servers(started):
    started.model.default = echo
    started.model.requests.clear()
    return started


def chat(client, user, text):
    return ok(client.post("/api/chat", params={"user": user}, json={"text": text, "session": "s"}))


def archive(servers, user):
    with Memory(servers.url) as memory:
        return [message.text for message in memory.user(user).messages("s")]


def test_what_one_writes_or_forgets_the_next_read_on_the_other_sees(servers):
    user = {"user": "reader"}

    def found(client):
        return client.post("/api/search", params=user, json={"query": "ladder"}).raise_for_status().text

    for writer, reader in (servers.clients, servers.clients[::-1]):
        ok(writer.post("/api/messages", params=user, json={"messages": said("The ladder is in the garage.")}))
        assert "garage" in found(reader)
        ok(writer.post("/api/messages", params=user, json={"messages": said("The other ladder is in the shed.")}))
        assert "shed" in found(reader)
        ok(writer.post("/api/forget", params=user, json={"about": "garage"}))
        assert ("garage" in found(reader), "shed" in found(reader)) == (False, True)
        ok(writer.post("/api/forget", params=user, json={"everything": True}))
        assert "ladder" not in found(reader)


def test_a_sessions_turns_keep_their_order_across_processes(servers, cluster):
    released, waiting = threading.Event(), f"SELECT id FROM {servers.url.rpartition('=')[2]}.tickets"
    servers.model.script.append(lambda body: released.wait(60) and echo(body))
    with ThreadPoolExecutor(4) as pool:
        turns = []
        for n in range(4):
            turns.append(pool.submit(chat, servers.clients[n % 2], "orderly", f"turn {n}"))
            until(lambda: len(cluster.sql(waiting)) == len(turns))
        released.set()
    assert [turn.result()["text"] for turn in turns] == [f"re: turn {n}" for n in range(4)]
    assert archive(servers, "orderly") == [f"{prefix}turn {n}" for n in range(4) for prefix in ("", "re: ")]
    assert all(f"re: turn {n - 1}" in servers.model.prompt(n) for n in range(1, 4))


def test_a_review_that_both_find_due_is_made_once(servers):
    model, released, numbers = servers.model, threading.Event(), itertools.count()
    model.background.append(lambda _: released.wait(60) and model.default_background)
    try:
        while not model.background_calls:
            chat(servers.clients[(n := next(numbers)) % 2], "reviewed", f"remark {n}")
            assert n < 30
        for client in servers.clients * 2:  # It is still due, and one process is busy with it.
            chat(client, "reviewed", f"remark {next(numbers)}")
        assert len(model.background_calls) == 1
    finally:
        released.set()


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_restart_in_mid_load_loses_no_turn_and_both_recover(servers, cluster, mode):
    stopped, replies = threading.Event(), {f"{mode} {n}": [] for n in range(8)}

    def talk(user):
        for n in itertools.takewhile(lambda _: not stopped.is_set(), itertools.count()):
            replies[user].append(chat(servers.clients[n % 2], user, f"{user} says {n}"))

    def each_has(more):
        counts = {user: len(had) + more for user, had in replies.items()}
        until(lambda: any(talker.done() for talker in talkers) or all(len(replies[u]) >= n for u, n in counts.items()))

    with ThreadPoolExecutor(len(replies)) as pool:
        talkers = [pool.submit(talk, user) for user in replies]
        try:
            each_has(2)
            cluster.stop(mode)
            cluster.start()
            each_has(3)
        finally:
            stopped.set()
    for talker, (user, had) in zip(talkers, replies.items(), strict=True):
        talker.result()
        assert [reply["warnings"] for reply in had] == [[]] * len(had)
        assert archive(servers, user) == [f"{p}{user} says {n}" for n in range(len(had)) for p in ("", "re: ")]
