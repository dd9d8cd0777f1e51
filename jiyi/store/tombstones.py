"""Digests of what a user has had forgotten, so that an old copy of it is known and not stored again."""

from collections.abc import Callable, Iterable
from datetime import datetime

from sqlalchemy import bindparam, delete, insert, select

from jiyi.store.columns import digest_number
from jiyi.store.schema import tombstones
from jiyi.store.transaction import UserTable, owned

_THIS = (owned(tombstones), tombstones.c.digest == bindparam("wanted"))
_FIND = select(tombstones.c.at).where(*_THIS)
_SINCE = select(tombstones.c.digest).where(owned(tombstones), tombstones.c.at > bindparam("since"))
_DELETE = delete(tombstones).where(*_THIS)
_INSERT = insert(tombstones)


class Tombstones(UserTable):
    def add(self, texts: Iterable[str], at: datetime) -> None:
        for number in set(map(digest_number, texts)):
            self._run(_DELETE, wanted=number)
            self._add(_INSERT, digest=number, at=at)

    def remove(self, text: str) -> None:
        self._run(_DELETE, wanted=digest_number(text))

    def holds(self, text: str, said_at: datetime | None = None) -> bool:
        """Whether it was forgotten; with `said_at`, after that time. What is said anew may be remembered anew."""
        forgotten_at = self._run(_FIND, wanted=digest_number(text)).scalar()
        return forgotten_at is not None and (said_at is None or said_at <= forgotten_at)

    def since(self, at: datetime) -> Callable[[str], bool] | None:
        """A test of whether a text was forgotten after that time, or None if nothing was."""
        numbers = {row[0] for row in self._run(_SINCE, since=at)}
        return (lambda text: digest_number(text) in numbers) if numbers else None
