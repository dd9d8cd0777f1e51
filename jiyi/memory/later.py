"""Work that runs off the reply's path."""

import logging
import threading
import time
from collections.abc import Callable, Hashable

from jiyi.errors import JiyiError
from jiyi.forks import renewed_in_child

log = logging.getLogger("jiyi")

_IDLE_SECONDS = 2.0


class Lane:
    """A queue of jobs with threads of its own, so that slow work of one kind never holds up another kind.

    A job is only a reminder: what is to be done is read from the store when it runs, so a lost job loses nothing,
    and jobs with the same key are one job. The threads are daemons, and end when there is nothing to do.
    """

    def __init__(self, name: str, *, threads: int = 1, delay: float = 0.0) -> None:
        """A job waits `delay` seconds, during which its repeats cost nothing."""
        self._name, self._most_threads, self._delay = name, threads, delay
        self._reset()
        renewed_in_child(self, Lane._reset)  # A fork copies no thread, and the parent still does its own jobs.

    def _reset(self) -> None:
        self._changed = threading.Condition()
        self._waiting: dict[Hashable, tuple[float, Callable[[], object]]] = {}
        self._running: set[Hashable] = set()
        self._failed: dict[Hashable, Callable[[], object]] = {}
        self._threads = self._hurried = 0
        self._last_complaint = ""

    def submit(self, key: Hashable, job: Callable[[], object]) -> None:
        with self._changed:
            self._failed.pop(key, None)
            if key in self._waiting:
                self._waiting[key] = (self._waiting[key][0], job)
                return
            self._waiting[key] = (time.monotonic() + self._delay, job)
            if self._threads < min(self._most_threads, len(self._waiting) + len(self._running)):
                try:
                    threading.Thread(target=self._work, name=f"jiyi-{self._name}", daemon=True).start()
                    self._threads += 1
                except RuntimeError:  # the interpreter is exiting; the next process finds the work in the store
                    pass
            self._changed.notify_all()

    def retry(self) -> None:
        """Queue the jobs whose last run failed."""
        with self._changed:
            for key, job in list(self._failed.items()):
                self.submit(key, job)

    def wait(self, timeout: float | None = None) -> bool:
        """Run what is queued without its delay. Return whether it all ended in time."""
        with self._changed:
            self._hurried += 1
            self._changed.notify_all()
            try:
                return self._changed.wait_for(lambda: not (self._running or (self._waiting and self._threads)), timeout)
            finally:
                self._hurried -= 1

    def cancel(self) -> None:
        """Drop the jobs that have not started."""
        with self._changed:
            self._waiting.clear()
            self._failed.clear()
            self._changed.notify_all()

    def _work(self) -> None:
        while taken := self._take():
            key, job = taken
            complaint = ""
            try:
                job()
            except Exception as error:
                complaint = str(error) if isinstance(error, JiyiError) else repr(error)
                if complaint != self._last_complaint:
                    log.warning("Updating the %s failed, and will be tried again: %s", self._name, complaint)
            with self._changed:
                self._last_complaint = complaint
                if complaint and key not in self._waiting:
                    self._failed[key] = job
                self._running.discard(key)
                self._changed.notify_all()

    def _take(self) -> tuple[Hashable, Callable[[], object]] | None:
        idle_until = time.monotonic() + _IDLE_SECONDS
        with self._changed:
            while True:
                now = time.monotonic()
                key = next((key for key in self._waiting if key not in self._running), None)
                due = idle_until if key is None else now if self._hurried else self._waiting[key][0]
                if due > now:
                    self._changed.wait(due - now)
                elif key is None:
                    self._threads -= 1
                    return None
                else:
                    self._running.add(key)
                    return key, self._waiting.pop(key)[1]
