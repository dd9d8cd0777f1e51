"""What recall derives from a user's text: analyses and vectors. Each goes when its text is changed or erased.

A `stamp` stands for whatever made a row. A row with another stamp counts as missing, and is replaced.
"""

from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import bindparam, delete, exists, insert, select, union

from jiyi.records import DISCARDED
from jiyi.store.columns import digest_number, row_number
from jiyi.store.database import Database
from jiyi.store.schema import analyses, facts, messages, users, vectors
from jiyi.store.transaction import UserTable, listed, owned

SEARCHABLE = (messages.c.role != "tool") & (messages.c.text != "") & messages.c.tool_call_id.is_distinct_from(DISCARDED)

_v = vectors.c
_STAMPED = _v.stamp == bindparam("stamp")
_MESSAGE_LACKS = SEARCHABLE & ~exists().where(_v.message_id == messages.c.id, _STAMPED)
_FACT_LACKS = facts.c.until.is_(None) & ~exists().where(_v.fact_id == facts.c.id, _STAMPED)
_UNEMBEDDED = {
    prefix: select(table.c.id, table.c.text)
    .where(owned(table), table.c.id > bindparam("after"), lacks)
    .order_by(table.c.id)
    .limit(bindparam("limit"))
    for prefix, table, lacks in (("m", messages, _MESSAGE_LACKS), ("f", facts, _FACT_LACKS))
}
_BEHIND = select(users.c.name, users.c.guest, users.c.space).where(
    users.c.name.is_not(None),
    users.c.id.in_(union(select(messages.c.user_id).where(_MESSAGE_LACKS), select(facts.c.user_id).where(_FACT_LACKS))),
)
_VECTORS = (
    select(_v.id, _v.message_id, _v.fact_id, _v.data)
    .where(owned(vectors), _v.id > bindparam("after"), _STAMPED)
    .order_by(_v.id)
    .limit(bindparam("limit"))
)
_OTHER_STAMP = select(_v.stamp).where(owned(vectors), ~_STAMPED).limit(1)
_DROP_OTHERS = delete(vectors).where(owned(vectors), ~_STAMPED)
_ADD_ANALYSIS, _ADD_VECTOR = insert(analyses), insert(vectors)
_DROP_ANALYSES = delete(analyses).where(owned(analyses), listed(analyses.c.message_id))
# Adding nothing to the user's id keeps SQLite from the index by user, with which it would walk all their vectors.
_DROP_VECTORS = {
    prefix: delete(vectors).where(_v.user_id + 0 == bindparam("owner"), listed(column))
    for prefix, column in (("m", _v.message_id), ("f", _v.fact_id))
}
_DROP_STAMPED = {prefix: statement.where(_STAMPED) for prefix, statement in _DROP_VECTORS.items()}


def stamp_of(maker: str) -> int:
    return digest_number(maker)


def lacking_vectors(database: Database, stamp: int) -> list[tuple[str, bool, bool]]:
    """Who has text with no vector, and whether each is a guest or a space. It spans users, but returns no text."""
    with database.read() as connection:
        return [(name, guest, space) for name, guest, space in connection.execute(_BEHIND, {"stamp": stamp})]


class SearchData(UserTable):
    """Ids are those of messages (`m12`) and, for vectors, of facts (`f3`)."""

    def unembedded(self, prefix: str, stamp: int, after: str, limit: int) -> dict[str, str]:
        """By id, the oldest texts after that id that lack a vector: of messages for `m`, of current facts for `f`."""
        rows = self._run(_UNEMBEDDED[prefix], stamp=stamp, after=row_number(after, prefix), limit=limit)
        return {f"{prefix}{number}": text for number, text in rows}

    def vectors(self, stamp: int, after: int, limit: int) -> tuple[dict[str, bytes], int]:
        """The vectors written after a mark, by id, and the mark to go on from."""
        rows = self._run(_VECTORS, stamp=stamp, after=after, limit=limit).all()
        found = {f"m{message}" if message else f"f{fact}": data for _, message, fact, data in rows}
        return found, rows[-1][0] if rows else after

    def other_stamp(self, stamp: int) -> int | None:
        """The stamp of some vector that another embedder made."""
        return self._run(_OTHER_STAMP, stamp=stamp).scalar()

    def drop_other_vectors(self, stamp: int) -> None:
        self._run(_DROP_OTHERS, stamp=stamp)

    def set_vectors(self, stamp: int, made: Mapping[str, bytes], *, beside_others: bool = False) -> None:
        if beside_others:
            for prefix, statement in _DROP_STAMPED.items():
                self._run_for(statement, _numbers(made, prefix), stamp=stamp)
        else:
            self._drop_vectors(made)
        for key, data in made.items():
            message, fact = row_number(key, "m") or None, row_number(key, "f") or None
            self._add(_ADD_VECTOR, message_id=message, fact_id=fact, stamp=stamp, data=data)

    def set_analyses(self, stamp: int, made: Mapping[str, bytes]) -> None:
        self._run_for(_DROP_ANALYSES, _numbers(made, "m"))
        for key, data in made.items():
            self._add(_ADD_ANALYSIS, message_id=row_number(key, "m"), stamp=stamp, data=data)

    def delete(self, ids: Collection[str]) -> None:
        self._run_for(_DROP_ANALYSES, _numbers(ids, "m"))
        self._drop_vectors(ids)

    def _drop_vectors(self, ids: Collection[str]) -> None:
        for prefix, statement in _DROP_VECTORS.items():
            self._run_for(statement, _numbers(ids, prefix))


def _numbers(ids: Iterable[str], prefix: str) -> Iterable[int]:
    return filter(None, (row_number(key, prefix) for key in ids))
