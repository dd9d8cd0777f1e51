"""One connection to the server: sending it a batch of statements, and setting up the schema through it."""

import secrets
from collections.abc import Sequence
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.pq import TransactionStatus
from sqlalchemy import Connection as SqlConnection
from sqlalchemy import inspect

from jiyi.errors import StoreError
from jiyi.store import migrations
from jiyi.store.columns import digest_number
from jiyi.store.database import PATIENCE
from jiyi.store.postgres.batch import Batches, Command, Reply
from jiyi.text.catalogue import Phrase

T = TypeVar("T")

SILENCE = 2 * PATIENCE
"""Seconds after which a server that has not answered a statement counts as gone."""

COMMITS = (
    "CREATE TABLE IF NOT EXISTS commits (connection bigint PRIMARY KEY, number bigint NOT NULL, day date NOT NULL)"
)
"""The number of each connection's last committed write. See `Connection.note_write`."""
OLD_COMMITS = (
    "DELETE FROM commits WHERE connection IN"
    " (SELECT connection FROM commits WHERE day < current_date - 2 FOR UPDATE SKIP LOCKED)"
)
_NOTE = (
    "INSERT INTO commits VALUES (%(connection)s::bigint, %(number)s::bigint, current_date)"
    " ON CONFLICT (connection) DO UPDATE SET number = {}.number, day = current_date RETURNING number"
)


BEGIN_READ = Command("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY")
BEGIN_WRITE = Command("BEGIN ISOLATION LEVEL READ COMMITTED")
"""Each statement sees what was committed before it, so after a user's lock it sees all their earlier writes."""
COMMIT = Command("COMMIT")

_OUTDATED = psycopg.errors.FeatureNotSupported, psycopg.errors.InvalidSqlStatementName
"""What a prepared statement raises once one of its columns has another type, or its session has been reset."""


class Connection(psycopg.Connection[Any]):
    silence: float | None = SILENCE
    writes = 0
    identity = 0

    def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        """A server that is frozen, or behind a link that drops packets, would otherwise be waited for for ever."""
        try:
            return super().wait(gen, interval, timeout or self.silence)
        except Exception as error:
            if self.closed or self.pgconn.transaction_status != TransactionStatus.ACTIVE:
                raise
            self.close()
            raise psycopg.OperationalError("the server has stopped answering") from error

    def suit_pooler(self) -> None:
        """Behind a pooler the next transaction may get another session, which lacks this one's prepared statements.

        A pooler makes up the process id that it greets a client with. Never preparing would slow a turn by a fifth.
        """
        self.prepare_threshold = None  # Once psycopg has prepared a statement, its rollback drops all, ours too.
        is_direct = self.execute("SELECT pg_backend_pid()").fetchone() == (self.info.backend_pid,)
        self._batches = Batches(self, may_prepare=is_direct)

    def run(self, commands: Sequence[Command]) -> list[Reply]:
        """In one round trip. If one fails, those after it are not run."""
        try:
            return self.wait(self._batches.exchange(commands))
        except _OUTDATED:
            self.close()  # It would fail so for ever. As a lost one, it is replaced and its work is run again.
            raise
        finally:
            if not self.closed and self.pgconn.pipeline_status:  # It was broken off, and replies may still come.
                self.close()

    def note_write(self) -> Command:
        """A write notes its number, by which `has_committed` can tell its fate if the reply to COMMIT is lost.

        `pg_xact_status` cannot: after a crash, the id of a lost transaction is given to another.
        """
        self.identity, self.writes = self.identity or secrets.randbits(63), self.writes + 1
        return Command(_NOTE.format("excluded"), {"connection": self.identity, "number": self.writes})

    def has_committed(self, settings: Command, lost: "Connection") -> bool:
        """Whether a lost connection's last write was committed. If that is still under way, this waits for it."""
        asking = Command(_NOTE.format("commits"), {"connection": lost.identity, "number": 0})
        return self.run([BEGIN_WRITE, settings, asking])[-1][0] == [(lost.writes,)]


def lock_on(name: str) -> Command:
    return Command("SELECT pg_advisory_xact_lock(%(name)s::bigint)", {"name": digest_number(name)})


def settings_for(schema: str, *, writing: bool) -> Command:
    """Statements are planned once. A scan that suited a table while it was empty would be kept as the table grows."""
    settings = {
        "search_path": f'"{schema}"',
        "enable_seqscan": "off",
        "jit": "off",
        "lock_timeout": f"{PATIENCE:.0f}s",
        "statement_timeout": f"{SILENCE - 1:.0f}s",
    }
    if writing:  # A process that is frozen, or cut off, must not keep its user's lock.
        settings["idle_in_transaction_session_timeout"] = f"{4 * PATIENCE:.0f}s"
    return Command("SELECT " + ", ".join(f"set_config('{name}', '{value}', true)" for name, value in settings.items()))


# Making the store's schema, or bringing it up to date. Of all the processes that start at once, one does it.

_TEXT_COLUMNS = """
SELECT attrelid::regclass::text, quote_ident(attname) FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
WHERE relnamespace = quote_ident(current_schema())::regnamespace AND relkind = 'r' AND attstattarget IS DISTINCT FROM 0
AND atttypid IN ('text'::regtype, 'bytea'::regtype)
"""


def is_empty(connection: SqlConnection, schema: str) -> bool:
    return not inspect(connection).get_table_names(schema)


def prepare(connection: SqlConnection, schema: str) -> None:
    run = connection.exec_driver_sql
    run("BEGIN ISOLATION LEVEL READ COMMITTED")
    run(f'SET LOCAL search_path = "{schema}"; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0')
    run(*lock_on(f"migrating {schema}"))
    if not inspect(connection).has_table("commits"):
        _create(connection, schema)
    if not migrations.is_current(connection):
        migrations.upgrade(connection)
        # ANALYZE would copy samples of users' text into pg_statistic, where forgetting does not reach.
        for table, column in run(_TEXT_COLUMNS).all():
            run(f"ALTER TABLE {table} ALTER COLUMN {column} SET STATISTICS 0")
    if run("SHOW transaction_read_only").scalar() == "off":
        run(OLD_COMMITS)
    connection.commit()


def _create(connection: SqlConnection, schema: str) -> None:
    run = connection.exec_driver_sql
    if (encoding := run("SHOW server_encoding").scalar()) != "UTF8":
        raise StoreError(
            Phrase(
                "The store's database is in {encoding}, which cannot hold all text. Make one in UTF8.",
                encoding=encoding,
            )
        )
    if not is_empty(connection, schema):
        raise StoreError(
            Phrase(
                "The schema {schema} holds tables that are not jiyi's. Name another, with ?schema=NAME.", schema=schema
            )
        )
    if not inspect(connection).has_schema(schema):  # IF NOT EXISTS needs the right to make one even if it is there.
        run(f'CREATE SCHEMA "{schema}"')
    run(COMMITS)
