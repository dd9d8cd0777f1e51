"""Writing our own format: one JSON document, with a record on each line."""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any

from jiyi.errors import InputError
from jiyi.formats.sources import File
from jiyi.memory import Memory, UserMemory
from jiyi.memory.files.disk import put_in_place
from jiyi.memory.transfer.dumping import dump
from jiyi.store.database import FILE_NAME

VERSION = 1
"""Rises when an older jiyi would misread a file. A new field or type of record needs no new version."""

_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
"""What would steer a terminal or break a line, and JSON does not escape by itself."""


def export(memory: Memory, file: File, *, user: str | None = None, everyone: bool = False) -> dict[str, int]:
    """Write one user's whole memory, or everyone's, to a path or a binary stream. Return the count of each record.

    A path gets the whole export or stays as it was, and only its owner can read it.
    """
    if (user is not None) == (everyone is True):
        raise InputError("export takes exactly one of: user=, everyone=True.")
    users = memory.users() if user is None else [memory.user(user)]
    if not isinstance(file, str | os.PathLike):
        return _write(users, file)
    try:
        with _replacing(Path(file).expanduser(), memory._services.database.folder) as stream:
            return _write(users, stream)
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror or error}.") from None


def _write(users: list[UserMemory], stream: IO[bytes]) -> dict[str, int]:
    counts: dict[str, int] = {}
    stream.write(f'{{"format": "jiyi", "version": {VERSION}, "users": {len(users)}, "records": ['.encode())
    for user in users:
        with closing(dump(user)) as records:
            for record in records:
                stream.write((b",\n" if counts else b"\n") + _line(record))
                counts[record["type"]] = counts.get(record["type"], 0) + 1
    stream.write(b"\n]}\n")
    stream.flush()
    return counts


def _line(record: dict[str, Any]) -> bytes:
    try:
        text = json.dumps(record, ensure_ascii=False, allow_nan=False)
    except ValueError:  # A tool was given NaN, for which JSON has no word.
        return _line(json.loads(json.dumps(record), parse_constant=lambda _: None))
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode()


@contextmanager
def _replacing(path: Path, store: Path | None) -> Iterator[IO[bytes]]:
    if "\0" in str(path):
        raise InputError("The export's path holds a NUL.")
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced; a folder fails here.
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    is_in_store = store is not None and path.parent == store.resolve()
    if is_in_store and path.name.startswith((FILE_NAME, "chat_history.json", "user_profile.json")):
        raise InputError(f"{path} is one of the store's own files. Name another.")
    descriptor, temporary = tempfile.mkstemp(".jiyi-tmp", ".", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            yield stream
            os.fsync(descriptor)
        put_in_place(Path(temporary), path)
    finally:
        Path(temporary).unlink(missing_ok=True)
