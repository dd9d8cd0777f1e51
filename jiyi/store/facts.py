"""A user's facts, and how far a model has reviewed their messages for more."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update

from jiyi.records import Fact, Statement
from jiyi.store.columns import row_number
from jiyi.store.messages import message_number
from jiyi.store.schema import facts
from jiyi.store.search_data import SearchData
from jiyi.store.transaction import Row, UserTable, listed, owned

_c = facts.c
_ALL = (
    select(_c.id, _c.kind, _c.key, _c.text, _c.value, _c.since, _c.until, _c.source, _c.said_at, _c.used_at)
    .where(owned(facts))
    .order_by(_c.id)
)
_CURRENT = _ALL.where(_c.until.is_(None))
_VERSIONS = _ALL.where(_c.key == bindparam("key"))
_INSERT = insert(facts)
_UPDATE = update(facts).where(owned(facts), _c.id == bindparam("fact"))
_DELETE = delete(facts).where(owned(facts), listed(_c.id))


class Facts(UserTable):
    def add(self, statement: Statement, at: datetime, source: str | None, until: datetime | None = None) -> Fact:
        number = self._insert(
            _INSERT,
            kind=statement.kind,
            key=statement.key,
            value=statement.value,
            text=statement.text,
            source=source and message_number(source),
            since=at,
            until=until,
            said_at=at,
        )
        return Fact(f"f{number}", statement.kind, statement.key, statement.text, statement.value, at, until, source, at)

    def all(self, *, history: bool = False) -> list[Fact]:
        """In the order in which they were stored."""
        return [_fact(row) for row in self._run(_ALL if history else _CURRENT).all()]

    def versions(self, key: str) -> list[Fact]:
        """Every fact that has filled one slot."""
        return [_fact(row) for row in self._run(_VERSIONS, key=key).all()]

    def update(self, fact: Fact, **columns: Any) -> None:
        if "text" in columns:
            SearchData(self._connection, self._user_id).delete([fact.id])
        self._run(_UPDATE, fact=row_number(fact.id, "f"), **columns)

    def delete(self, ids: Iterable[str]) -> None:
        ids = list(ids)
        SearchData(self._connection, self._user_id).delete(ids)
        self._run_for(_DELETE, (row_number(fact_id, "f") for fact_id in ids))


def _fact(row: Row) -> Fact:
    number, kind, key, text, value, since, until, source, said_at, used_at = row
    return Fact(f"f{number}", kind, key, text, value, since, until, source and f"m{source}", said_at, used_at)
