"""Run as `server.py DESCRIPTOR EXECUTABLE`, it forks a Python for each client of that socket, until its input ends."""

import atexit
import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import sys
import threading
from contextlib import suppress

IMPORTED = ["httpcore2", "langchain_openai", "mcp.server.mcpserver", "openai.resources.chat"]


def warm_up():
    """The turns load what jiyi leaves until it is needed, and compile its patterns."""
    from jiyi import Agent, Memory, Settings
    from jiyi.offline import OfflineModel

    for name in IMPORTED:
        importlib.import_module(name)
    with Memory("store", settings=Settings(embeddings="none", time_zone="UTC")) as memory:
        agent = Agent(memory, model=OfflineModel())
        for text in ("I live in Leeds.", "我叫小明。"):
            agent.ask(text)


def fork_for_each_client(listener):
    """It returns only in a forked process, with the connection to that process's client."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        client, _ = listener.accept()
        if not os.fork():
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            listener.close()
            return client
        client.close()
    os._exit(0)


def fork_and_watch(client):
    """It returns only in the process that does the work, with the arguments. The other reports how that ends."""
    streams = socket.recv_fds(client, 1, 3)[1]
    received = client.makefile("rb")
    arguments, environment, folder = json.loads(received.readline())
    if not (child := os.fork()):
        received.close()
        client.close()
        take_over(streams, environment, folder)
        return arguments
    for stream in streams:
        os.close(stream)
    threading.Thread(target=pass_signals_on, args=(received, child)).start()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with suppress(ConnectionError):
        client.sendall(b"%d\n" % code)
    os._exit(0)


def pass_signals_on(received, child):
    """Each byte is a signal that the client got. If the client is killed, so is the child."""
    with suppress(ConnectionError, ProcessLookupError):
        while number := received.read(1):
            os.kill(child, number[0])
        os.kill(child, signal.SIGKILL)


def take_over(streams, environment, folder):
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    # The old objects remember what kind of file they were on.
    sys.stdin = sys.__stdin__ = os.fdopen(0, closefd=False)
    sys.stdout = sys.__stdout__ = os.fdopen(1, "w", closefd=False)
    sys.stderr = sys.__stderr__ = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)


def run(arguments):
    match arguments:
        case ["-P", "-m", module, *rest]:
            sys.argv = [module, *rest]
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case ["-m", *_]:
            sys.path.insert(0, "")
            run(["-P", *arguments])
        case ["-c", code, *rest]:
            sys.path.insert(0, "")
            sys.argv = ["-c", *rest]
            exec(code, {"__name__": "__main__"})
        case [script, *_]:
            sys.path.insert(0, os.path.dirname(script))  # noqa: PTH120
            sys.argv = arguments
            runpy.run_path(script, run_name="__main__")


def leave(ended):
    """The last of the exit handlers. Freeing each object would first copy every page that the server shares."""
    sys.stdout.flush()
    os._exit(ended[-1])


if __name__ == "__main__":
    atexit.register(leave, ended := [1])
    gc.disable()
    warm_up()
    gc.collect()
    gc.freeze()
    gc.enable()
    descriptor, sys.executable = sys.argv[1:]
    try:
        run(fork_and_watch(fork_for_each_client(socket.socket(fileno=int(descriptor)))))
        ended.append(0)
    except SystemExit as stop:
        ended.append(int(stop.code or 0) if isinstance(stop.code, int | None) else 1)
        raise
