"""A transaction, which runs SQLAlchemy's statements straight on the driver, and one user's part of a table in it.

A turn runs some twenty small statements, and `Connection.execute` spends three times as long on each as the database
does: 3 ms a turn, half of all that memory may add. So each statement is compiled once, with its columns' conversions.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from sqlalchemy import ColumnElement, Delete, Dialect, Insert, Select, String, Table, Update, bindparam
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.types import TypeEngine

from jiyi.text import clean

Statement = Select[*tuple[Any, ...]] | Insert | Update | Delete
Row = Sequence[Any]
_Convert = Callable[[Any], Any]


@dataclass(slots=True)
class Result:
    rows: list[Row]
    rowcount: int
    inserted_id: int | None

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def all(self) -> list[Row]:
        return self.rows

    def first(self) -> Row | None:
        return self.rows[0] if self.rows else None

    def scalar(self) -> Any | None:
        return self.rows[0][0] if self.rows else None


class Transaction:
    def __init__(self, cursor: DBAPICursor, dialect: Dialect) -> None:
        self._cursor, self._dialect = cursor, dialect

    def execute(self, statement: Statement, values: Mapping[str, Any] | None = None) -> Result:
        """As in SQLAlchemy, the values that an insert or update is given name the columns that it sets."""
        values, cursor = values or {}, self._cursor
        variants = _compiled.get(statement) or _compiled.setdefault(statement, {})
        shape = (self._dialect.name, *values)
        compiled = variants.get(shape) or variants.setdefault(shape, _Compiled(statement, list(values), self._dialect))
        cursor.execute(compiled.sql, compiled.parameters(values))
        rows: list[Any] = list(cursor.fetchall()) if cursor.description else []
        if compiled.outputs:
            rows = [list(row) for row in rows]
            for position, convert in compiled.outputs:
                for row in rows:
                    row[position] = convert(row[position])
        inserted = None
        if isinstance(statement, Insert):
            inserted = rows[0][0] if rows else getattr(cursor, "lastrowid", None)
        return Result(rows, cursor.rowcount, inserted)

    def lock(self, name: str) -> None:
        """Keep out, until this write ends, any other that locks the same name. In SQLite a write is always alone."""

    def command(self, sql: str) -> Row | None:
        """Run SQL that takes no values, and return its first row."""
        self._cursor.execute(sql)
        return self._cursor.fetchone() if self._cursor.description else None


class _Compiled:
    def __init__(self, statement: Statement, names: list[str], dialect: Dialect) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=names)
        assert isinstance(compiled, SQLCompiler)
        self.sql = compiled.string
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        self._constants = {name: bind.effective_value for name, bind in binds.items() if not bind.required}
        inputs = ((name, _input(bind.type, dialect)) for name, bind in binds.items())
        self._inputs: list[tuple[str, _Convert]] = [(name, convert) for name, convert in inputs if convert]
        columns = statement.selected_columns if isinstance(statement, Select) else ()
        outputs = enumerate(column.type.dialect_impl(dialect).result_processor(dialect, None) for column in columns)
        self.outputs: list[tuple[int, _Convert]] = [(position, convert) for position, convert in outputs if convert]

    def parameters(self, values: Mapping[str, Any]) -> dict[str, Any]:
        parameters = {**self._constants, **values}
        for name, convert in self._inputs:
            parameters[name] = convert(parameters[name])
        return parameters


def _input(kind: TypeEngine[Any], dialect: Dialect) -> _Convert | None:
    return _storable if isinstance(kind, String) else kind.dialect_impl(dialect).bind_processor(dialect)


def _storable(text: object) -> object:
    """PostgreSQL refuses a NUL that SQLite would take, and a model may put one even in a tool call's id."""
    return clean(text) if isinstance(text, str) else text


_compiled: WeakKeyDictionary[Statement, dict[tuple[str, ...], _Compiled]] = WeakKeyDictionary()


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

    def _run_for(self, statement: Statement, ids: Iterable[int], **values: Any) -> list[Row]:
        rows = []
        for batch in batches(ids, len(_SLOTS)):
            rows += self._run(statement, **dict(zip(_SLOTS, chain(batch, repeat(0)), strict=False)), **values).rows
        return rows

    def _insert(self, statement: Statement, **values: Any) -> int:
        return self._connection.execute(statement, {"user_id": self._user_id, **values}).inserted_id or 0
