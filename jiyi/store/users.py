"""Reading and writing one user's rows, and no one else's; and the list of users."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import tzinfo
from functools import cache, partial
from typing import TypeVar
from zoneinfo import ZoneInfo

from sqlalchemy import bindparam, insert, select, update

from jiyi.forks import cached_property
from jiyi.store.columns import digest
from jiyi.store.database import Database, OvertakenError, retried
from jiyi.store.exchanges import Exchanges
from jiyi.store.facts import Facts
from jiyi.store.imports import Imports
from jiyi.store.messages import Messages, Sessions, Traces
from jiyi.store.pages import Pages, Position
from jiyi.store.pending import PendingCalls
from jiyi.store.plans import Plans
from jiyi.store.reviews import Reviews
from jiyi.store.schema import sessions, users
from jiyi.store.search_data import SearchData
from jiyi.store.tombstones import Tombstones
from jiyi.store.transaction import Result, Row, Transaction
from jiyi.store.transfers import Transfers

T = TypeVar("T")

Ahead = Callable[["UserRows"], object]
"""It makes the reads that some work is going to make, and ignores their results. See `Transaction.rehearse`."""

_THIS = users.c.key == bindparam("user_key")
_FIND = select(users.c.id, users.c.version, users.c.epoch, users.c.time_zone).where(_THIS)
_CHANGE = update(users).where(_THIS).values(version=users.c.version + 1)
_REWRITE = update(users).where(_THIS).values(epoch=users.c.epoch + 1)
_INSERT = insert(users)
_NOBODY = (0, 0, 0, None)
_MOST_IDS = 100_000

_zone_named = cache(ZoneInfo)  # Its own cache holds only eight, and reads a file for the others.


@dataclass(frozen=True)
class Owner:
    """A user, a guest or a space. A guest is a session that is its own user. Each kind has names of its own."""

    name: str
    guest: bool = False
    space: bool = False

    @cached_property
    def key(self) -> str:
        return digest(("space:" if self.space else "guest:" if self.guest else "user:") + self.name)


class UserRows:
    """One user's tables in one transaction. A user who was never written has empty ones."""

    def __init__(self, connection: Transaction, owner: Owner, default_zone: tzinfo, row: Row) -> None:
        self._connection, self.owner = connection, owner
        self.id: int = row[0]
        self.version: int = row[1]
        self.epoch: int = row[2]
        self.time_zone: str | None = row[3]
        """The name of the zone that the user has set, if they have."""
        self.zone: tzinfo = _zone_named(self.time_zone) if self.time_zone else default_zone
        """Where the user's days begin and end."""
        self.sessions = Sessions(connection, self.id)
        self.messages = Messages(connection, self.id)
        self.facts = Facts(connection, self.id, self.version)
        self.tombstones = Tombstones(connection, self.id)
        self.reviews = Reviews(connection, self.id)
        self.traces = Traces(connection, self.id)
        self.search_data = SearchData(connection, self.id)
        self.exchanges = Exchanges(connection, self.id)
        self.pending_calls = PendingCalls(connection, self.id)
        self.plans = Plans(connection, self.id)
        self.transfers = Transfers(connection, self.id)
        self.imports = Imports(connection, self.id)
        self.pages = Pages(connection, self.id)

    def new_epoch(self) -> None:
        """Declare that stored text has changed, so that every cache and all work in flight is dropped."""
        self._connection.execute(_REWRITE, {"user_key": self.owner.key})
        self.epoch += 1

    def set_time_zone(self, name: str | None) -> None:
        """It holds from the next transaction on."""
        self._connection.execute(_CHANGE, {"user_key": self.owner.key, "time_zone": name})

    def forget_name(self) -> None:
        self._connection.execute(_CHANGE, {"user_key": self.owner.key, "name": None, "time_zone": None})


class UserStore:
    def __init__(self, database: Database, owner: Owner) -> None:
        self.database, self.owner = database, owner
        self.zone = database.zone
        """The user's, as the latest transaction found it."""

    @contextmanager
    def read(self, *, ahead: Ahead | None = None, brief: bool = False) -> Iterator[UserRows]:
        """What is read `ahead` comes from a server in the same round trip as the user's row."""
        with self.database.read(brief=brief) as connection:
            zone, early = self.database.zone, self._guessing(ahead)
            yield self._noted(connection, rows_to_read(connection, self.owner, zone, early), ahead)

    @contextmanager
    def write(self, *, create: bool = True, durable: bool = True, ahead: Ahead | None = None) -> Iterator[UserRows]:
        """Without `create`, a user who is unknown or forgotten stays so: that is for work on existing rows."""
        with self.database.write(durable=durable) as connection:
            zone, early = self.database.zone, self._guessing(ahead)
            rows = rows_to_change(connection, self.owner, zone, create=create, early=early)
            yield self._noted(connection, rows, ahead)
        if self.database.after_write:
            self.database.after_write(rows)

    def read_retrying(self, work: Callable[[UserRows], T], *, ahead: Ahead | None = None) -> T:
        """`read`, for work that may be run again: if a restart of the database cuts it off, or a write overtakes it."""
        with suppress(OvertakenError), self.read(ahead=ahead, brief=True) as rows:
            return work(rows)
        return self._read_held(work, ahead)

    @retried
    def write_retrying(
        self, work: Callable[[UserRows], T], *, create: bool = True, durable: bool = True, ahead: Ahead | None = None
    ) -> T:
        """`write`, for work that is run again if a restart of the database cuts it off. It takes effect once."""
        with self.write(create=create, durable=durable, ahead=ahead) as rows:
            return work(rows)

    @retried
    def _read_held(self, work: Callable[[UserRows], T], ahead: Ahead | None) -> T:
        with self.read(ahead=ahead) as rows:
            return work(rows)

    def _guessing(self, ahead: Ahead | None) -> "_Early | None":
        """The user's row is not there yet, so their id is the one last seen. What a wrong one reads is never used."""
        if ahead is None or (id := self.database.user_ids.get(self.owner.key)) is None:
            return None
        return partial(self._rehearse, ahead, id)

    def _rehearse(self, ahead: Ahead, id: int, connection: Transaction) -> None:
        connection.rehearse(lambda: ahead(UserRows(connection, self.owner, self.zone, (id, 0, 0, None))))

    def _noted(self, connection: Transaction, rows: UserRows, ahead: Ahead | None) -> UserRows:
        self.zone, ids = rows.zone, self.database.user_ids
        if rows.id and connection.is_remote and ids.get(self.owner.key) != rows.id:
            if len(ids) >= _MOST_IDS:
                ids.clear()
            ids[self.owner.key] = rows.id
            if ahead:  # There was no good guess, so it goes with the next round trip.
                self._rehearse(ahead, rows.id, connection)
        return rows


_Early = Callable[[Transaction], object]


def rows_to_read(connection: Transaction, owner: Owner, default_zone: tzinfo, early: _Early | None = None) -> UserRows:
    return UserRows(connection, owner, default_zone, _find(connection, owner.key, early).first() or _NOBODY)


def rows_to_change(
    connection: Transaction, owner: Owner, default_zone: tzinfo, *, create: bool, early: _Early | None = None
) -> UserRows:
    """Lock the user's row first of all, so that their writes take turns and their ids rise in the order of commits."""
    key, named = owner.key, {"name": owner.name} if create else {}
    changed, found = connection.execute(_CHANGE, {"user_key": key, **named}), _find(connection, key, early)
    if not changed.rowcount:
        connection.lock(key)  # There is no row to lock, and another write may be making it.
        if not connection.execute(_CHANGE, {"user_key": key, **named}).rowcount and create:
            kind = {"guest": owner.guest, "space": owner.space}
            connection.execute(_INSERT, {"key": key, "version": 1, "epoch": 0, **kind, **named})
        found = _find(connection, key, None)
    return UserRows(connection, owner, default_zone, found.first() or _NOBODY)


def _find(connection: Transaction, key: str, early: _Early | None) -> Result:
    found = connection.execute(_FIND, {"user_key": key})
    if early:
        early(connection)
    return found


# Who is in the store. These are the only queries that span users, and they read no stored text but ids.

_RECENT = (
    select(users.c.name, users.c.guest, users.c.version, sessions.c.name, users.c.epoch, sessions.c.last_message)
    .join(users, users.c.id == sessions.c.user_id)
    .where(sessions.c.last_message > 0, ~users.c.space)
    .order_by(sessions.c.last_message.desc())
    .limit(bindparam("limit"))
)
_LISTED = (
    select(users.c.name, users.c.guest, users.c.version)
    .where(users.c.listed > 0, users.c.name.is_not(None), ~users.c.space)
    .order_by(users.c.listed.desc())
    .limit(bindparam("limit"))
)
_OF_KIND = (users.c.name.is_not(None), users.c.space == bindparam("spaces"))
_PAGE = (
    select(users.c.id, users.c.name, users.c.guest)
    .where(*_OF_KIND, users.c.id > bindparam("after"))
    .order_by(users.c.id)
    .limit(bindparam("limit"))
)
_EVERYONE = select(users.c.name, users.c.guest).where(*_OF_KIND).order_by(users.c.id)


@dataclass(frozen=True, slots=True)
class Activity:
    owner: Owner
    version: int
    session: str
    epoch: int
    last_message: int


def recent_sessions(database: Database, limit: int) -> list[Activity]:
    """The most recently active first."""
    with database.read() as connection:
        rows = connection.execute(_RECENT, {"limit": limit})
        return [Activity(Owner(name, guest), *rest) for name, guest, *rest in rows]


def listed_users(database: Database, limit: int) -> dict[Owner, int]:
    """The latest users whose profile was set while they had no session, each with their version."""
    with database.read() as connection:
        return {Owner(name, guest): version for name, guest, version in connection.execute(_LISTED, {"limit": limit})}


def everyone(database: Database, *, spaces: bool = False) -> list[Owner]:
    """Every user and guest who has not been forgotten, or else every space; the oldest first."""
    with database.read() as connection:
        return [Owner(name, guest, spaces) for name, guest in connection.execute(_EVERYONE, {"spaces": spaces})]


def all_owners(database: Database) -> list[Owner]:
    return [*everyone(database), *everyone(database, spaces=True)]


def user_page(database: Database, after: Position, limit: int, *, spaces: bool = False) -> list[tuple[Position, Owner]]:
    """The oldest first. It reads no stored text but ids."""
    with database.read() as connection:
        rows = connection.execute(_PAGE, {"after": after[0], "limit": limit, "spaces": spaces})
        return [((number, 0), Owner(name, guest, spaces)) for number, name, guest in rows]
