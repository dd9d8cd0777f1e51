"""The admin key of a server that is given none. It is kept, so that a restart signs nobody out."""

from pathlib import Path

from platformdirs import user_state_path

from jiyi.memory.files.disk import write_atomically
from jiyi.store import Database
from jiyi.store.columns import digest
from jiyi.store.keys import new_secret


def key_file(database: Database) -> Path:
    return (database.folder or user_state_path("jiyi") / digest(database.name)) / "admin.key"


def kept_key(path: Path) -> str:
    """The key in the file, less whatever an editor has added; or else a new one. Raises `OSError`."""
    key = "".join(chr(code) for code in path.read_bytes() if 32 < code < 127) if path.exists() else ""
    if not key:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, (key := new_secret()).encode())
    return key
