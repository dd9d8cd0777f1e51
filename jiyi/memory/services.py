"""What the users of one memory share."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

from jiyi.memory.files import JsonFiles
from jiyi.memory.later import Lane
from jiyi.memory.recall import Recall
from jiyi.settings import Settings
from jiyi.store import Database

Clock = Callable[[], datetime]


class Services:
    def __init__(
        self, database: Database, settings: Settings, clock: Clock | None, json_files: bool | None = None
    ) -> None:
        self.database, self.settings = database, settings
        self._clock, self._zone = clock, settings.zone
        self.recall = Recall()
        self.summaries = Lane("summary", threads=4)
        self.files = JsonFiles(database, self.now, json_files)
        self._syncing = Lane("disk", delay=0.2)
        self._lanes = [self.files.lane, self.summaries, self._syncing]

    def now(self) -> datetime:
        """In the users' time zone."""
        return (self._clock() if self._clock else datetime.now(UTC)).astimezone(self._zone)

    def changed(self) -> None:
        """Start what follows any write."""
        self.files.changed()
        self._syncing.submit("sync", self.database.sync)

    def flush(self, timeout: float | None) -> bool:
        self.files.notice()
        for lane in self._lanes:
            lane.retry()
        return self._wait(timeout)

    def close(self, timeout: float) -> None:
        self._wait(timeout)
        for lane in self._lanes:
            lane.cancel()
        self.database.close()

    def _wait(self, timeout: float | None) -> bool:
        start = time.monotonic()
        ended = [lane.wait(timeout and max(timeout - (time.monotonic() - start), 0)) for lane in self._lanes]
        return all(ended)
