"""Connections and transactions. The database is opened on first use, and again after a failure to open it."""

import contextlib
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.exc import SQLAlchemyError

from jiyi.errors import StoreError
from jiyi.store.migrations import migrate
from jiyi.store.transaction import Transaction

FILE_NAME = "memory.db"
_SCRUB_OWED = "scrub.pending"
PATIENCE = 15.0
"""Seconds that a write waits for other writers."""

_ADVICE = {
    "SQLITE_FULL": "the disk is full. Free some space",
    "SQLITE_READONLY": "it is read-only. Give this account write access to the folder and its files",
    "SQLITE_CANTOPEN": "its database cannot be opened. Check the folder's permissions",
    "SQLITE_BUSY": f"another program has kept it locked for {PATIENCE:.0f} seconds. Close that program",
    "SQLITE_CORRUPT": f"{FILE_NAME} is damaged. Restore a backup, or move it away to start afresh",
    "SQLITE_NOTADB": f"{FILE_NAME} is damaged or is not a database. Restore a backup, or move it away to start afresh",
}


class Database:
    def __init__(self, location: str | os.PathLike[str]) -> None:
        self.folder = Path(location).expanduser().absolute()
        self._is_url = "://" in str(location)
        self._engine: Engine | None = None
        self._opening = threading.Lock()
        # SQLite's own waiting is by sleeping. Threads of one process queue here instead, and wake at once.
        self._writing = threading.Lock()
        _databases.add(self)

    @contextlib.contextmanager
    def read(self) -> Iterator[Transaction]:
        """A transaction that sees the store as it was at one moment."""
        with self._connect() as connection:
            connection.command("BEGIN")
            yield connection

    @contextlib.contextmanager
    def write(self, *, durable: bool = True) -> Iterator[Transaction]:
        """A transaction that is on disk once the block ends, or leaves no mark.

        One that is not `durable` survives a killed process, but a power cut only after `sync` or a durable one.
        """
        with self._alone(), self._connect() as connection:
            connection.command("PRAGMA synchronous = FULL" if durable else "PRAGMA synchronous = NORMAL")
            connection.command("BEGIN IMMEDIATE")
            yield connection
            connection.command("COMMIT")

    def sync(self) -> None:
        """Wait until every commit is on the disk itself."""
        with self._connect() as connection:
            connection.command("PRAGMA wal_checkpoint(PASSIVE)")

    def owe_scrub(self) -> None:
        """Have the next process scrub the files, should this one die before it can."""
        with contextlib.suppress(OSError):
            (self.folder / _SCRUB_OWED).touch(0o600)

    def scrub(self) -> None:
        """Leave no byte of deleted rows in the files.

        `secure_delete` misses the copies that SQLite leaves when it moves a row between pages, and the WAL holds old
        pages whole. So the file is rebuilt and the WAL emptied.
        """
        with self._alone(), self._connect() as connection:
            connection.command("VACUUM")
            deadline = time.monotonic() + PATIENCE
            # A checkpoint gives up at once while another process runs one.
            while (connection.command("PRAGMA wal_checkpoint(TRUNCATE)") or [0])[0]:
                if time.monotonic() > deadline:
                    raise StoreError(
                        f"The rows were erased, but another program is reading {self.folder / FILE_NAME}, so their"
                        " bytes are still in its files. Close that program and forget again."
                    )
                time.sleep(0.02)
            (self.folder / _SCRUB_OWED).unlink(missing_ok=True)

    def is_scrub_owed(self) -> bool:
        return os.path.exists(self.folder / _SCRUB_OWED)  # noqa: PTH110  (Path.exists raises if the folder is closed)

    def close(self) -> None:
        if self._engine is not None:
            self._engine.dispose()

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        if not self._writing.acquire(timeout=PATIENCE):
            raise self._error(_ADVICE["SQLITE_BUSY"])
        try:
            yield
        finally:
            self._writing.release()

    @contextlib.contextmanager
    def _connect(self) -> Iterator[Transaction]:
        try:
            engine = self._engine or self._open()
            connection = engine.raw_connection()
            cursor = connection.cursor()
            try:
                yield Transaction(cursor, engine.dialect)
            finally:
                cursor.close()
                connection.close()  # The pool rolls back what was not committed.
        except (SQLAlchemyError, sqlite3.Error) as error:
            cause = getattr(error, "orig", error)
            code = "_".join(getattr(cause, "sqlite_errorname", "").split("_")[:2])
            raise self._error(_ADVICE.get(code) or str(cause).partition("\n")[0]) from error

    def _open(self) -> Engine:
        if self._is_url:
            raise StoreError("The store must be a folder: this version of jiyi does not open database URLs.")
        with self._opening:
            if self._engine is None:
                try:
                    self._engine = _open_sqlite(self.folder)
                except (FileExistsError, NotADirectoryError) as error:
                    raise self._error("it is a file, or lies under one. Name a folder") from error
                except OSError as error:
                    raise self._error(error.strerror or str(error)) from error
            return self._engine

    def _error(self, reason: str) -> StoreError:
        return StoreError(f"The store at {self.folder} cannot be used: {reason.rstrip('.')}.")


def _open_sqlite(folder: Path) -> Engine:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    engine = create_engine(
        URL.create("sqlite", database=str(folder / FILE_NAME)),
        connect_args={"timeout": PATIENCE, "isolation_level": None},
        paramstyle="named",
        max_overflow=-1,
        pool_use_lifo=True,  # The last connection has the pages and statements in its caches.
    )
    event.listen(engine, "connect", _configure)
    # Processes that start together would otherwise fail each other's switch to WAL, which does not wait.
    with FileLock(folder / "memory.lock", timeout=4 * PATIENCE, mode=0o600):
        with contextlib.suppress(FileExistsError):  # SQLite gives its other files this one's permissions
            os.close(os.open(folder / FILE_NAME, os.O_CREAT | os.O_EXCL, 0o600))
        try:
            with engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                migrate(connection)
        except BaseException:
            engine.dispose()
            raise
    return engine


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA secure_delete = ON")


_databases: weakref.WeakSet[Database] = weakref.WeakSet()


def _before_fork() -> None:
    """A SQLite connection that crosses a fork believes in locks that the child does not hold."""
    for database in _databases:
        with database._writing:
            database.close()


def _in_child() -> None:
    for database in _databases:
        database._opening, database._writing, database._engine = threading.Lock(), threading.Lock(), None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
