"""Who is in the store. These are the only queries that span users, and they read no stored text but ids."""

from dataclasses import dataclass

from sqlalchemy import bindparam, select

from jiyi.store.database import Database
from jiyi.store.pages import Place
from jiyi.store.schema import sessions, users
from jiyi.store.users import Owner

_RECENT = (
    select(users.c.name, users.c.guest, users.c.version, sessions.c.name, users.c.epoch, sessions.c.last_message)
    .join(users, users.c.id == sessions.c.user_id)
    .where(sessions.c.last_message > 0)
    .order_by(sessions.c.last_message.desc())
    .limit(bindparam("limit"))
)
_LISTED = (
    select(users.c.name, users.c.guest, users.c.version)
    .where(users.c.listed > 0, users.c.name.is_not(None))
    .order_by(users.c.listed.desc())
    .limit(bindparam("limit"))
)
_PAGE = (
    select(users.c.id, users.c.name, users.c.guest)
    .where(users.c.name.is_not(None), users.c.id > bindparam("after"))
    .order_by(users.c.id)
    .limit(bindparam("limit"))
)
_EVERYONE = select(users.c.name, users.c.guest).where(users.c.name.is_not(None)).order_by(users.c.id)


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


def everyone(database: Database) -> list[Owner]:
    """Every user and guest who has not been forgotten, the oldest first."""
    with database.read() as connection:
        return [Owner(name, guest) for name, guest in connection.execute(_EVERYONE)]


def user_page(database: Database, after: Place, limit: int) -> list[tuple[Place, Owner]]:
    """The oldest first. It reads no stored text but ids."""
    with database.read() as connection:
        rows = connection.execute(_PAGE, {"after": after[0], "limit": limit})
        return [((number, 0), Owner(name, guest)) for number, name, guest in rows]
