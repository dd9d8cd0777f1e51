"""Statements that go to the server in one packet, and come back in one.

psycopg's own pipeline makes a cursor for each statement and sends it at once. That took a quarter of a server's time.
"""

import itertools
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import psycopg
from psycopg import errors, generators
from psycopg.abc import PQGen
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ExecStatus
from psycopg.pq.abc import PGresult

from jiyi.store.transaction import Row

_PLACEHOLDER = re.compile(r"%\((\w+)\)s|%%")
_MOST_PREPARED = 400
_UNPLANNED = b"BEGIN", b"COMMIT"


class Command(NamedTuple):
    sql: str
    values: Mapping[str, Any] = {}


Reply = tuple[list[Row], int]
"""A command's rows, and how many it changed."""

_Shape = tuple[bytes, tuple[int, ...]]
"""A statement's text, and the types of its values."""


class Batches:
    """One connection's. A statement is prepared the first time that it is sent, if it `may_prepare`."""

    def __init__(self, connection: psycopg.Connection[Any], *, may_prepare: bool) -> None:
        self._line, self._encoding = connection.pgconn, connection.info.encoding
        self._adapter = Transformer(connection)
        self._most_prepared = _MOST_PREPARED if may_prepare else 0
        self._prepared: dict[_Shape, bytes] = {}
        self._numbers = itertools.count()

    def exchange(self, commands: Sequence[Command]) -> PQGen[list[Reply]]:
        """For `Connection.wait`. If a command fails, those after it are not run, and its error is raised."""
        bound = [self._bound(command) for command in commands]  # A bad value must leave no batch half sent.
        line, preparing = self._line, dict[_Shape, bytes]()
        expected: list[_Shape | None] = []  # A shape for the result of preparing it, and None for a command's own.
        line.enter_pipeline_mode()
        for shape, values, formats in bound:
            name = self._prepared.get(shape) or preparing.get(shape)
            if not name and len(self._prepared) < self._most_prepared and not shape[0].startswith(_UNPLANNED):
                name = preparing[shape] = b"jiyi%d" % next(self._numbers)
                line.send_prepare(name, *shape)
                expected.append(shape)
            if name:
                line.send_query_prepared(name, values, formats)
            else:
                line.send_query_params(shape[0], values, shape[1], formats)
            expected.append(None)
        line.pipeline_sync()
        yield from generators.send(line)

        results, failure = [], None
        for prepared in expected:
            if not (fetched := (yield from generators.fetch_many(line))):
                raise failure or psycopg.OperationalError("the connection was lost")
            if (result := fetched[0]).status == ExecStatus.FATAL_ERROR:
                failure = failure or errors.error_from_result(result, self._encoding)
            elif prepared is None:
                results.append(result)
            elif result.status == ExecStatus.COMMAND_OK:
                self._prepared[prepared] = preparing[prepared]
        yield from generators.fetch_many(line)
        line.exit_pipeline_mode()
        if failure:
            raise failure
        return [self._reply(result) for result in results]

    def _bound(self, command: Command) -> tuple[_Shape, Sequence[Any], Sequence[int] | None]:
        sql, names = _numbered(command.sql)
        adapter = self._adapter
        values = adapter.dump_sequence([command.values[name] for name in names], [PyFormat.AUTO] * len(names))
        return (sql, adapter.types or ()), values, adapter.formats

    def _reply(self, result: PGresult) -> Reply:
        rows: list[Row] = []
        if result.ntuples:
            self._adapter.set_pgresult(result)
            rows = self._adapter.load_rows(0, result.ntuples, tuple)
            self._adapter.set_pgresult(None)  # An idle connection keeps nobody's text.
        return rows, result.command_tuples or 0


@lru_cache(2 * _MOST_PREPARED)
def _numbered(sql: str) -> tuple[bytes, tuple[str, ...]]:
    """The statement with `$1` and so on for its named values, and those names in order."""
    numbers: dict[str, int] = {}
    text = _PLACEHOLDER.sub(
        lambda found: f"${numbers.setdefault(found[1], len(numbers) + 1)}" if found[1] else "%", sql
    )
    return text.encode(), tuple(numbers)
