"""The server's keys. A key is stored as a digest, so the database cannot give one away."""

import hashlib
import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from sqlalchemy import bindparam, delete, insert, select, update

from jiyi.store.columns import row_number
from jiyi.store.database import Database
from jiyi.store.schema import keys
from jiyi.store.transaction import Row

PREFIX = "jiyi-"

Access = Literal["read", "write"]
"""What a key may do in a space. To write is also to read, and to erase."""

_c = keys.c
_ALL = select(_c.id, _c.user_name, _c.label, _c.made_at, _c.spaces).order_by(_c.id)
_BY_SECRET = _ALL.where(_c.digest == bindparam("digest"))
_BY_ID = _ALL.where(_c.id == bindparam("number"))
_UPDATE = update(keys).where(_c.id == bindparam("number"))
_INSERT = insert(keys)
_DELETE = delete(keys).where(_c.id == bindparam("number"))
_DELETE_BY_SECRET = delete(keys).where(_c.digest == bindparam("digest"))


@dataclass(frozen=True, slots=True)
class Key:
    id: str
    user: str
    label: str
    made_at: datetime
    spaces: dict[str, Access] = field(default_factory=dict, hash=False)


def new_secret() -> str:
    return PREFIX + secrets.token_hex(24)


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def make(self, user: str, label: str, now: datetime, spaces: Mapping[str, Access] | None = None) -> tuple[Key, str]:
        """Return the key's record and its secret, which cannot be had again."""
        secret, spaces = new_secret(), dict(spaces or {})
        with self._database.write() as connection:
            values = {"digest": _digest(secret), "user_name": user, "label": label, "made_at": now}
            number = connection.execute(_INSERT, values | {"spaces": json.dumps(spaces)}).inserted_id
            return Key(f"k{number}", user, label, now, spaces), secret

    def find(self, secret: str) -> Key | None:
        with self._database.read(brief=True) as connection:
            row = connection.execute(_BY_SECRET, {"digest": _digest(secret)}).first()
            return _key(row) if row else None

    def holder(self, secret: str) -> str | None:
        """The user whose key this is."""
        return key.user if (key := self.find(secret)) else None

    def grant(self, id_or_secret: str, space: str, access: Access | None) -> Key | None:
        """Set what a key may do in one space; with None, nothing. Return the key as it was, if there is one."""
        key = None if row_number(id_or_secret, "k") else self.find(id_or_secret)
        number = row_number(key.id if key else id_or_secret, "k")
        with self._database.write() as connection:
            connection.lock(f"key {number}")
            if not (row := connection.execute(_BY_ID, {"number": number}).first()):
                return None
            spaces = {name: granted for name, granted in {**_key(row).spaces, space: access}.items() if granted}
            connection.execute(_UPDATE, {"number": number, "spaces": json.dumps(spaces)})
            return _key(row)

    def all(self) -> list[Key]:
        """The oldest first."""
        with self._database.read() as connection:
            return [_key(row) for row in connection.execute(_ALL)]

    def revoke(self, id_or_secret: str) -> bool:
        """Return whether there was such a key."""
        with self._database.write() as connection:
            if number := row_number(id_or_secret, "k"):
                return connection.execute(_DELETE, {"number": number}).rowcount > 0
            return connection.execute(_DELETE_BY_SECRET, {"digest": _digest(id_or_secret)}).rowcount > 0


def _key(row: Row) -> Key:
    number, user, label, made_at, spaces = row
    return Key(f"k{number}", user, label, made_at, json.loads(spaces or "{}"))


def _digest(secret: str) -> str:
    """A secret has 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode("utf-8", "surrogatepass")).hexdigest()
