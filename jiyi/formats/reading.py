"""What the readers of the several formats share."""

import pickle
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, tzinfo
from tempfile import SpooledTemporaryFile
from typing import Any

from jiyi.errors import InputError
from jiyi.formats.arrivals import Item
from jiyi.formats.cursor import Cursor, walk
from jiyi.formats.history import DEFAULT_OWNER
from jiyi.formats.recognising import Layout
from jiyi.formats.report import Reason, Report
from jiyi.formats.sources import Source
from jiyi.memory.checks import checked_time
from jiyi.store import Owner
from jiyi.text.catalogue import Phrase, system_reason

MAX_MESSAGES = 1_000_000
"""In one conversation."""

Arrival = tuple[Owner, Item]

_MILLISECONDS = 1e11
"""As seconds, this would be the year 5138."""


@dataclass(frozen=True, slots=True)
class Reading:
    """One file on its way in."""

    source: Source
    layout: Layout
    user: Owner | None
    """If one is named, nothing is stored for anyone else."""
    zone: tzinfo
    report: Report
    advance: Callable[[int], None]

    @property
    def owner(self) -> Owner:
        """Whose is that which names no owner."""
        return self.user or DEFAULT_OWNER

    @contextmanager
    def cursor(self, *, preview: bool = False) -> Iterator[Cursor]:
        """A `preview` does not count as progress."""
        with walk(self.source, None if preview else self.advance) as cursor:
            yield cursor
            cursor.finish()

    def records(self, *, preview: bool = False) -> Iterator[Cursor]:
        """The cursor, on each item of the file's list in turn."""
        with self.cursor(preview=preview) as cursor:
            if self.layout.is_single:
                yield cursor
            elif self.layout.under is None:
                yield from (cursor for _ in cursor.items())
            else:
                yield from (cursor for key in cursor.fields() if key == self.layout.under for _ in cursor.items())

    def skip(self, reason: Reason, count: int = 1) -> None:
        self.report.skipped[reason] += count

    def route(self, named: Set[Owner]) -> Callable[[Owner | None], Owner | None]:
        """Where the file's owners' things go: None for nowhere. Two people's are never given to one."""
        if self.user is not None and len(named) > 1 and self.user not in named:
            raise several_users(len(named))

        def destination(owner: Owner | None) -> Owner | None:
            if owner is None or self.user is None:
                return owner or self.owner
            return self.user if owner == self.user or len(named) == 1 else None

        return destination

    def time(self, value: object) -> datetime | None:
        """Seconds or milliseconds since 1970, or ISO 8601. A time with no offset is taken to be the user's own."""
        try:
            if isinstance(value, str) and not value.replace(".", "", 1).isdecimal():
                at = datetime.fromisoformat(value.strip())
                return checked_time(at if at.tzinfo else at.replace(tzinfo=self.zone), Phrase("A time"))
            if isinstance(value, str | int | float) and not isinstance(value, bool) and (seconds := float(value)) > 0:
                at = datetime.fromtimestamp(seconds / 1000 if seconds > _MILLISECONDS else seconds, self.zone)
                return checked_time(at, Phrase("A time"))
        except (ValueError, OverflowError, OSError):
            pass
        return None


def several_users(count: int) -> InputError:
    return InputError(
        Phrase(
            "It holds {count:,} users, and not the one named. Name one of them, or none to import them all.",
            count=count,
        )
    )


class Shelf:
    """Holds a conversation's messages until its end, which may say what they belong to. A huge one goes to disk."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(32 * 2**20)  # noqa: SIM115
        self._count = 0

    def put(self, item: object) -> int:
        self._count += 1
        if self._count > MAX_MESSAGES:
            raise InputError(
                Phrase("One of its conversations has more than the limit of {most:,} messages.", most=MAX_MESSAGES)
            )
        place = self._file.tell()
        try:
            pickle.dump(item, self._file)
        except OSError as error:
            raise InputError(
                Phrase("A temporary file for it cannot be written: {reason}.", reason=system_reason(error))
            ) from None
        return place

    def get(self, place: int) -> Any:
        self._file.seek(place)
        return pickle.load(self._file)

    def close(self) -> None:
        self._file.close()
