"""What the rest of the store asks of a database. It is opened on first use, and again after a failure to open it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import UTC, tzinfo
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from jiyi.errors import StoreError
from jiyi.forks import renewed_in_child
from jiyi.store.transaction import Transaction
from jiyi.text.catalogue import Phrase

P = ParamSpec("P")
T = TypeVar("T")

FILE_NAME = "memory.db"
PATIENCE = 15.0
"""Seconds that a transaction waits for other writers, for a connection, or for a server that is restarting."""

_ATTEMPTS = 3


class CutOffError(StoreError):
    """The connection was lost in mid-transaction. Nothing was written, so the transaction may be run again."""


class OvertakenError(Exception):
    """What a brief read has seen has changed since, or its connection is lost. It must start again."""


def retried(transaction: Callable[P, T]) -> Callable[P, T]:
    """For a function that is one whole transaction, and must outlast a restart of the database."""

    @wraps(transaction)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        for _ in range(_ATTEMPTS - 1):
            with suppress(CutOffError):
                return transaction(*args, **kwargs)
        return transaction(*args, **kwargs)

    return run


class Database(ABC):
    name: str
    """Where it is, fit to be shown: it holds no password."""
    folder: Path | None = None
    zone: tzinfo = UTC
    """The time zone of users who have set none."""
    after_write: Callable[[Any], None] | None = None
    """It is given the `UserRows` of each `UserStore.write` that has been committed."""

    def __init__(self) -> None:
        self.user_ids: dict[str, int] = {}
        """By their keys, the ids that a server has given for users lately."""
        self.renew()
        renewed_in_child(self, type(self).renew)

    @abstractmethod
    def read(self, *, brief: bool = False) -> AbstractContextManager[Transaction]:
        """A transaction that sees the store as it was at one moment.

        A `brief` one holds nothing on a server between its round trips, so it needs none to end. The result of its
        first statement must change with all that the others read. If it does, they raise `OvertakenError`.
        """

    @abstractmethod
    def write(self, *, durable: bool = True, brief: bool = False) -> AbstractContextManager[Transaction]:
        """A transaction that is on disk once the block ends, or leaves no mark.

        One that is not `durable` survives a killed process, but a power cut maybe only after `sync` or a durable one.
        Others may write at the same time: what reads a user's rows to change them goes through `UserStore.write`.

        A `brief` one takes one round trip, so its results are to be read after the block. If the connection breaks,
        it may be done twice.
        """

    @abstractmethod
    def is_new(self) -> bool:
        """Whether using it would create it. A command that only reads asks this first."""

    @abstractmethod
    def place(self, connection: Transaction) -> object:
        """Numbers that say where it lies. A copy has others, and every process sees the same."""

    @abstractmethod
    def back_up(self, folder: Path) -> None:
        """Make a new store in that folder, which holds this one as it was at one moment."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the connections. The next transaction opens a new one."""

    def check(self) -> None:
        """Raise unless the store is sound and can be written."""
        with self.write():
            pass

    def sync(self) -> None:  # noqa: B027
        """Wait until every commit is on the disk itself."""

    def owe_scrub(self) -> None:  # noqa: B027
        """Note, within the write that deletes rows, that `scrub` is due. The note outlives a killed process."""

    def scrub(self) -> None:  # noqa: B027
        """If it is owed, leave no byte of deleted rows in the files, where they are within a client's reach."""

    def is_scrub_owed(self) -> bool:
        return False

    @abstractmethod
    def renew(self) -> None:
        """Start with new locks and no connection, as a forked child must."""

    def _error(self, reason: str, kind: type[StoreError] = StoreError) -> StoreError:
        return kind(Phrase("The store at {store} cannot be used: {reason}.", store=self.name, reason=reason))
