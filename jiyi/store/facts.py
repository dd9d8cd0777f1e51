"""A user's facts."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy import Select, bindparam, delete, insert, or_, select, update

from jiyi.records import Fact, Statement
from jiyi.store.columns import digest_number, row_number
from jiyi.store.messages import message_number
from jiyi.store.schema import facts
from jiyi.store.search_data import SearchData
from jiyi.store.transaction import Result, Row, Transaction, UserTable, listed, owned
from jiyi.text import clean

_c = facts.c
_SELECT = select(*(_c[field.name] for field in fields(Fact))).where(owned(facts))
_ALL = _SELECT.order_by(_c.id)
_CURRENT = _ALL.where(_c.until.is_(None))
_VERSIONS = _SELECT.where(_c.slot == bindparam("slot"), _c.key == bindparam("key"))
_REPLACED = _ALL.where(_c.replaced_by == bindparam("fact"))
_TAKEN_FROM = _ALL.where(_c.source == bindparam("message"))
_BY_ID = _SELECT.where(listed(_c.id))
_CHANGED = _SELECT.where(_c.version > bindparam("after"))
_INSERT = insert(facts)
_UPDATE = update(facts).where(owned(facts), _c.id == bindparam("fact"))
_DELETE = delete(facts).where(owned(facts), listed(_c.id))


@cache
def _under(prefixes: tuple[str, ...]) -> Select[Any]:
    return _CURRENT.where(or_(*map(_c.key.startswith, prefixes)))


class Facts(UserTable):
    def __init__(self, connection: Transaction, user_id: int, version: int) -> None:
        """Each row that is written gets the user's `version`, so that a cache can read just what has changed."""
        super().__init__(connection, user_id)
        self._version = version
        self._expected: dict[str, Result] = {}

    def expect(self, keys: Sequence[str]) -> None:
        """Ask at once for the `versions` of slots that are about to be filled, and for the ids of their new facts."""
        self._expected = {key: self._run(_VERSIONS, slot=slot_of(key), key=key) for key in keys}
        self._connection.reserve(facts, len(keys))

    def add(self, statement: Statement, at: datetime, source: str | None, until: datetime | None = None) -> Fact:
        values = {name: getattr(statement, name) for name in ("kind", "key", "text", "value", "starts", "ends")}
        values |= {"since": at, "until": until, "said_at": at}
        hidden = {"version": self._version, "slot": slot_of(statement.key)}
        self._expected.pop(statement.key, None)
        number = self._insert(_INSERT, source=source and message_number(source), **hidden, **values)
        return Fact(f"f{number}", source=source, **values)

    def all(self, *, history: bool = False) -> list[Fact]:
        """In the order in which they were stored."""
        return [_fact(row) for row in self._run(_ALL if history else _CURRENT)]

    def under(self, prefixes: tuple[str, ...]) -> list[Fact]:
        """Those of `all` whose keys begin with one of these."""
        return [_fact(row) for row in self._run(_under(prefixes))]

    def get(self, ids: Iterable[str]) -> dict[str, Fact]:
        """Those of the facts that exist and are this user's."""
        return {fact.id: fact for fact in map(_fact, self._run_for(_BY_ID, (row_number(id, "f") for id in ids)))}

    def versions(self, key: str) -> list[Fact]:
        """Every fact that has filled one slot."""
        found = self._expected.pop(key, None) or self._run(_VERSIONS, slot=slot_of(key), key=key)
        return _in_order(found)

    def taken_from(self, message_id: str) -> list[Fact]:
        return [_fact(row) for row in self._run(_TAKEN_FROM, message=message_number(message_id))]

    def replaced_by(self, fact: Fact) -> list[Fact]:
        return [_fact(row) for row in self._run(_REPLACED, fact=row_number(fact.id, "f"))]

    def changed(self, after: int) -> list[Fact]:
        """Those written since that version of the user's, in the order stored. To delete one starts a new epoch."""
        return _in_order(self._run(_CHANGED, after=after))

    def update(self, fact: Fact, **columns: Any) -> None:
        if columns.get("replaced_by"):
            columns["replaced_by"] = row_number(columns["replaced_by"], "f")
        self._expected.pop(fact.key, None)
        self._run(_UPDATE, fact=row_number(fact.id, "f"), version=self._version, **columns)

    def delete(self, ids: Iterable[str]) -> None:
        ids, self._expected = list(ids), {}
        SearchData(self._connection, self._user_id).delete(ids)
        self._run_for(_DELETE, (row_number(fact_id, "f") for fact_id in ids))


def slot_of(key: str) -> int:
    return digest_number(clean(key))


def _in_order(rows: Iterable[Row]) -> list[Fact]:
    """Asked to sort them, SQLite may pass over the index that finds these few."""
    return [_fact(row) for row in sorted(rows, key=lambda row: row[0])]


def _fact(row: Row) -> Fact:
    number, kind, key, text, value, since, until, source, said_at, used_at, starts, ends, successor = row
    source, successor = source and f"m{source}", successor and f"f{successor}"
    return Fact(f"f{number}", kind, key, text, value, since, until, source, said_at, used_at, starts, ends, successor)
