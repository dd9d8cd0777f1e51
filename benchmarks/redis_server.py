"""A throw-away Redis on a loopback port, run by the machine's own `redis-server`."""

import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any

from benchmarks.cluster import PASSWORD


def why_absent() -> str | None:
    if not find_spec("redis"):
        return "the redis package is not installed"
    return None if shutil.which("redis-server") else "Redis is not installed: `redis-server` was not found"


class RedisServer:
    """It writes to the disk only when it is told to SAVE. Use it as a context manager."""

    def __init__(self) -> None:
        import redis

        self.folder = tempfile.mkdtemp(prefix="jiyi-redis-")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}"
        self.client: Any = redis.Redis.from_url(self.url)
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "RedisServer":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        import redis

        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", PASSWORD, "--save", ""]
        self._process = self._process or subprocess.Popen(
            ["redis-server", *options], cwd=self.folder, stdout=subprocess.DEVNULL
        )
        while self._process.poll() is None:
            with suppress(redis.ConnectionError):
                self.client.ping()
                return
            time.sleep(0.01)
        raise RuntimeError("redis-server did not start")

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
        self._process = None

    @contextmanager
    def hung(self) -> Iterator[None]:
        """It takes connections and commands, and runs them only afterwards."""
        assert self._process is not None
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)
