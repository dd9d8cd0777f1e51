"""The imports that a user has had: how far each is, what it added, and undoing one."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from pathlib import PureWindowsPath
from typing import Any, get_args

from jiyi.errors import InputError, StoreError
from jiyi.formats.report import Added, Report
from jiyi.memory import forgetting
from jiyi.memory.forgetting import Holdings, Selection
from jiyi.memory.services import Services
from jiyi.memory.titles import one_line
from jiyi.memory.user import UserMemory, handle_of
from jiyi.records import Forgotten
from jiyi.store import Owner, UserRows, UserStore
from jiyi.store.columns import row_number
from jiyi.store.imports import ImportRow, Status
from jiyi.text import Language, clean
from jiyi.text.catalogue import Phrase, translated

DEFAULT_OWNER = Owner("default")
STOPPED = Phrase("It was stopped before its end. Import the file again to go on.")

_SECONDS_BETWEEN_NOTES = 1.0
_SILENCE = timedelta(minutes=2)
"""After this long with no progress, an import's process is taken to have died."""

# Writing the record.


class Log:
    """Keeps the record of one import in the memory of each user to whom it adds, and of the user whom it names."""

    def __init__(self, services: Services, named: Owner | None, name: str, report: Report, *, restore: bool) -> None:
        self._services, self._named, self.report, self._is_restore = services, named, report, restore
        self._name = one_line(services.masker().text(clean(PureWindowsPath(name).name))) or ""
        self._at, self._progress, self._next_note = services.now(), 0.0, time.monotonic() + _SECONDS_BETWEEN_NOTES
        self._numbers: dict[Owner, int] = {}
        self._added: defaultdict[Owner, Added] = defaultdict(Added)
        self._latest = named

    def begin(self) -> None:
        """A user who is not in the store is not put there for a file that may be refused."""
        if self._named:
            store = UserStore(self._services.database, self._named)
            if store.read_retrying(lambda rows: rows.id):
                with store.write(create=False, durable=False) as rows:
                    self._numbers[self._named] = self._row(rows).id

    @contextmanager
    def noting(self, rows: UserRows, added: Added) -> Iterator[None]:
        """Whatever this transaction stores within the block is the import's."""
        row, before = self._row(rows), rows.imports.mark()
        rows.transfers.import_id = row.id
        yield
        self._latest, self._numbers[rows.owner] = rows.owner, row.id
        self._added[rows.owner] += added
        brought = asdict(row.brought.adding(before, rows.imports.mark()))
        rows.imports.update(row.id, brought=brought, **self._state(rows.owner))

    def advance(self, progress: float) -> None:
        self._progress = progress
        if time.monotonic() >= self._next_note and self._latest in self._numbers:
            self._note(self._latest)
            self._next_note = time.monotonic() + _SECONDS_BETWEEN_NOTES

    def end(self, fault: str | BaseException | None) -> None:
        """If the store is down, the record falls silent, and that is read as a stop."""
        error = fault and {language: translated(fault, language) for language in get_args(Language)}
        with suppress(StoreError):
            for owner in self._numbers:
                self._note(owner, status="failed" if fault else "done", error=error)

    def _note(self, owner: Owner, **columns: Any) -> None:
        with UserStore(self._services.database, owner).write(create=False, durable=False) as rows:
            rows.imports.update(self._numbers[owner], **self._state(owner), **columns)

    def _row(self, rows: UserRows) -> ImportRow:
        """If the user has had everything forgotten meanwhile, the rest gets a new record, without the file's name."""
        number = self._numbers.get(rows.owner)
        if number and (row := rows.imports.get(number)):
            return row
        is_theirs = self._named or rows.owner == DEFAULT_OWNER  # A file of many users may be named after another.
        name = self._name if is_theirs and not number else ""
        columns = {"name": name, "at": self._at, "status": "running", "is_restore": self._is_restore}
        row = rows.imports.get(rows.imports.add(**columns, **self._state(rows.owner)))
        assert row
        return row

    def _state(self, owner: Owner) -> dict[str, Any]:
        """No user is told the counts of another's part."""
        own = (self.report if self._named else Report(self.report.formats)).as_json()
        own["added"] = Report(added=self._added[owner]).as_json()["added"]
        return {"updated_at": self._services.now(), "percent": int(self._progress * 100), "report": own}


# Reading it.


@dataclass(frozen=True, slots=True)
class ImportEntry:
    id: str
    name: str
    """The file's, or empty."""
    at: datetime
    status: Status
    progress: float
    """The share of the file that has been read."""
    report: dict[str, Any]
    error: str | None
    restore: bool
    """It was asked to bring back what had been forgotten."""
    can_undo: bool


def entry_of(row: ImportRow, now: datetime, language: Language) -> ImportEntry:
    status, error = row.status, row.error[language] if row.error else None
    if status == "running" and not _is_running(row, now):
        status, error = "failed", translated(STOPPED, language)
    can_undo = status != "running" and not row.is_restore and any(row.report["added"].values())
    return ImportEntry(
        f"i{row.id}", row.name, row.at, status, row.percent / 100, row.report, error, row.is_restore, can_undo
    )


def _is_running(row: ImportRow, now: datetime) -> bool:
    return row.status == "running" and now - row.updated_at < _SILENCE


# Undoing an import.


def undo(user: UserMemory, id: str, *, dry_run: bool = False) -> Forgotten:
    """Erase what an import brought, and make current again the facts that it replaced."""
    handle = handle_of(user)

    def choose(held: Holdings) -> Selection:
        row = held.rows.imports.get(row_number(id, "i"))
        if row is None:
            raise InputError(Phrase("This user has no import with the id {id!r:.40}; nothing was erased.", id=id))
        if _is_running(row, handle.now()):
            raise InputError(Phrase("That import is still running. Undo it once it has ended."))
        if row.is_restore:
            raise InputError(Phrase("A restore cannot be undone. Forget again what should not have come back."))
        return Selection(undone=row)

    return (forgetting.work_out if dry_run else forgetting.forget)(handle, choose).report
