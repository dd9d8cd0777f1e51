"""Reading and writing one user's rows, and no one else's; and the list of users."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import tzinfo
from functools import cache
from typing import TypeVar
from zoneinfo import ZoneInfo

from sqlalchemy import bindparam, insert, select, update

from jiyi.store.columns import digest
from jiyi.store.database import Database, retried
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
from jiyi.store.transaction import Transaction
from jiyi.store.transfers import Transfers

T = TypeVar("T")

_THIS = users.c.key == bindparam("user_key")
_FIND = select(users.c.id, users.c.version, users.c.epoch, users.c.time_zone).where(_THIS)
_CHANGE = update(users).where(_THIS).values(version=users.c.version + 1)
_REWRITE = update(users).where(_THIS).values(epoch=users.c.epoch + 1)
_INSERT = insert(users)
_NOBODY = (0, 0, 0, None)

_zone_named = cache(ZoneInfo)  # Its own cache holds only eight, and reads a file for the others.


@dataclass(frozen=True, slots=True)
class Owner:
    """A user, a guest or a space. A guest is a session that is its own user. Each kind has names of its own."""

    name: str
    guest: bool = False
    space: bool = False

    @property
    def key(self) -> str:
        return digest(("space:" if self.space else "guest:" if self.guest else "user:") + self.name)


class UserRows:
    """One user's tables in one transaction. A user who was never written has empty ones."""

    def __init__(self, connection: Transaction, owner: Owner, default_zone: tzinfo) -> None:
        self._connection, self.owner, self._key = connection, owner, owner.key
        row = connection.execute(_FIND, {"user_key": self._key}).first() or _NOBODY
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
        self._connection.execute(_REWRITE, {"user_key": self._key})
        self.epoch += 1

    def set_time_zone(self, name: str | None) -> None:
        """It holds from the next transaction on."""
        self._connection.execute(_CHANGE, {"user_key": self._key, "time_zone": name})

    def forget_name(self) -> None:
        self._connection.execute(_CHANGE, {"user_key": self._key, "name": None, "time_zone": None})


class UserStore:
    def __init__(self, database: Database, owner: Owner) -> None:
        self.database, self.owner = database, owner
        self.zone = database.zone
        """The user's, as the latest transaction found it."""

    @contextmanager
    def read(self) -> Iterator[UserRows]:
        with self.database.read() as connection:
            yield self._noted(UserRows(connection, self.owner, self.database.zone))

    @contextmanager
    def write(self, *, create: bool = True, durable: bool = True) -> Iterator[UserRows]:
        """Without `create`, a user who is unknown or forgotten stays so: that is for work on existing rows."""
        with self.database.write(durable=durable) as connection:
            yield (rows := self._noted(rows_to_change(connection, self.owner, self.database.zone, create=create)))
        if self.database.after_write:
            self.database.after_write(rows)

    @retried
    def read_retrying(self, work: Callable[[UserRows], T]) -> T:
        """`read`, for work that is run again if a restart of the database cuts it off."""
        with self.read() as rows:
            return work(rows)

    @retried
    def write_retrying(self, work: Callable[[UserRows], T], *, create: bool = True, durable: bool = True) -> T:
        """The same for `write`. It takes effect once."""
        with self.write(create=create, durable=durable) as rows:
            return work(rows)

    def _noted(self, rows: UserRows) -> UserRows:
        self.zone = rows.zone
        return rows


def rows_to_change(connection: Transaction, owner: Owner, default_zone: tzinfo, *, create: bool) -> UserRows:
    """Lock the user's row first of all, so that their writes take turns and their ids rise in the order of commits."""
    key, named = owner.key, {"name": owner.name} if create else {}
    if not connection.execute(_CHANGE, {"user_key": key, **named}).rowcount:
        connection.lock(key)  # There is no row to lock, and another write may be making it.
        if not connection.execute(_CHANGE, {"user_key": key, **named}).rowcount and create:
            kind = {"guest": owner.guest, "space": owner.space}
            connection.execute(_INSERT, {"key": key, "version": 1, "epoch": 0, **kind, **named})
    return UserRows(connection, owner, default_zone)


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
