"""The embedded store: one SQLite file in a folder."""

import contextlib
import errno
import os
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout, lock_descriptor, unlock_descriptor
from sqlalchemy import URL, Engine, create_engine
from sqlalchemy.exc import SQLAlchemyError

from jiyi.errors import InputError, StoreError
from jiyi.store import migrations
from jiyi.store.database import FILE_NAME, PATIENCE, Database
from jiyi.store.fork_gate import before_fork, no_fork, was_cut_short
from jiyi.store.sqlite.raw_file import Connection
from jiyi.store.sqlite.scrub import scrub_files
from jiyi.store.transaction import Direct, Transaction
from jiyi.text.catalogue import Phrase, system_reason

_SCRUB_OWED, _SCRUB_BEGUN = "scrub.pending", "scrub.begun"
_WRITE_LOCK = "write.lock"
_BRIEF_WAIT, _POLL = 0.25, 0.001  # seconds
_LONGEST_LOG = 16 * 2**20
_FULL = Phrase("the disk is full. Free some space")
_READ_ONLY = Phrase("it is read-only. Give this account write access to the folder and its files")
_BUSY = Phrase("another program has kept it locked for {seconds:.0f} seconds. Close that program", seconds=PATIENCE)
_NO_FOLDER = Phrase("it is a file, or lies under one. Name a folder")
_FORKED = Phrase("this process was forked in the middle of a transaction on it. Fork at another moment, or use spawn")
_DAMAGED = Phrase("{file_name} is damaged. Restore a backup, or move it away to start afresh", file_name=FILE_NAME)
_ADVICE: dict[object, str] = {
    "SQLITE_FULL": _FULL,
    "SQLITE_IOERR": Phrase("the disk failed a read or a write. Check that it is not full, over a quota or failing"),
    "SQLITE_READONLY": _READ_ONLY,
    "SQLITE_CANTOPEN": Phrase(
        "its database cannot be opened. Check the folder's permissions, and that the disk is not full"
    ),
    "SQLITE_BUSY": _BUSY,
    "SQLITE_CORRUPT": _DAMAGED,
    "SQLITE_NOTADB": Phrase(
        "{file_name} is damaged or is not a database. Restore a backup, or move it away to start afresh",
        file_name=FILE_NAME,
    ),
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), _FULL),
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), _READ_ONLY),
    **dict.fromkeys((errno.EEXIST, errno.ENOTDIR), _NO_FOLDER),
}


class Sqlite(Database):
    folder: Path

    def __init__(self, location: str | os.PathLike[str]) -> None:
        self.folder = Path(location).expanduser().absolute()
        self.name = str(self.folder)
        super().__init__()

    def renew(self) -> None:
        self._engine: Engine | None = None
        self._opening = threading.Lock()
        # SQLite's own waiting is by sleeping. Threads of one process queue here instead, and wake at once.
        self._writing = threading.Lock()
        self._is_locked_out = False
        self._stuck_log = 0
        """The log's size when a long read last kept it from being emptied. Each attempt holds up the writers."""

    @contextlib.contextmanager
    def read(self, *, brief: bool = False) -> Iterator[Transaction]:
        with self._connect() as connection:
            connection.command("BEGIN")
            yield connection

    @contextlib.contextmanager
    def write(self, *, durable: bool = True, brief: bool = False) -> Iterator[Transaction]:
        with self._alone(), self._connect() as connection:
            connection.command("PRAGMA synchronous = FULL" if durable else "PRAGMA synchronous = NORMAL")
            self._begin(connection)
            try:
                yield connection
                connection.command("COMMIT")
            except sqlite3.Error as error:
                if durable and _code(error) in ("SQLITE_FULL", "SQLITE_IOERR"):  # Only these writes can be large.
                    _give_back_room(connection)
                raise

    def _begin(self, connection: Transaction) -> None:
        """All writers share one wait for a lock that is kept. After it they fail quickly, until it is let go."""
        if is_brief := self._is_locked_out:
            connection.command(f"PRAGMA busy_timeout = {_BRIEF_WAIT * 1000:.0f}")
        try:
            connection.command("BEGIN IMMEDIATE")
            self._is_locked_out = False
        except sqlite3.Error as error:
            self._is_locked_out = _code(error) == "SQLITE_BUSY"
            raise
        finally:
            if is_brief:
                connection.command(f"PRAGMA busy_timeout = {PATIENCE * 1000:.0f}")

    def is_new(self) -> bool:
        try:
            (self.folder / FILE_NAME).stat()
        except OSError as error:  # Any other failure is for the first transaction to explain.
            return isinstance(error, FileNotFoundError)
        return False

    def place(self, connection: Transaction) -> object:
        return (self.folder / FILE_NAME).stat().st_ino

    def back_up(self, folder: Path) -> None:
        """`VACUUM INTO` reads one snapshot, holds up no writer, and copies no byte of deleted rows."""
        with self.read():  # From here on, a failure to write is the copy's.
            pass
        target = folder / FILE_NAME
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if any(folder.glob(f"{FILE_NAME}*")):
                raise InputError(Phrase("{folder} already holds a store. Name a new folder.", folder=folder))
            with tempfile.TemporaryDirectory(".jiyi-tmp", ".", folder) as scratch:
                (copy := Path(scratch, FILE_NAME)).touch(0o600)
                with self._using(), contextlib.closing(Connection(self.folder / FILE_NAME, PATIENCE)) as source:
                    source.execute("VACUUM INTO ?", (str(copy),))
                with copy.open("rb+") as file:
                    os.fsync(file.fileno())
                copy.replace(target)
        except (OSError, sqlite3.Error) as error:
            if (reason := _reason(error)) == _DAMAGED:
                raise self._error(reason) from error
            raise StoreError(
                Phrase("No backup was made at {folder}: {reason}.", folder=folder, reason=reason)
            ) from error

    def check(self) -> None:
        super().check()
        with self.read() as connection:
            if (connection.command("PRAGMA quick_check(1)") or [""])[0] != "ok":
                raise self._error(_DAMAGED)

    def sync(self) -> None:
        """Only the log need reach the disk. A checkpoint would keep every writer waiting while it did."""
        log, size = f"{(self.folder / FILE_NAME).resolve()}-wal", 0  # It holds no lock, so it may be closed.
        with self._explained(), contextlib.suppress(FileNotFoundError), Path(log).open("rb+") as file:
            os.fsync(file.fileno())
            size = os.fstat(file.fileno()).st_size
        self._stuck_log = self._stuck_log if size >= self._stuck_log else 0
        if size > self._stuck_log + _LONGEST_LOG:
            # SQLite starts the log afresh only when nobody reads from it, so reads that overlap let it grow for ever.
            with self._alone(), self._connect() as connection:
                self._stuck_log = 0 if _empty_log(connection, _BRIEF_WAIT) else size

    def owe_scrub(self) -> None:
        try:
            (self.folder / _SCRUB_OWED).touch(0o600)
        except OSError as error:
            raise self._error(_reason(error)) from error

    def scrub(self) -> None:
        """Erasures that wait for the lock together are served by one scrub."""
        if not self.is_scrub_owed():
            return
        try:
            with self._explained(), FileLock(self.folder / "scrub.lock", timeout=4 * PATIENCE, mode=0o600):
                if self.is_scrub_owed():
                    # In a write, so that every erasure which has left the mark is committed. Later ones leave it anew.
                    with self.write(durable=False), contextlib.suppress(FileNotFoundError):
                        (self.folder / _SCRUB_OWED).replace(self.folder / _SCRUB_BEGUN)
                    with self._using():
                        scrub_files(self.folder / FILE_NAME, self._alone)
                    (self.folder / _SCRUB_BEGUN).unlink()
        except StoreError as error:
            raise StoreError(
                Phrase(
                    "The rows were erased, but their bytes are still in the store's files."
                    " {error} Then run `jiyi memory clean`.",
                    error=error,
                )
            ) from error

    def is_scrub_owed(self) -> bool:
        # In the order in which one becomes the other. (Path.exists raises if the folder is closed.)
        return any(os.path.exists(self.folder / mark) for mark in (_SCRUB_OWED, _SCRUB_BEGUN))  # noqa: PTH110

    def close(self) -> None:
        if self._engine is not None:
            with no_fork(self.folder):
                self._engine.dispose()

    def _using(self) -> contextlib.AbstractContextManager[None]:
        """Every call into SQLite is made within this."""
        if was_cut_short(self.folder):
            raise self._error(_FORKED)
        return no_fork(self.folder)

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        """Every write and every checkpoint is made within this, whichever process makes it.

        SQLite up to 3.51.2 can lose commits if a checkpoint runs while another connection starts the log afresh. Its
        own lock does not prevent that: a commit lets go of it before the checkpoint that it sets off.
        """
        with self._using():  # First, since a thread that waits for a fork must not keep other writers from ending.
            if not (writing := self._writing).acquire(timeout=PATIENCE):
                raise self._error(_BUSY)
            try:
                with self._write_lock():
                    yield
            finally:
                writing.release()

    @contextlib.contextmanager
    def _write_lock(self) -> Iterator[None]:
        """`FileLock` would add 0.2 ms to each write."""
        with self._explained():
            if self._engine is None:
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor = os.open(self.folder / _WRITE_LOCK, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            until = time.monotonic() + (_BRIEF_WAIT if self._is_locked_out else PATIENCE)
            with self._explained():
                while not lock_descriptor(descriptor, blocking=False):
                    if time.monotonic() > until:
                        self._is_locked_out = True
                        raise self._error(_BUSY)
                    time.sleep(_POLL)
            try:
                yield
            finally:
                unlock_descriptor(descriptor)  # A forked child may hold a copy, so closing would not do.
        finally:
            os.close(descriptor)

    @contextlib.contextmanager
    def _connect(self) -> Iterator[Transaction]:
        with self._using():
            try:
                engine = self._engine or self._open()
                pool = engine.pool
                with self._explained():
                    connection = pool.connect()
                cursor = connection.cursor()
                try:
                    yield Direct(cursor, engine.dialect)
                finally:
                    cursor.close()
                    connection.close()  # The pool rolls back what was not committed.
                    if pool is not engine.pool:  # The store was closed meanwhile, and nobody else knows this pool.
                        pool.dispose()
            except (SQLAlchemyError, sqlite3.Error) as error:
                raise self._error(_reason(error)) from error

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        """Not for a caller's own code, whose `OSError` is no failure of the store."""
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise self._error(_reason(error)) from error

    def _open(self) -> Engine:
        with self._opening, self._explained():
            if self._engine is None:
                self._engine = _open_engine(self.folder)
                # A connection that crosses a fork believes in locks that the child does not hold.
                before_fork(self._engine, Engine.dispose)
            return self._engine


def _reason(error: Exception) -> str:
    if isinstance(error, OSError):
        return _BUSY if isinstance(error, Timeout) else _ADVICE.get(error.errno) or system_reason(error)
    cause = getattr(error, "orig", error)
    return _ADVICE.get(_code(cause)) or str(cause).partition("\n")[0].rstrip(".")


def _code(error: Exception) -> str:
    return "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])


def _give_back_room(connection: Transaction) -> None:
    """A write that found the disk full has filled it with its log, which a rollback does not shorten."""
    with contextlib.suppress(sqlite3.Error):
        connection.command("ROLLBACK")
    with contextlib.suppress(sqlite3.Error):
        _empty_log(connection, 0.1)


def _empty_log(connection: Transaction, seconds: float) -> bool:
    """False if its readers did not end in that time."""
    connection.command(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
    try:
        return not (connection.command("PRAGMA wal_checkpoint(TRUNCATE)") or [0])[0]
    finally:
        connection.command(f"PRAGMA busy_timeout = {PATIENCE * 1000:.0f}")


def _open_engine(folder: Path) -> Engine:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    engine = create_engine(
        URL.create("sqlite", database=str(folder / FILE_NAME)),
        connect_args={"timeout": PATIENCE, "isolation_level": None, "factory": Connection},
        paramstyle="named",
        max_overflow=-1,
        pool_use_lifo=True,  # The last connection has the pages and statements in its caches.
    )
    # Processes that start together would otherwise fail each other's switch to WAL, which does not wait.
    with FileLock(folder / "memory.lock", timeout=4 * PATIENCE, mode=0o600):
        with contextlib.suppress(FileExistsError):  # SQLite gives its other files this one's permissions
            os.close(os.open(folder / FILE_NAME, os.O_CREAT | os.O_EXCL, 0o600))
        try:
            with engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                if not migrations.is_current(connection):
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                    migrations.upgrade(connection)
                    connection.commit()
        except BaseException:
            engine.dispose()
            raise
    return engine
