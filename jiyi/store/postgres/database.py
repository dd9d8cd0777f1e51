"""Transactions from a bounded pool, which outlast a restart of the server."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import psycopg
from sqlalchemy import Engine, PoolProxiedConnection, create_engine, exc

from jiyi.errors import InputError, StoreError
from jiyi.store.database import PATIENCE, CutOffError, Database, OvertakenError
from jiyi.store.fork_gate import no_fork
from jiyi.store.postgres.address import read_address
from jiyi.store.postgres.batch import Command, Reply
from jiyi.store.postgres.connection import (
    BEGIN_READ,
    BEGIN_WRITE,
    COMMIT,
    SILENCE,
    Connection,
    is_empty,
    prepare,
    settings_for,
)
from jiyi.store.postgres.pipeline import Pipeline, checked_against_first
from jiyi.store.transaction import Transaction
from jiyi.text.catalogue import Phrase

T = TypeVar("T")

_PAUSE = 0.1


class Postgres(Database):
    """Every write is durable. A commit that a crash took back would leave each process's caches ahead of the store."""

    def __init__(self, url: str) -> None:
        self._address = read_address(url)
        self.name, self._schema = self._address.name, self._address.schema
        self._reading = [BEGIN_READ, settings_for(self._schema, writing=False)]
        self._writing = [BEGIN_WRITE, settings_for(self._schema, writing=True)]
        self._is_prepared = False
        self._waits_until: float | None = 0.0
        """None while the server answers. One that has never answered is not waited for: the URL may be wrong."""
        super().__init__()

    def renew(self) -> None:
        # psycopg closes a connection only in the process that made it, so a child can simply drop its parent's.
        self._preparing = threading.Lock()
        self._engine: Engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            pool_size=self._address.pool_size,
            max_overflow=0,
            pool_timeout=PATIENCE,
            pool_use_lifo=True,  # The last connection has the statements prepared.
            pool_reset_on_return=None,
            use_native_hstore=False,
        )

    def read(self, *, brief: bool = False) -> AbstractContextManager[Transaction]:
        return self._brief(writing=False) if brief else self._held(writing=False)

    def write(self, *, durable: bool = True, brief: bool = False) -> AbstractContextManager[Transaction]:
        return self._brief(writing=True) if brief else self._held(writing=True)

    def is_new(self) -> bool:
        with self._explained(), self._engine.connect() as connection:
            return is_empty(connection, self._schema)

    def place(self, connection: Transaction) -> object:
        return connection.command(
            "SELECT oid, 'users'::regclass::oid FROM pg_database WHERE datname = current_database()"
        )

    def back_up(self, folder: Path) -> None:
        raise InputError(
            Phrase(
                "A PostgreSQL store is backed up with the server's own tool, which is safe while it is in use:"
                " pg_dump --format=custom --schema={schema} --file=jiyi.dump {url}",
                schema=self._schema,
                url=self.name.partition("?")[0],
            )
        )

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _held(self, writing: bool) -> Iterator[Transaction]:
        """BEGIN goes with the first batch, and COMMIT with the last."""
        lent: PoolProxiedConnection | None = None
        is_committing = False

        def begin(connection: Connection, commands: Sequence[Command]) -> list[Reply]:
            opening = [*self._writing, connection.note_write()] if writing else self._reading
            return connection.run([*opening, *commands])[len(opening) :]

        def send(commands: Sequence[Command]) -> list[Reply]:
            nonlocal lent
            if lent is not None:
                return _driver(lent).run(commands)
            lent, replies = self._begun(lambda connection: begin(connection, commands))
            return replies

        def commit(commands: Sequence[Command]) -> list[Reply]:
            nonlocal is_committing
            if lent is None:  # `_begun` may send its batch twice, so that must not be the one that commits.
                send([])
            is_committing = True
            return send([*commands, COMMIT])

        with self._explained():
            self._prepare()
            try:
                try:
                    yield (pipeline := Pipeline(self._engine.dialect, send))
                    pipeline.flush(commit)
                finally:
                    lost = _driver(lent) if lent is not None and _driver(lent).closed else None
                    if lent is not None:
                        _give_back(lent)
            except psycopg.Error as error:
                if lost is None:
                    raise
                if not is_committing or (writing and not self._has_committed(lost)):
                    raise self._error(
                        Phrase("the connection was lost, and nothing was changed. Try again"), CutOffError
                    ) from error

    @contextmanager
    def _brief(self, writing: bool) -> Iterator[Transaction]:
        """Each batch is a whole transaction.

        The connection is kept between them. A reader may hold a lock of the process by then, such as an index's, and
        must not wait for a pool whose connections are all with threads that wait for that lock.
        """
        opening = self._writing if writing else self._reading
        lent: PoolProxiedConnection | None = None

        def send(commands: Sequence[Command]) -> list[Reply]:
            nonlocal lent
            if not commands:
                return []
            whole = [*opening, *commands, COMMIT]
            if lent is None:
                lent, replies = self._begun(lambda connection: connection.run(whole))
                return replies[len(opening) :]
            try:
                return _driver(lent).run(whole)[len(opening) :]
            except psycopg.Error as error:
                if _driver(lent).closed and not writing:
                    raise OvertakenError from error
                raise

        with self._explained():
            self._prepare()
            try:
                yield (pipeline := Pipeline(self._engine.dialect, send if writing else checked_against_first(send)))
                if writing:
                    pipeline.flush()
            finally:
                if lent is not None:
                    _give_back(lent)

    def _has_committed(self, lost: Connection) -> bool:
        try:
            lent, outcome = self._begun(lambda connection: connection.has_committed(self._writing[1], lost))
        except (psycopg.Error, exc.SQLAlchemyError) as error:
            reason = Phrase("the server went away during a commit. When it is back, look whether the change was made")
            raise self._error(reason) from error
        _give_back(lent)
        return outcome

    def _begun(self, begin: Callable[[Connection], T]) -> tuple[PoolProxiedConnection, T]:
        """Beginning also tests the connection, which may have died in the pool. Each dead one is dropped."""
        dead = 0
        while True:
            lent = self._engine.raw_connection()
            try:
                begun = begin(_driver(lent))
            except BaseException as error:
                dead += (is_dead := isinstance(error, psycopg.Error) and _driver(lent).closed)
                _give_back(lent)
                if not is_dead or dead > self._address.pool_size + 1:
                    raise
            else:
                self._waits_until = None
                return lent, begun

    def _connect(self) -> Connection:
        """All callers share one wait for a server that has gone. After it they fail at once, until it is back."""
        parameters: dict[str, Any] = self._address.parameters
        while True:
            try:
                connection = Connection.connect(autocommit=True, **parameters)
                connection.suit_pooler()
                return connection
            except psycopg.OperationalError:
                if (until := self._waits_until) is None:
                    until = self._waits_until = time.monotonic() + PATIENCE
                if time.monotonic() >= until:
                    raise
                time.sleep(_PAUSE)

    def _prepare(self) -> None:
        if self._is_prepared:
            return
        with no_fork(), self._engine.connect() as connection, self._preparing:  # It imports and runs Alembic.
            if not self._is_prepared:
                driver = _driver(connection.connection)
                driver.silence = None  # A migration takes as long as it takes.
                try:
                    prepare(connection, self._schema)
                finally:
                    driver.silence = SILENCE
                self._is_prepared = True

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except exc.TimeoutError as error:
            size = self._address.pool_size
            reason = Phrase(
                "all {size} connections stayed busy for {seconds:.0f} seconds. Raise pool_size in the URL",
                size=size,
                seconds=PATIENCE,
            )
            raise self._error(reason) from error
        except (psycopg.Error, exc.SQLAlchemyError) as error:
            raise self._failure(getattr(error, "orig", error)) from None  # Its detail may quote a user's row.

    def _failure(self, error: Exception) -> StoreError:
        said = str(error).partition("\n")[0].rpartition("failed: ")[2].removeprefix("FATAL:").strip().rstrip(".")
        if (code := getattr(error, "sqlstate", None)) is None and isinstance(error, psycopg.OperationalError):
            return self._error(Phrase("{said}. Check the URL, and that the server is running", said=said))
        return self._error(_advice(code or "", said))


def _advice(code: str, said: str) -> str:
    """What to do about an SQLSTATE. `said` is the server's own message."""
    return {
        "25006": Phrase("it is read-only. Point the URL at the primary server"),
        "42501": Phrase("{said}. Its role must own the schema, or be allowed to create it", said=said),
        "42P01": Phrase("{said}. If the schema was dropped or restored, restart jiyi", said=said),
        "53100": Phrase("the server's disk is full. Free some space"),
        "55P03": Phrase(
            "another program has kept a lock for {seconds:.0f} seconds. Look for it in pg_stat_activity",
            seconds=PATIENCE,
        ),
        "XX001": Phrase("it is damaged ({said}). Restore a backup", said=said),
        "XX002": Phrase("an index is damaged ({said}). Run REINDEX", said=said),
    }.get(code, said)


def _driver(lent: PoolProxiedConnection) -> Connection:
    return cast(Connection, lent.dbapi_connection)


def _give_back(lent: PoolProxiedConnection) -> None:
    connection = _driver(lent)
    try:
        with suppress(psycopg.Error):
            connection.rollback()  # It sends nothing after a commit.
    finally:
        if connection.pgconn.transaction_status == psycopg.pq.TransactionStatus.IDLE:
            lent.close()
        else:
            lent.invalidate()
