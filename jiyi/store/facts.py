"""A user's facts, and how far a model has reviewed their messages for more."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update

from jiyi.records import Fact, Statement
from jiyi.store.columns import row_number
from jiyi.store.messages import message_number
from jiyi.store.schema import facts, messages, reviews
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


# How far a model has reviewed a user's messages for facts.


@dataclass(frozen=True, slots=True)
class Review:
    read_to: int = 0
    """The last message that a model has read."""
    paid_to: int = 0
    """The last message whose round has had its share of a call, to any effect or none."""
    useless: int = 0
    """Replies in a row that were of no use."""
    claimed_until: datetime | None = None
    """A process is asking the model."""


_FIND_REVIEW = select(*(reviews.c[field.name] for field in fields(Review))).where(owned(reviews))
_DELETE_REVIEW = delete(reviews).where(owned(reviews))
_ADD_REVIEW = insert(reviews)
_QUESTIONS = (
    select(messages.c.id)
    .where(owned(messages), messages.c.id > bindparam("after"), messages.c.role == "user")
    .order_by(messages.c.id.desc())
    .limit(bindparam("limit"))
)


class Reviews(UserTable):
    def get(self) -> Review:
        return Review(*self._run(_FIND_REVIEW).first() or ())

    def put(self, review: Review) -> None:
        self._run(_DELETE_REVIEW)
        self._insert(_ADD_REVIEW, **asdict(review))

    def questions(self, after: int, limit: int) -> list[int]:
        """The numbers of the user's latest messages after that one, the oldest first."""
        return [row[0] for row in reversed(self._run(_QUESTIONS, after=after, limit=limit).all())]
