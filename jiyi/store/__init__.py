"""The database: the only place with SQL. Every table is in `schema`, and a user's rows are reached through `users`."""

import os
import re

from jiyi.errors import InputError
from jiyi.store.database import Database
from jiyi.store.keys import Keys
from jiyi.store.messages import Session
from jiyi.store.users import Owner, UserRows, UserStore
from jiyi.text.catalogue import Phrase

__all__ = ["Database", "Keys", "Owner", "Session", "UserRows", "UserStore", "open_database"]

# A URL that is mistyped, or has been through `Path`, must not become a folder with a password in its name.
_NO_FOLDER = re.compile(r"://|postgres(ql)?(\+\w+)?:[/\\]|(^|\s)(dbname|host|password)\s*=", re.IGNORECASE)


def open_database(location: str | os.PathLike[str]) -> Database:
    """SQLite for a folder, PostgreSQL for a URL. Nothing is touched yet."""
    if not _NO_FOLDER.search(str(location)):
        from jiyi.store.sqlite import Sqlite

        return Sqlite(location)
    from jiyi.store.postgres.address import check_scheme

    check_scheme(str(location))
    try:
        import psycopg  # noqa: F401
    except ImportError:
        raise InputError(Phrase('A PostgreSQL store needs the postgres extra: pip install "jiyi[postgres]"')) from None
    from jiyi.store.postgres.database import Postgres

    return Postgres(str(location))
