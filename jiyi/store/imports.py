"""The record of each import: how far it is, and which of the user's rows it has brought."""

from bisect import bisect_left
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import BigInteger, bindparam, delete, func, insert, select, update

from jiyi.store.schema import facts, imports, messages, receipts, sessions
from jiyi.store.transaction import Row, UserTable, owned

Status = Literal["running", "done", "failed"]

_TABLES = {"sessions": sessions, "messages": messages, "facts": facts}


@dataclass(frozen=True, slots=True)
class Mark:
    """A user's rows at one moment."""

    newest: dict[str, int]
    """The highest id in each table."""
    current: set[int]
    """The facts that have not ended."""


@dataclass(frozen=True, slots=True)
class Brought:
    """A user's writes take turns and their ids rise, so what a transaction adds to a table is one span of ids."""

    spans: dict[str, list[list[int]]] = field(default_factory=dict)
    """For each table, the id before each span and the last in it."""
    ended: list[int] = field(default_factory=list)
    """The facts that were current until the import replaced them."""

    def has(self, table: str, number: int) -> bool:
        spans = self.spans.get(table, [])
        position = bisect_left(spans, number, key=lambda span: span[1])
        return position < len(spans) and spans[position][0] < number

    def adding(self, before: Mark, after: Mark) -> "Brought":
        spans = dict(self.spans)
        for table, last in after.newest.items():
            start, earlier = before.newest[table], spans.get(table, [])
            if last > start:
                # Forgetting may have taken the newest rows, so that the last span reaches past `start`.
                joins = bool(earlier) and start <= earlier[-1][1]
                spans[table] = [*earlier[:-1], [earlier[-1][0], last]] if joins else [*earlier, [start, last]]
        ended = [number for number in before.current - after.current if not self.has("facts", number)]
        return Brought(spans, [*self.ended, *ended])


@dataclass(frozen=True, slots=True)
class ImportRow:
    id: int
    name: str
    at: datetime
    updated_at: datetime
    status: Status
    percent: int
    is_restore: bool
    report: dict[str, Any]
    error: dict[str, str] | None
    brought: Brought


_THIS = (owned(imports), imports.c.id == bindparam("number"))
_SELECT = select(*(imports.c[one.name] for one in fields(ImportRow)))
_GET = _SELECT.where(*_THIS)
_BEFORE = (
    _SELECT.where(owned(imports), imports.c.id < bindparam("before", type_=BigInteger))
    .order_by(imports.c.id.desc())
    .limit(bindparam("limit", type_=BigInteger))
)
_INSERT = insert(imports)
_UPDATE = update(imports).where(*_THIS)
_DELETE = delete(imports).where(*_THIS)
_DELETE_RECEIPTS = delete(receipts).where(owned(receipts), receipts.c.import_id == bindparam("number"))
_NEWEST = {name: select(func.max(table.c.id)).where(owned(table)) for name, table in _TABLES.items()}
_CURRENT = select(facts.c.id).where(owned(facts), facts.c.until.is_(None))


class Imports(UserTable):
    def add(self, **columns: Any) -> int:
        return self._insert(_INSERT, brought=asdict(Brought()), **columns)

    def get(self, number: int) -> ImportRow | None:
        return next(map(_import, self._run(_GET, number=number)), None)

    def latest(self, before: int = 2**62, limit: int = 2**62) -> list[ImportRow]:
        """The newest first."""
        return [_import(row) for row in self._run(_BEFORE, before=before, limit=limit)]

    def update(self, number: int, **columns: Any) -> None:
        self._run(_UPDATE, number=number, **columns)

    def delete(self, number: int) -> None:
        self._run(_DELETE, number=number)

    def delete_receipts(self, number: int) -> None:
        self._run(_DELETE_RECEIPTS, number=number)

    def mark(self) -> Mark:
        newest = {name: self._run(statement).scalar() or 0 for name, statement in _NEWEST.items()}
        return Mark(newest, {row[0] for row in self._run(_CURRENT)})


def _import(row: Row) -> ImportRow:
    values: list[Any] = [*row[:-1], Brought(**row[-1])]
    return ImportRow(*values)
