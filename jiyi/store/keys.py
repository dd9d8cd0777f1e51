"""The server's keys. A key is stored as a digest, so the database cannot give one away."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import bindparam, delete, insert, select

from jiyi.store.columns import row_number
from jiyi.store.database import Database, retried
from jiyi.store.schema import keys

PREFIX = "jiyi-"


_c = keys.c
_ALL = select(_c.id, _c.user_name, _c.label, _c.made_at).order_by(_c.id)
_HOLDER = select(_c.user_name).where(_c.digest == bindparam("digest"))
_INSERT = insert(keys)
_DELETE = delete(keys).where(_c.id == bindparam("number"))
_DELETE_BY_SECRET = delete(keys).where(_c.digest == bindparam("digest"))


@dataclass(frozen=True, slots=True)
class Key:
    id: str
    user: str
    label: str
    made_at: datetime


def new_secret() -> str:
    return PREFIX + secrets.token_hex(24)


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def make(self, user: str, label: str, now: datetime) -> tuple[Key, str]:
        """Return the key's record and its secret, which cannot be had again."""
        secret = new_secret()
        with self._database.write() as connection:
            values = {"digest": _digest(secret), "user_name": user, "label": label, "made_at": now}
            return Key(f"k{connection.execute(_INSERT, values).inserted_id}", user, label, now), secret

    @retried
    def holder(self, secret: str) -> str | None:
        """The user whose key this is."""
        with self._database.read() as connection:
            return connection.execute(_HOLDER, {"digest": _digest(secret)}).scalar()

    def all(self) -> list[Key]:
        """The oldest first."""
        with self._database.read() as connection:
            return [Key(f"k{number}", *rest) for number, *rest in connection.execute(_ALL)]

    def revoke(self, id_or_secret: str) -> bool:
        """Return whether there was such a key."""
        with self._database.write() as connection:
            if number := row_number(id_or_secret, "k"):
                return connection.execute(_DELETE, {"number": number}).rowcount > 0
            return connection.execute(_DELETE_BY_SECRET, {"digest": _digest(id_or_secret)}).rowcount > 0


def _digest(secret: str) -> str:
    """A secret has 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode("utf-8", "surrogatepass")).hexdigest()
