"""What tells a store from every other, whichever path, host name or pooler it is reached by."""

import secrets

from sqlalchemy import insert, select

from jiyi.store.database import Database, retried
from jiyi.store.schema import identity

_SECRET = select(identity.c.secret)
_INSERT = insert(identity)


@retried
def identity_of(database: Database) -> str:
    """A secret that is made on first use. A backup has it too, so the store's place on its disk is added."""
    with database.write() as connection:
        connection.lock("identity")
        if not (secret := connection.execute(_SECRET).scalar()):
            connection.execute(_INSERT, {"secret": (secret := secrets.token_hex(32))})
        return f"{secret} {database.place(connection)}"
