"""Running work that may hang where it cannot hold up the process's exit, as a thread pool's workers would."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from jiyi.forks import leave_to_parent, renewed_in_child

T = TypeVar("T")

_STUCK_SECONDS = 1


def in_thread(work: Callable[[], T]) -> Future[T]:
    """Start the work on a daemon thread, with the caller's context variables."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), name="jiyi-tool", daemon=True).start()
    return outcome


class _Daemons(ThreadPoolExecutor):
    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        return in_thread(partial(fn, *args, **kwargs))


class BackgroundLoop:
    """An event loop for callers that have none. It lasts, since a connection works only in the loop that opened it."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()
        renewed_in_child(self, BackgroundLoop._renew)

    def _renew(self) -> None:
        """The loop's thread stayed in the parent."""
        if self._loop:
            leave_to_parent(self._loop, asyncio.all_tasks(self._loop))
        self._loop, self._lock = None, threading.Lock()

    def get(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self._loop.set_default_executor(_Daemons())
                threading.Thread(target=self._loop.run_forever, name="jiyi-loop", daemon=True).start()
            return self._loop

    def leave_if_stuck(self) -> None:
        """A coroutine that blocks would take every later one down with it."""
        if loop := self._loop:
            answered = threading.Event()
            loop.call_soon_threadsafe(answered.set)
            if not answered.wait(_STUCK_SECONDS) and self._loop is loop:
                self._loop = None
