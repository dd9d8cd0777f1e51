"""What the store knows of the JSON files. It holds digests only, so there is nothing in it to forget."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import tzinfo

from sqlalchemy import bindparam, delete, func, insert, select, update

from jiyi.store.database import Database
from jiyi.store.schema import files, snapshots, users
from jiyi.store.transaction import Transaction
from jiyi.store.users import Owner, UserRows, rows_to_change, rows_to_read

STAMP_BITS = 40

_c = snapshots.c
_THIS = users.c.key == bindparam("owner")
_SNAPSHOTS = select(_c.id, _c.digests).where(_c.user_id == bindparam("user")).order_by(_c.id.desc())
_LAST_SNAPSHOT = _SNAPSHOTS.limit(1)
_NEWEST_STAMP = select(_c.stamp).order_by(_c.id.desc()).limit(1)
_STAMPED = select(_c.id).where(_c.stamp == bindparam("stamp"))
_RECORD = insert(snapshots)
_FILES = select(files.c.name, files.c.found, files.c.written)
_DROP_FILE = delete(files).where(files.c.name == bindparam("file"))
_ADD_FILE = insert(files)
_FORGOTTEN = select(users.c.id).where(_THIS, users.c.name.is_(None))
_LAST_LISTED = select(func.max(users.c.listed))
_LIST = update(users).where(_THIS)


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A user's profile as a file has held it: a digest of each value, under a digest of its key."""

    id: int
    digests: dict[str, str]


class FileState:
    """The files' digests, in one transaction for many users: a file of thousands cannot wait for a commit each."""

    def __init__(self, connection: Transaction, default_zone: tzinfo) -> None:
        self._connection, self._zone = connection, default_zone

    def rows(self, owner: Owner) -> UserRows:
        return rows_to_read(self._connection, owner, self._zone)

    def rows_to_change(self, owner: Owner) -> UserRows:
        return rows_to_change(self._connection, owner, self._zone, create=True)

    def is_forgotten(self, owner: Owner) -> bool:
        return self._connection.execute(_FORGOTTEN, {"owner": owner.key}).first() is not None

    def list_profile(self, owner: Owner) -> None:
        """Give a user a place in the profile file that does not depend on a session."""
        last = self._connection.execute(_LAST_LISTED).scalar() or 0
        self._connection.execute(_LIST, {"owner": owner.key, "listed": last + 1})

    def snapshots(self, user_id: int) -> list[Snapshot]:
        """The newest first."""
        return [Snapshot(*row) for row in self._connection.execute(_SNAPSHOTS, {"user": user_id})]

    def record(self, user_id: int, digests: dict[str, str]) -> None:
        """Add a snapshot, unless it repeats the user's last."""
        last = self._connection.execute(_LAST_SNAPSHOT, {"user": user_id}).first()
        if last is None or Snapshot(*last).digests != digests:
            stamp = secrets.randbits(STAMP_BITS)
            self._connection.execute(_RECORD, {"user_id": user_id, "stamp": stamp, "digests": digests})

    def newest_stamp(self) -> int | None:
        """A name for all the snapshots so far. It is random, so that another store's means nothing here."""
        return self._connection.execute(_NEWEST_STAMP).scalar()

    def stamped(self, stamp: int | None) -> int | None:
        """The id of the last snapshot that a stamp covers."""
        return self._connection.execute(_STAMPED, {"stamp": stamp}).scalar()

    def files(self) -> dict[str, tuple[str, str]]:
        """For each file, the digests of the two contents that hold nothing new: the last found and the last written."""
        return {name: (found, written) for name, found, written in self._connection.execute(_FILES)}

    def note_file(self, name: str, found: str, written: str) -> None:
        self._connection.execute(_DROP_FILE, {"file": name})
        self._connection.execute(_ADD_FILE, {"name": name, "found": found, "written": written})


@contextmanager
def reading(database: Database) -> Iterator[FileState]:
    with database.read() as connection:
        yield FileState(connection, database.zone)


@contextmanager
def writing(database: Database) -> Iterator[FileState]:
    with database.write() as connection:
        yield FileState(connection, database.zone)
