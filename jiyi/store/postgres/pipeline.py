"""A transaction that sends its statements in batches, since a round trip costs more than most statements do.

A statement waits until its result is read, or the transaction ends. So writes whose results nobody reads cost no trip.
"""

from collections import deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from sqlalchemy import Dialect, Insert, Select, Table

from jiyi.store.database import OvertakenError
from jiyi.store.postgres.batch import Command, Reply
from jiyi.store.postgres.connection import lock_on
from jiyi.store.transaction import Compiled, Result, Row, Statement, Transaction, compiled_for

Send = Callable[[Sequence[Command]], list[Reply]]

_LONGEST_BATCH = 200
_NEXT_IDS = "SELECT nextval(pg_get_serial_sequence(%(table)s, 'id')) FROM generate_series(1, %(count)s::integer)"


class _Awaited(Result):
    """It has no fields until its batch is answered. To read one sends the batch."""

    def __init__(self, send: Callable[[], None], compiled: Compiled | None) -> None:
        self._send: Callable[[], None] | None = send
        self._compiled = compiled

    def __getattr__(self, name: str) -> Any:
        if self._send:
            self._send()
        return object.__getattribute__(self, name)

    def answer(self, reply: Reply) -> None:
        rows, self.rowcount = reply
        self.rows = self._compiled.converted(rows) if self._compiled else rows
        self.inserted_id = rows[0][0] if rows and self._compiled and self._compiled.is_insert else None
        self._send = None


class Pipeline(Transaction):
    is_remote = True

    def __init__(self, dialect: Dialect, send: Send) -> None:
        self._dialect, self._send = dialect, send
        self._waiting: list[tuple[Command, _Awaited]] = []
        self._failure: Exception | None = None
        self._is_rehearsing = False
        self._read_ahead: dict[Hashable, tuple[frozenset[Table], Result]] = {}
        self._reserved: dict[object, deque[tuple[Result, int]]] = {}

    def execute(self, statement: Statement, values: Mapping[str, Any] | None = None) -> Result:
        values = values or {}
        if isinstance(statement, Select):
            return self._select(statement, values)
        assert not self._is_rehearsing
        self._read_ahead = {key: read for key, read in self._read_ahead.items() if statement.table not in read[0]}
        if isinstance(statement, Insert) and (reserved := self._reserved.get(statement.table)):
            ids, position = reserved.popleft()
            self._queue(statement, {**values, "id": (number := ids.rows[position][0])})
            return Result([], 1, number)
        return self._queue(statement, values)

    def rehearse(self, reads: Callable[[], object]) -> None:
        self._is_rehearsing = True
        try:
            reads()
        finally:
            self._is_rehearsing = False

    def reserve(self, table: Table, count: int) -> None:
        reserved = self._reserved.setdefault(table, deque())
        if (count := count - len(reserved)) > 0:
            ids = self._wait_with(Command(_NEXT_IDS, {"table": table.name, "count": count}))
            reserved += ((ids, position) for position in range(count))

    def lock(self, name: str) -> None:
        self._read_ahead.clear()  # Whoever holds the lock may be writing.
        self._reserved.clear()
        self._wait_with(lock_on(name))

    def command(self, sql: str) -> Row | None:
        self._read_ahead.clear()
        return self._wait_with(Command(sql)).first()

    def flush(self, send: Send | None = None) -> None:
        """Send what waits, in one round trip. A failure stays, so a caller that catches it commits nothing."""
        if self._failure:
            raise self._failure
        waiting, self._waiting = self._waiting, []
        try:
            replies = (send or self._send)([command for command, _ in waiting])
        except Exception as error:
            self._failure = error
            raise
        for (_, result), reply in zip(waiting, replies, strict=False):
            result.answer(reply)

    def _select(self, statement: Statement, values: Mapping[str, Any]) -> Result:
        key = (statement, *values.items())
        if self._is_rehearsing:
            if key not in self._read_ahead:
                tables = compiled_for(statement, values, self._dialect).tables
                self._read_ahead[key] = tables, self._queue(statement, values)
            return Result([], 0, None)
        read = self._read_ahead.get(key)
        return read[1] if read else self._queue(statement, values)

    def _queue(self, statement: Statement, values: Mapping[str, Any]) -> Result:
        compiled = compiled_for(statement, values, self._dialect)
        return self._wait_with(Command(compiled.sql, compiled.parameters(values)), compiled)

    def _wait_with(self, command: Command, compiled: Compiled | None = None) -> Result:
        if len(self._waiting) == _LONGEST_BATCH:
            self.flush()
        self._waiting.append((command, result := _Awaited(self.flush, compiled)))
        return result


def checked_against_first(send: Send) -> Send:
    """For a read whose batches each see their own moment. Its first statement goes with each, as a check."""
    first: list[tuple[Command, Reply]] = []

    def checked(commands: Sequence[Command]) -> list[Reply]:
        if not first:
            replies = send(commands)
            first.extend(zip(commands[:1], replies, strict=False))
            return replies
        again, *replies = send([first[0][0], *commands])
        if again != first[0][1]:
            raise OvertakenError
        return replies

    return checked
