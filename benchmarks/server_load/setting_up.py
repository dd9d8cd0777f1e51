"""The servers and the users that a load needs."""

import multiprocessing
import os
import secrets
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from benchmarks.server_load.users import line
from jiyi import Memory
from jiyi.memory import UserMemory
from jiyi.memory.memory import services_of
from jiyi.server import running
from jiyi.store import Keys

EARLIER = "earlier"
EARLIER_MESSAGES = 10


def clear_settings() -> None:
    for name in [name for name in os.environ if name.startswith(("JIYI_", "OPENAI_", "MODEL_"))]:
        del os.environ[name]


def enrolled(memory: Memory, count: int) -> list[tuple[UserMemory, str]]:
    """Each with a key of their own, and an earlier session to recall from."""
    run, keys, people = secrets.token_hex(4), Keys(services_of(memory).database), []
    for number in range(count):
        user = memory.user(f"load-{run}-{number}")
        user.add([{"role": "user", "content": line(number, 9000 + n)[0]} for n in range(EARLIER_MESSAGES)], EARLIER)
        people.append((user, keys.make(user.id, "benchmark", services_of(memory).now())[1]))
    memory.flush()
    return people


@contextmanager
def started(serve: Callable[..., None], *arguments: object) -> Iterator[str]:
    with running.listening("127.0.0.1", 0) as listener:
        process = multiprocessing.get_context("spawn").Process(target=serve, args=(listener, *arguments))
        process.start()
        try:
            yield running.address(listener)
        finally:
            process.terminate()
            process.join()


@contextmanager
def jiyi_serving(workers: int, **variables: str) -> Iterator[str]:
    command = [sys.executable, "-m", "jiyi", "serve", "--port", "0", "--workers", str(workers)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | variables) as server:
        try:
            assert server.stdout is not None
            yield server.stdout.readline().partition("/#")[0] or sys.exit("The server did not start.")
        finally:
            server.terminate()
