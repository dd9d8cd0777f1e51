"""A forked child shares no connection and no lock with its parent, whether it builds anew or uses the parent's."""

import asyncio
import json
import multiprocessing
import os
import re
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from langchain_openai import ChatOpenAI, OpenAIEmbeddings

from jiyi import Agent, JiyiError, Memory, Settings
from jiyi.memory.forgetting import selection
from jiyi.server.upstream import Upstream
from jiyi.store import fork_gate
from jiyi.text import words
from jiyi.tools.daemons import BackgroundLoop
from jiyi.tools.web import Body, Web
from tests.loopback.embeddings import Endpoint
from tests.loopback.model import KEY, NAME
from tests.loopback.native import Claude, Gemini
from tests.loopback.server import Response
from tests.server.serving import until
from tests.store.sqlite.test_faults import printed
from tests.talk import say

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]


def in_child(work):
    """What the work returns in a forked child, or the text of its error."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()

    def run():
        try:
            theirs.send(work())
        except JiyiError as error:
            theirs.send(str(error))

    (child := context.Process(target=run)).start()
    theirs.close()
    try:
        assert ours.poll(60), "the child hangs"
        return ours.recv()
    finally:
        child.kill()
        child.join()


def assert_connects_anew(server, call, in_the_child=None):
    """The parent keeps its connection, which also shows that there was one to share."""

    def ports(work):
        first = len(server.requests)
        work()
        return {request.port for request in server.requests[first:]}

    before = ports(call)
    childs = ports(lambda: in_child(lambda: bool((in_the_child or call)())))
    assert childs
    assert childs.isdisjoint(before)
    assert ports(call) <= before


def own_model(model, **how):
    return ChatOpenAI(model=NAME, api_key=KEY, base_url=f"{model.url}/v1", **how)


MODELS = {
    "configured": lambda model: None,
    "the caller's": own_model,
    "with the caller's client": lambda model: own_model(model, http_client=httpx.Client()),
}


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("builds_anew", [False, True])
def test_a_child_reaches_the_model_on_a_connection_of_its_own(model, memory, kind, builds_anew):
    agent = Agent(memory, model=MODELS[kind](model))

    def anew():
        return Agent(Memory("store"), model=MODELS[kind](model)).ask("hello")

    assert_connects_anew(model, lambda: agent.ask("hello"), anew if builds_anew else None)


@pytest.mark.parametrize("model", [Claude, Gemini], indirect=True)
def test_a_child_reaches_a_named_provider_on_a_connection_of_its_own(model, agent):
    assert_connects_anew(model, lambda: agent.ask("hello"))


def test_a_child_does_not_take_up_a_connection_that_its_parent_made_without_jiyi(model):
    theirs = own_model(model, timeout=Settings.from_env().model_timeout, http_socket_options=())
    assert_connects_anew(model, lambda: theirs.invoke("hello"), lambda: Agent(Memory("store")).ask("hello"))


@pytest.mark.parametrize("kind", ["configured", "the caller's", "upstream"])
def test_so_does_a_child_that_is_forked_while_an_event_loop_is_open(model, memory, kind):
    agent, upstream = (
        Agent(memory, model=own_model(model) if kind == "the caller's" else None),
        Upstream(memory.settings),
    )

    async def ask():
        if kind != "upstream":
            return await agent.aask("hello")
        async with upstream.complete({"model": NAME, "messages": [{"role": "user", "content": "hello"}]}) as reply:
            return [part async for part in reply.parts]

    with asyncio.Runner() as runner:
        assert_connects_anew(model, lambda: runner.run(ask()), lambda: asyncio.run(ask()))


@pytest.mark.parametrize("is_the_callers", [False, True])
def test_a_child_reaches_the_embedder_on_a_connection_of_its_own(is_the_callers):
    with Endpoint() as endpoint:
        reach = {"api_key": "right", "base_url": f"{endpoint.url}/v1"}
        given = OpenAIEmbeddings(**reach, check_embedding_ctx_length=False) if is_the_callers else "openai:small"
        with Memory("store", embeddings=given, settings=Settings(**reach)) as memory:
            say(memory.user("u"), "The dog is asleep.")
            memory.flush()
            assert_connects_anew(endpoint, lambda: memory.user("u").search(f"puppy {len(endpoint.requests)}"))


@pytest.mark.parametrize("client", [lambda: None, httpx.Client], ids=["its own", "the caller's"])
def test_a_child_reaches_a_web_service_on_a_connection_of_its_own(model, client):
    web = Web(client(), patience=30)
    model.respond = lambda request: Response({})
    assert_connects_anew(model, lambda: web.get("The service", model.url, {}, Body, web.deadline()))


def test_a_child_runs_async_tools_in_a_loop_of_its_own():
    background = BackgroundLoop()

    def run():
        return asyncio.run_coroutine_threadsafe(asyncio.sleep(0, "ran"), background.get()).result(20)

    assert (run(), in_child(run), run()) == ("ran", "ran", "ran")


MCP = """
import gc, json, os, sys
from jiyi import Settings
from jiyi.tools import configured_tools
with configured_tools(Settings(mcp_config="mcp.json")) as tools:
    def server():
        return json.loads(tools[-1].invoke({"what": "process"}))["data"]["pid"]
    before = server()
    if not (child := os.fork()):
        gc.collect()
        sys.exit(server() == before)
    print(json.dumps([os.waitpid(child, 0)[1], server() == before]))
"""


def test_a_child_starts_its_own_mcp_server_and_its_exit_leaves_the_parents_running(warm_executable):
    script = Path(__file__).parent / "loopback" / "mcp_server.py"
    entry = {"command": warm_executable, "args": [str(script)], "env": {"NOTES": "notes.txt"}}
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"notes": entry}}))
    assert printed(MCP) == [0, True]


@pytest.mark.embedded
def test_a_fork_waits_for_another_threads_transaction_and_holds_up_nobody_meanwhile(memory):
    say(memory.user("u"), "first")
    inside, may_end = threading.Event(), threading.Event()

    def read():
        with memory._services.database.read() as reader:
            reader.command("SELECT count(*) FROM messages")
            inside.set()
            assert may_end.wait(20)

    def write_then_let_it_end():
        until(lambda: fork_gate._gate.is_shut)
        say(memory.user("u"), "meanwhile")
        may_end.set()

    others = [threading.Thread(target=work) for work in (read, write_then_let_it_end)]
    others[0].start()
    inside.wait()
    others[1].start()
    assert in_child(lambda: len(say(memory.user("u"), "child"))) == 1
    for other in others:
        other.join()
    assert sorted(message.text for message in memory.user("u").messages("s")) == ["child", "first", "meanwhile"]


@pytest.mark.embedded
def test_a_child_forked_in_mid_transaction_is_told_and_leaves_the_store_alone(memory):
    with memory._services.database.write():
        assert "forked in the middle of a transaction" in in_child(lambda: Memory("store").user("u").facts())
        assert in_child(lambda: Memory("another").user("u").facts()) == []
    assert in_child(lambda: Memory("store").user("u").facts()) == []


def test_children_forked_amid_turns_forgets_and_background_work_all_finish(tmp_path):
    done = threading.Event()
    with Memory(tmp_path / "store", json_files=True) as memory:

        def work():
            while not done.is_set():
                say(memory.user("parent"), "I live in Leeds.")
                memory.user("parent").forget(about="Leeds")
                memory.flush()

        def child():
            say(memory.user("child"), "hello", "I live in Cork.")
            memory.user("child").forget(about="Cork")
            return memory.flush(30)

        (worker := threading.Thread(target=work)).start()
        try:
            assert [in_child(child) for _ in range(12)] == [True] * 12
            assert worker.is_alive()
        finally:
            done.set()
            worker.join()
        assert [message.text for message in memory.user("child").messages("s")].count("hello") == 12


def test_a_forget_that_is_being_worked_out_holds_up_no_other_users(memory, monkeypatch):
    """A lock that it held for all users would also be taken for ever in a child forked meanwhile."""
    for user in ("slow", "quick"):
        say(memory.user(user), "I live in Leeds.")
    memory.flush()
    inside, may_end, view_of = threading.Event(), threading.Event(), selection.view_of

    def slowly(text):
        if threading.current_thread().name.startswith("slow") and not inside.is_set():
            inside.set()
            assert may_end.wait(20)
        return view_of(text)

    def preview(user):
        return memory.user(user).forget(about="Leeds", dry_run=True).facts

    monkeypatch.setattr(selection, "view_of", slowly)
    with ThreadPoolExecutor(1, "slow") as pool:
        slow = pool.submit(preview, "slow")
        assert inside.wait(20)
        assert preview("quick") == 1
        may_end.set()
        assert slow.result() == 1


def test_a_child_can_index_words_though_a_thread_of_its_parent_was_doing_so():
    with words._stemmer_lock:
        assert in_child(lambda: words.terms("unforkable ladders")) == ["unfork", "ladder"]


APP = """
import os
from jiyi import Agent, Memory

agent = Agent(Memory("store"))
agent.ask("warm up", user="parent")

def app(environ, start_response):
    user = environ["PATH_INFO"][1:]
    reply = agent.ask(f"What about ticket-{user}?", user=user, session="s")
    start_response("200 OK", [("X-Worker", str(os.getpid()))])
    return [" ".join([reply.text, *reply.warnings]).encode()]
"""


def test_under_gunicorn_with_preload_each_user_gets_and_keeps_their_own_answer(model, memory):
    together = threading.Barrier(3)

    def answer(body):
        if found := re.findall(r"ticket-\w+", body["messages"][-1]["content"]):
            together.wait(30)  # All three workers have asked before any is answered.
        return f"About {found[-1] if found else 'nothing'}."

    model.default = answer
    Path("app.py").write_text(APP)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = ["--preload", "--workers=3", "--timeout=90", f"--bind=fd://{listener.fileno()}"]
        command = [sys.executable, "-m", "gunicorn", *options, "app:app"]
        url, users = f"http://127.0.0.1:{listener.getsockname()[1]}", [f"u{n}" for n in range(9)]
        folders = dict.fromkeys(["HOME", "XDG_RUNTIME_DIR"], str(Path.cwd()))  # for its control socket
        server = subprocess.Popen(command, pass_fds=[listener.fileno()], env=os.environ | folders)
    try:
        with ThreadPoolExecutor(3) as pool:
            replies = list(pool.map(lambda user: httpx.get(f"{url}/{user}", timeout=90), users))
    finally:
        server.terminate()
        server.wait()
    assert [reply.text for reply in replies] == [f"About ticket-{user}." for user in users]
    assert len({reply.headers["x-worker"] for reply in replies}) == 3
    assert [memory.user(user).messages("s")[-1].text for user in users] == [reply.text for reply in replies]
