"""The database: the only place with SQL."""

from jiyi.store.database import Database
from jiyi.store.exchanges import Exchanges
from jiyi.store.keys import Keys
from jiyi.store.sessions import Session
from jiyi.store.tickets import Tickets
from jiyi.store.transfers import Transfers
from jiyi.store.users import Owner, UserRows, UserStore

__all__ = ["Database", "Exchanges", "Keys", "Owner", "Session", "Tickets", "Transfers", "UserRows", "UserStore"]
