"""A transaction, which runs SQLAlchemy's statements straight on the driver, and one user's part of a table in it.

A turn runs some twenty small statements, and `Connection.execute` spends three times as long on each as the database
does: 3 ms a turn, half of all that memory may add. So each statement is compiled once, with its columns' conversions.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from sqlalchemy import ColumnElement, Delete, Dialect, Insert, Select, String, Table, Update, bindparam
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.sql import visitors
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


class Transaction(ABC):
    is_remote = False
    """Whether statements cross a network. If so, it pays to ask for several things before reading any result."""

    @abstractmethod
    def execute(self, statement: Statement, values: Mapping[str, Any] | None = None) -> Result:
        """As in SQLAlchemy, the values that an insert or update is given name the columns that it sets.

        A server is sent the statement only when its result is read, or with a later one. Its error comes then.
        """

    @abstractmethod
    def command(self, sql: str) -> Row | None:
        """Run SQL that takes no values, and return its first row."""

    def lock(self, name: str) -> None:  # noqa: B027
        """Keep out, until this write ends, any other that locks the same name. In SQLite a write is always alone."""

    def rehearse(self, reads: Callable[[], object]) -> None:  # noqa: B027
        """Have the next round trip fetch what `reads` asks for, which finds nothing for now. SQLite never calls it.

        It is only a hint. The same statement with the same values then costs no trip, until its tables are written.
        """

    def reserve(self, table: Table, count: int) -> None:  # noqa: B027
        """Have the next round trip fetch ids for so many new rows, so that inserting them costs none."""


class Direct(Transaction):
    """It runs each statement at once."""

    def __init__(self, cursor: DBAPICursor, dialect: Dialect) -> None:
        self._cursor, self._dialect = cursor, dialect

    def execute(self, statement: Statement, values: Mapping[str, Any] | None = None) -> Result:
        values, cursor = values or {}, self._cursor
        compiled = compiled_for(statement, values, self._dialect)
        cursor.execute(compiled.sql, compiled.parameters(values))
        rows = compiled.converted(cursor.fetchall())
        return Result(rows, cursor.rowcount, cursor.lastrowid if compiled.is_insert else None)

    def command(self, sql: str) -> Row | None:
        self._cursor.execute(sql)
        return self._cursor.fetchone()


class Compiled:
    def __init__(self, statement: Statement, names: list[str], dialect: Dialect) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=names)
        assert isinstance(compiled, SQLCompiler)
        self.sql, self.is_insert = compiled.string, isinstance(statement, Insert)
        parts = (getattr(part, "table", part) for part in visitors.iterate(statement))
        self.tables = frozenset(part for part in parts if isinstance(part, Table))
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        self._constants = {name: bind.effective_value for name, bind in binds.items() if not bind.required}
        inputs = ((name, _input(bind.type, dialect)) for name, bind in binds.items())
        self._inputs: list[tuple[str, _Convert]] = [(name, convert) for name, convert in inputs if convert]
        columns = statement.selected_columns if isinstance(statement, Select) else ()
        outputs = enumerate(column.type.dialect_impl(dialect).result_processor(dialect, None) for column in columns)
        self._outputs: list[tuple[int, _Convert]] = [(position, convert) for position, convert in outputs if convert]

    def parameters(self, values: Mapping[str, Any]) -> dict[str, Any]:
        parameters = {**self._constants, **values}
        for name, convert in self._inputs:
            parameters[name] = convert(parameters[name])
        return parameters

    def converted(self, found: Sequence[Row]) -> list[Row]:
        if not self._outputs:
            return list(found)
        rows: list[Any] = [list(row) for row in found]
        for position, convert in self._outputs:
            for row in rows:
                row[position] = convert(row[position])
        return rows


def compiled_for(statement: Statement, values: Mapping[str, Any], dialect: Dialect) -> Compiled:
    variants = _compiled.get(statement) or _compiled.setdefault(statement, {})
    shape = (dialect.name, *values)
    return variants.get(shape) or variants.setdefault(shape, Compiled(statement, list(values), dialect))


def _input(kind: TypeEngine[Any], dialect: Dialect) -> _Convert | None:
    return _storable if isinstance(kind, String) else kind.dialect_impl(dialect).bind_processor(dialect)


def _storable(text: object) -> object:
    """PostgreSQL refuses a NUL that SQLite would take, and a model may put one even in a tool call's id."""
    return clean(text) if isinstance(text, str) else text


_compiled: WeakKeyDictionary[Statement, dict[tuple[str, ...], Compiled]] = WeakKeyDictionary()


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
        each = (dict(zip(_SLOTS, chain(batch, repeat(0)), strict=False)) for batch in batches(ids, len(_SLOTS)))
        results = [self._run(statement, **slots, **values) for slots in each]  # Unread, so all share a round trip.
        return [row for result in results for row in result.rows] if isinstance(statement, Select) else []

    def _insert(self, statement: Statement, **values: Any) -> int:
        """Return the new row's id, which a server has to be waited for."""
        return self._add(statement, **values).inserted_id or 0

    def _add(self, statement: Statement, **values: Any) -> Result:
        return self._connection.execute(statement, {"user_id": self._user_id, **values})
