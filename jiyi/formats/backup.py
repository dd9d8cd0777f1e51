"""Reading our own format."""

from collections.abc import Iterator

from pydantic import BaseModel, ValidationError

from jiyi.errors import InputError
from jiyi.formats.exporting import VERSION
from jiyi.formats.reading import Reading, several_users
from jiyi.formats.shapes import field_of
from jiyi.memory.transfer.entries import ENTRIES, UserEntry
from jiyi.store import Owner


def read(reading: Reading) -> Iterator[tuple[Owner, BaseModel]]:
    _check_version(reading.layout.header.get("version"))
    is_alone = reading.layout.header.get("users") == 1
    owner, users, taken = None, 0, False
    for cursor in reading.records():
        record = cursor.value()
        kind = field_of(record, "type")
        entry = _entry(kind, record)
        if kind == "user":  # What follows an unreadable one must not go to the user before it.
            users += 1
            owner = Owner(entry.id, entry.guest) if isinstance(entry, UserEntry) else None
            if reading.user and owner != reading.user:
                owner = reading.user if is_alone and users == 1 else None
        if entry is None:
            reading.skip("unknown_type" if isinstance(kind, str) and kind not in ENTRIES else "malformed")
        elif owner is None:
            reading.skip("other_user")
        else:
            taken = True
            yield owner, entry
    if reading.user and users and not taken:
        raise several_users(users)


def _entry(kind: object, record: object) -> BaseModel | None:
    try:
        return ENTRIES[kind].model_validate(record) if isinstance(kind, str) and kind in ENTRIES else None
    except ValidationError:
        return None


def _check_version(version: object) -> None:
    if isinstance(version, bool) or not isinstance(version, int | float) or version < 1:
        raise InputError('It is a jiyi export, but its "version" is missing or is not a number from 1 up.')
    if version > VERSION:
        raise InputError(
            f"It was written by a newer jiyi (version {version!s:.10}; this one reads up to {VERSION}). Upgrade jiyi."
        )
