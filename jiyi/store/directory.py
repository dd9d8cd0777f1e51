"""Who is in the store. These are the only queries that span users, and they read no stored text but ids."""

from dataclasses import dataclass

from sqlalchemy import bindparam, select

from jiyi.store.database import Database
from jiyi.store.schema import sessions, users
from jiyi.store.users import Owner

_RECENT = (
    select(users.c.name, users.c.guest, users.c.version, sessions.c.name)
    .join(users, users.c.id == sessions.c.user_id)
    .where(sessions.c.last_message > 0)
    .order_by(sessions.c.last_message.desc())
    .limit(bindparam("limit"))
)


@dataclass(frozen=True, slots=True)
class Activity:
    owner: Owner
    version: int
    session: str


def recent_sessions(database: Database, limit: int) -> list[Activity]:
    """The most recently active first."""
    with database.read() as connection:
        rows = connection.execute(_RECENT, {"limit": limit})
        return [Activity(Owner(name, guest), version, session) for name, guest, version, session in rows]
