"""Writing much without keeping others out, and making a file's text fit to be stored."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Generic, TypeVar

from jiyi.formats.history import Log
from jiyi.formats.report import Added
from jiyi.memory.checks import MAX_CHARACTERS, checked_text
from jiyi.memory.titles import one_line
from jiyi.memory.user import UserMemory, handle_of
from jiyi.records import Statement
from jiyi.store import UserRows
from jiyi.text import clean

T = TypeVar("T")
Step = Callable[[UserRows, Added], bool]
"""A small write. It counts what it adds, and returns whether it changed anything."""

HOLD = 0.3
"""Seconds after which a transaction takes no more steps."""
_GAP = 0.11
"""Seconds between long transactions. A writer in another process looks for its chance every 0.1."""
_ITEMS = 1000
_CHARACTERS = 2_000_000


class _UnchangedError(Exception):
    """Rolls a transaction back, so that an import that adds nothing does not even name a forgotten user."""


class Batches(Generic[T]):
    """Collects what is to be stored for one user, and stores it in short transactions."""

    def __init__(self, user: UserMemory, log: Log) -> None:
        self.user, self.report, self._log = user, log.report, log
        self._begun: dict[str, int] = {}
        """The sessions that this import made, each with the epoch in which it did."""
        self._services = handle_of(user).services
        self._masker, self._session_name = self._services.masker(), ""
        self._waiting: list[T] = []
        self._characters = 0
        self._next_write = 0.0

    def flush(self) -> None:
        waiting, self._waiting, self._characters = self._waiting, [], 0
        if waiting:
            self._write(self._steps(waiting))

    def finish(self) -> None:
        self.flush()
        self.report.masked *= bool(+self.report.added)
        if self.report.added["facts"]:
            self._services.files.profile_changed(handle_of(self.user).owner)

    def _steps(self, items: list[T]) -> list[Step]:
        """Do what needs no lock, and return the rest."""
        raise NotImplementedError

    def _collect(self, item: T, characters: int) -> None:
        self._waiting.append(item)
        self._characters += characters
        if len(self._waiting) >= _ITEMS or self._characters >= _CHARACTERS:
            self.flush()

    def _write(self, steps: list[Step]) -> None:
        left = deque(steps)
        while left:
            time.sleep(max(self._next_write - time.monotonic(), 0))
            added, changed, start = Added(), False, time.monotonic()
            with suppress(_UnchangedError), handle_of(self.user).write() as rows, self._log.noting(rows, added):
                deadline, before = time.monotonic() + HOLD, rows.transfers.fact_count()
                last = rows.reviews.last_question()
                while left and time.monotonic() < deadline:
                    changed |= left.popleft()(rows, added)
                if not changed:
                    raise _UnchangedError
                rows.reviews.hold_back(after=last)
                added["facts"] = rows.transfers.fact_count() - before
            self.report.added += added
            self._next_write = time.monotonic() + min(time.monotonic() - start, _GAP)

    def _give_title(self, name: str, title: str | None, rows: UserRows, _: Added) -> bool:
        """It replaces none, and goes to no session from which something that it tells may have been forgotten."""
        session = rows.sessions.find(name)
        if not (title and session and session.name) or session.title or rows.epoch != self._begun.get(name, 0):
            return False
        rows.sessions.update(session, title=title)
        return True

    def _masked_title(self, session: str, title: str) -> str | None:
        self._enter(session)
        return one_line(self._masked(title[:MAX_CHARACTERS]))

    def _enter(self, session: str) -> None:
        """A password such as "sunshine" is masked wherever its own conversation repeats it, and in no other."""
        if session != self._session_name:
            self._masker, self._session_name = self._services.masker(), session

    def _masked(self, data: Any, previous: str = "") -> Any:
        """Text or JSON data without its secrets. Each is counted once, however often a conversation has it."""
        known = len(self._masker.found)
        masked = self._masker.text(clean(data), previous) if isinstance(data, str) else self._masker.within(data)
        self.report.masked += len(self._masker.found) - known
        return masked

    def _parts(self, text: str) -> list[str]:
        """Masked text in parts within the limit, cut between words where there are any."""
        parts, start = [], 0
        while len(text) - start > MAX_CHARACTERS:
            limit = start + MAX_CHARACTERS
            end = max(text.rfind(mark, limit - 1000, limit) for mark in "\n 。") + 1 or limit
            parts.append(text[start:end])
            start = end
        self.report.split += bool(parts)
        return [checked_text(part, empty=True) for part in (*parts, text[start:])]

    def _masked_statement(self, statement: Statement) -> Statement:
        known = len(self._masker.found)
        masked = self._masker.statement(replace(statement, text=clean(statement.text), key=clean(statement.key)))
        self.report.masked += len(self._masker.found) - known
        return masked
