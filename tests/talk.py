"""Short ways to fill a memory and to look into its folder."""

import json
from pathlib import Path

from tests.stores.redirect import tables_under


def say(user, *texts, session="s", at=None, answer=None):
    """Add one round for each text, and return the ids of the user's messages."""
    reply = [{"role": "assistant", "content": answer, "at": at}] if answer else []
    return [user.add([{"role": "user", "content": text, "at": at}, *reply], session=session)[0] for text in texts]


def stored(folder):
    """The bytes of each file under the folder, and on PostgreSQL of each table that stands in for one."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} | tables_under(folder)


def stored_bytes(folder):
    found = stored(folder)
    assert found, f"{folder} holds no store"
    return b"".join(found.values())


def files_holding(folder, text):
    """The names of the files or tables in which a byte search finds the text, as it is or as JSON escapes it."""
    spellings = {spelling.encode().lower() for spelling in (text, json.dumps(text)[1:-1])}
    return [Path(name).name for name, data in stored(folder).items() if any(one in data.lower() for one in spellings)]
