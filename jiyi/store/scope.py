"""One user's part of a table, within one transaction."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Table, bindparam

from jiyi.store.transaction import Result, Row, Statement, Transaction

T = TypeVar("T")

_SLOTS = [f"id{slot}" for slot in range(16)]


def batches(values: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def owned(table: Table) -> ColumnElement[bool]:
    """The condition that every statement carries. They are built once, since building costs more than running."""
    return table.c.user_id == bindparam("owner")


def listed(column: ColumnElement[Any]) -> ColumnElement[bool]:
    """The condition for `UserTable._run_for`. Its list has a fixed length, so that it is compiled once."""
    return column.in_([bindparam(slot) for slot in _SLOTS])


class UserTable:
    """One user's part of a table, within one transaction. Every statement that it runs is given the user's id."""

    def __init__(self, connection: Transaction, user_id: int) -> None:
        self._connection = connection
        self._user_id = user_id

    def _run(self, statement: Statement, **values: Any) -> Result:
        return self._connection.execute(statement, {"owner": self._user_id, **values})

    def _run_for(self, statement: Statement, ids: Iterable[int]) -> list[Row]:
        rows = []
        for batch in batches(ids, len(_SLOTS)):
            rows += self._run(statement, **dict(zip(_SLOTS, chain(batch, repeat(0)), strict=False))).rows
        return rows

    def _insert(self, statement: Statement, **values: Any) -> int:
        return self._connection.execute(statement, {"user_id": self._user_id, **values}).inserted_id or 0
