"""The database: the only place with SQL. Every table is in `schema`, and a user's rows are reached through `users`."""

from jiyi.store.database import Database
from jiyi.store.keys import Keys
from jiyi.store.sessions import Session
from jiyi.store.users import Owner, UserRows, UserStore

__all__ = ["Database", "Keys", "Owner", "Session", "UserRows", "UserStore"]
