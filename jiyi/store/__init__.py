"""The database: the only place with SQL."""

from jiyi.store.database import Database
from jiyi.store.sessions import Session
from jiyi.store.transfers import Transfers
from jiyi.store.users import Owner, UserRows, UserStore

__all__ = ["Database", "Owner", "Session", "Transfers", "UserRows", "UserStore"]
