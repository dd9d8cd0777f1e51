"""One user's part of a table, within one transaction."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Connection, CursorResult, Executable, Row, Table, bindparam

T = TypeVar("T")
AnyRow = Row[*tuple[Any, ...]]


def owned(table: Table) -> ColumnElement[bool]:
    """The condition that every statement carries. They are built once, since building costs more than running."""
    return table.c.user_id == bindparam("owner")


def batches(values: Iterable[T]) -> Iterator[list[T]]:
    """Lists short enough for an IN clause."""
    remaining = iter(values)
    while batch := list(islice(remaining, 500)):
        yield batch


class Scope:
    def __init__(self, connection: Connection, user_id: int) -> None:
        self._connection = connection
        self._user_id = user_id

    def _run(self, statement: Executable, **values: Any) -> CursorResult[*tuple[Any, ...]]:
        return self._connection.execute(statement, {"owner": self._user_id, **values})

    def _insert(self, statement: Executable, **values: Any) -> int:
        key = self._connection.execute(statement, {"user_id": self._user_id, **values}).inserted_primary_key
        assert key is not None
        return int(key[0])
