"""Leaving no byte of deleted rows in SQLite's files, while other users go on writing.

Such bytes lie in the write-ahead log, which holds old pages whole, and in the unused space of pages. The log is
emptied. The pages are searched under no lock, and the unused bytes of those that hold any are zeroed in place: `VACUUM`
would do that too, but keeps all writers out while it writes the whole store three times.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from sqlite3 import Error

from jiyi.errors import StoreError
from jiyi.store.database import PATIENCE
from jiyi.store.sqlite.raw_file import Connection, PageFile
from jiyi.text.catalogue import Phrase

Alone = Callable[[], AbstractContextManager[object]]

_SLICE_SECONDS = 0.005
"""For how long pages are zeroed before other writers get a turn."""
_SHORTEST_PAUSE, _LONGEST_HOLD = 0.005, 0.25


def scrub_files(path: Path, alone: Alone) -> None:
    """One at a time for a file. `alone` keeps out all other writers and checkpoints."""
    # New connections, whose caches hold no page as it was before it was zeroed.
    with (
        closing(Connection(path, PATIENCE, isolation_level=None)) as reader,
        closing(Connection(path, PATIENCE, isolation_level=None)) as writer,
    ):
        _Scrub(reader, writer, alone).run()


class _Scrub:
    def __init__(self, reader: Connection, writer: Connection, alone: Alone) -> None:
        self._reader, self._writer, self._alone = reader, writer, alone
        self._frames = 0
        """How long the log was at the last checkpoint that fell short."""
        self._is_stuck = False
        """Whether one reader has outlasted two checkpoints."""

    def run(self) -> None:
        self._writer.execute("PRAGMA synchronous = NORMAL")
        self._empty_log()
        pages = PageFile(self._reader.file())
        if pages.is_plain:
            self._wipe(pages)
        else:
            self._rewrite()
        self._empty_log()

    def _wipe(self, pages: PageFile) -> None:
        """SQLite renumbers pages, so leftovers can move. An open snapshot keeps each move in the log until seen."""
        self._hold_snapshot()
        suspects, blank = pages.survey()
        moved: set[int] = set()
        is_first = True
        while is_first or suspects:
            for hold in self._attempts():
                with self._alone():
                    self._writer.execute("BEGIN IMMEDIATE")
                    moved |= pages.suspects_in(Path(f"{self._reader.path}-wal"))
                    self._reader.rollback()
                    if is_current := self._catch_up(hold):
                        free = pages.free_pages()
                        if is_first:
                            suspects |= free.keys() - blank
                        _wipe_some(pages, moved, suspects, free)
                    self._hold_snapshot()
                    self._commit(is_current)
                if is_current:
                    break
            is_first = False
            pages.sync()
            time.sleep(_SHORTEST_PAUSE if suspects else 0)
        self._reader.rollback()

    def _hold_snapshot(self) -> None:
        self._reader.execute("BEGIN")
        self._reader.execute("PRAGMA user_version").fetchall()

    def _commit(self, has_wiped: bool) -> None:
        """Any commit makes all other connections drop their cached pages, from which the leftovers would come back."""
        if has_wiped:
            (version,) = self._writer.execute("PRAGMA user_version").fetchone()
            self._writer.execute(f"PRAGMA user_version = {version}")
        self._writer.commit()

    def _rewrite(self) -> None:
        try:
            with self._alone():
                self._writer.execute("VACUUM")
        except Error:
            with suppress(Error, StoreError):
                self._empty_log()  # It has taken all the room that there was.
            raise

    def _empty_log(self) -> None:
        for hold in self._attempts():
            self._reader.execute(f"PRAGMA busy_timeout = {hold * 1000:.0f}")
            with self._alone():
                result = self._checkpoint("TRUNCATE")
            self._reader.execute(f"PRAGMA busy_timeout = {PATIENCE * 1000:.0f}")
            if self._settle(*result):
                return

    def _catch_up(self, hold: float) -> bool:
        """Copy the whole log into the file. While writers are kept out, no checkpoint then has anything to write."""
        until = time.monotonic() + hold
        while not (result := self._checkpoint("PASSIVE"))[0] and time.monotonic() < until:
            time.sleep(0.001)
        return self._settle(*result)

    def _checkpoint(self, mode: str) -> tuple[bool, int, int]:
        """Whether it was complete, the frames in the log, and those copied. Both are -1 while another one runs."""
        busy, frames, copied = self._reader.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()
        return not busy and frames == copied, frames, copied

    def _settle(self, is_complete: bool, frames: int, copied: int) -> bool:
        if frames >= 0:
            self._is_stuck, self._frames = copied < min(self._frames, frames), 0 if is_complete else frames
        return is_complete

    def _attempts(self) -> Iterator[float]:
        """For each attempt at a checkpoint, the seconds for which it may keep writers out while readers finish.

        That is none at first, and none for a long reader. It grows only while short ones keep overlapping, since they
        would otherwise never leave a gap.
        """
        start = time.monotonic()
        while (waited := time.monotonic() - start) < PATIENCE:
            yield 0 if self._is_stuck else min(waited / 20, _LONGEST_HOLD)
            time.sleep(max(waited / 10, _SHORTEST_PAUSE))
        raise StoreError(Phrase("Another program is reading {path}. Close that program.", path=self._reader.path))


def _wipe_some(pages: PageFile, moved: set[int], suspects: set[int], free: dict[int, int]) -> None:
    """All that have moved, so that the rest can only grow fewer, and of the rest as many as fit into a slice."""
    while moved:
        pages.wipe(moved.pop(), free)
    until = time.monotonic() + _SLICE_SECONDS
    while suspects:
        pages.wipe(suspects.pop(), free)
        if time.monotonic() > until:
            break
