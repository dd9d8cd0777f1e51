"""What the users of one memory share."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

from jiyi.memory.cleaning import clean
from jiyi.memory.files import JsonFiles
from jiyi.memory.later import Lane
from jiyi.memory.masking import Masker
from jiyi.memory.recall import Recall
from jiyi.settings import Settings
from jiyi.store import Database, Owner

Clock = Callable[[], datetime]

_CLEAN_EVERY = 3600
"""Seconds. Without a retention period there is nothing to do: a user's own turns retire their lapsed facts."""


class Services:
    def __init__(
        self, database: Database, settings: Settings, clock: Clock | None, json_files: bool | None, embeddings: object
    ) -> None:
        self.database, self.settings = database, settings
        self._clock, self._zone = clock, settings.zone
        self.recall = Recall(database, settings, embeddings)
        self.summaries = Lane("summary", threads=4)
        self.files = JsonFiles(database, self.now, json_files, self.masker)
        self._syncing = Lane("disk", delay=0.2)
        self._cleaning, self._next_clean = Lane("clean-up"), 0.0
        self._lanes = [self.summaries, self._cleaning, self.files.lane, self._syncing]

    def now(self) -> datetime:
        """In the users' time zone."""
        return (self._clock() if self._clock else datetime.now(UTC)).astimezone(self._zone)

    def masker(self) -> Masker:
        return Masker(self.settings.mask_secrets)

    def changed(self, owner: Owner) -> None:
        """Start what follows any write."""
        self.recall.changed(owner)
        self.files.changed()
        self._syncing.submit("sync", self.database.sync)
        if time.monotonic() >= self._next_clean:
            self._next_clean = time.monotonic() + _CLEAN_EVERY
            if self.settings.retention_days or self.database.is_scrub_owed():
                self._cleaning.submit("clean", lambda: clean(self))

    def flush(self, timeout: float | None) -> bool:
        self.files.notice()
        for lane in self._lanes:
            lane.retry()
        start = time.monotonic()
        ended = self._wait(timeout)
        return self.recall.flush(_left(timeout, start)) and ended

    def close(self, timeout: float) -> None:
        start = time.monotonic()
        self._wait(timeout)
        self.recall.close(_left(timeout, start))
        for lane in self._lanes:
            lane.cancel()
        self.database.close()

    def _wait(self, timeout: float | None) -> bool:
        start = time.monotonic()
        ended = [lane.wait(_left(timeout, start)) for lane in self._lanes]
        return all(ended)


def _left(timeout: float | None, start: float) -> float | None:
    return timeout and max(timeout - (time.monotonic() - start), 0)
