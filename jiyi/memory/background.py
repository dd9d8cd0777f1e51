"""Work that runs off the reply's path: queues of jobs, and turns that wait for the store."""

import logging
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Hashable
from contextlib import suppress
from datetime import datetime, timedelta

from jiyi.errors import JiyiError, StoreError
from jiyi.forks import renewed_in_child
from jiyi.store import Owner
from jiyi.text.catalogue import Phrase, message_of

# Work that runs off the reply's path.

log = logging.getLogger("jiyi")

_IDLE_SECONDS = 2.0
_LOOKS = 10  # in each stretch of quiet


class Lane:
    """A queue of jobs with threads of its own, so that slow work of one kind never holds up another kind.

    A job is only a reminder: what is to be done is read from the store when it runs, so a lost job loses nothing,
    and jobs with the same key are one job. The threads are daemons, and end when there is nothing to do.
    """

    def __init__(self, name: str, *, threads: int = 1, delay: float = 0.0) -> None:
        """A job waits `delay` seconds, during which its repeats cost nothing."""
        self.name, self._most_threads, self._delay = name, threads, delay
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
                    threading.Thread(target=self._work, name=f"jiyi-{self.name}", daemon=True).start()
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

    def counts(self) -> dict[str, int]:
        with self._changed:
            return {"waiting": len(self._waiting), "running": len(self._running), "failed": len(self._failed)}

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
                complaint = message_of(error) if isinstance(error, JiyiError) else repr(error)
                if complaint != self._last_complaint:
                    log.warning(
                        Phrase(
                            "Updating the {what} failed, and will be tried again: {reason}",
                            what=self.name,
                            reason=complaint,
                        )
                    )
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


class Quiet:
    """Jobs that wait until a user has said nothing for some time."""

    def __init__(self, length: timedelta, clock: Callable[[], datetime], lane: Lane) -> None:
        self.length, self._clock, self._lane = length, clock, lane
        self._reset()
        renewed_in_child(self, Quiet._reset)

    def _reset(self) -> None:
        self._waiting: dict[Owner, tuple[datetime, Callable[[], object]]] = {}
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def restart(self, owner: Owner, job: Callable[[], object]) -> None:
        """The user has just spoken."""
        with self._lock:
            self._waiting[owner] = self._clock() + self.length, job
            self._look_later()

    def look(self) -> None:
        """Start the jobs whose time has come."""
        with self._lock:
            now = self._clock() if self._waiting else None
            for owner in [owner for owner, (due, _) in self._waiting.items() if now and due <= now]:
                self._lane.submit((owner, None, "quiet"), self._waiting.pop(owner)[1])
            if self._timer is threading.current_thread():
                self._timer = None
            self._look_later()

    def close(self) -> None:
        with self._lock:
            self._waiting.clear()
            if self._timer:
                self._timer.cancel()
            self._timer = None

    def _look_later(self) -> None:
        if self._timer is None and self._waiting:
            self._timer = _after(self.length.total_seconds() / _LOOKS, self.look, "jiyi-quiet")


def _after(seconds: float, job: Callable[[], object], name: str) -> threading.Timer | None:
    """None if the interpreter is exiting."""
    timer = threading.Timer(seconds, job)
    timer.name, timer.daemon = name, True
    try:
        timer.start()
    except RuntimeError:
        return None
    return timer


# Turns that were answered while the store could not be written. They wait in this process, and are saved in order.

MOST_TURNS = 1000
MOST_CHARACTERS = 20_000_000
RETRY_SECONDS = 2.0


class Unsaved:
    def __init__(self) -> None:
        self._reset()
        renewed_in_child(self, Unsaved._reset)  # The parent saves its own turns.

    def _reset(self) -> None:
        self._turns: dict[Owner, deque[tuple[int, Callable[[], object]]]] = {}
        self._saving: weakref.WeakValueDictionary[Owner, threading.Lock] = weakref.WeakValueDictionary()
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def add(self, owner: Owner, characters: int, save: Callable[[], object]) -> bool:
        """Return False if the queue is full. A turn that is in it has been promised a place, so none makes way."""
        with self._lock:
            sizes = [size for turns in self._turns.values() for size, _ in turns]
            if len(sizes) >= MOST_TURNS or sum(sizes) + characters > MOST_CHARACTERS:
                return False
            self._turns.setdefault(owner, deque()).append((characters, save))
            self._retry_later()
            return True

    def save(self, owner: Owner) -> None:
        """Save a user's turns, or raise the `StoreError` that still prevents it."""
        if owner not in self._turns:
            return
        with self._lock:
            saving = self._saving.setdefault(owner, threading.Lock())
        with saving:
            while turns := self._turns.get(owner):
                try:
                    turns[0][1]()
                except StoreError:
                    raise
                except Exception as error:  # It would hold up this user's turns for good.
                    kind = type(error).__name__
                    log.error(Phrase("A turn that waited for the store cannot be saved: {kind}", kind=kind))
                with self._lock:
                    turns.popleft()
                    if not turns:
                        self._turns.pop(owner, None)

    def count(self) -> int:
        with self._lock:
            return sum(map(len, self._turns.values()))

    def save_all(self) -> bool:
        """Return whether none is left. One failure is taken to hold for all, since each can be a long wait."""
        with suppress(StoreError):
            for owner in list(self._turns):
                self.save(owner)
        return not self._turns

    def close(self) -> None:
        if not self.save_all():
            lost = self.count()
            log.warning(Phrase("The store is still down. Answered turns that are not saved: {lost}.", lost=lost))
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._timer = None

    def _retry_later(self) -> None:
        if self._timer is None and self._turns:
            self._timer = _after(RETRY_SECONDS, self._retry, "jiyi-unsaved")  # At exit, `close` has the last try.

    def _retry(self) -> None:
        self.save_all()
        with self._lock:
            if self._timer is threading.current_thread():  # else it has been closed
                self._timer = None
                self._retry_later()
