"""Writing our own format: one JSON document, with a record on each line."""

import json
import os
import re
import tempfile
from array import array
from bisect import bisect_left
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any

from jiyi.errors import InputError
from jiyi.formats.records import renumbered, written_id
from jiyi.formats.sources import File
from jiyi.memory import Memory, UserMemory
from jiyi.memory.files.disk import put_in_place
from jiyi.memory.memory import services_of
from jiyi.memory.user import handle_of
from jiyi.plans.records import from_row, with_message_ids
from jiyi.store import UserRows
from jiyi.store.database import FILE_NAME
from jiyi.store.messages import message_number
from jiyi.text.catalogue import Phrase, system_reason

# One user's whole memory as records. A record refers only to records before it, but for a fact to its successor.

Record = dict[str, Any]


class Ids:
    """Ids that count from 1 for each user, so that the same memory is the same file in any store."""

    def __init__(self, rows: UserRows) -> None:
        self._messages = array("q", rows.transfers.message_numbers())
        self._others = {fact.id: f"f{number}" for number, fact in enumerate(rows.facts.all(history=True), 1)}
        self._others |= {f"p{row.id}": f"p{number}" for number, row in enumerate(rows.plans.all(), 1)}

    def __call__(self, stored: str) -> str | None:
        number = message_number(stored)
        position = bisect_left(self._messages, number)
        return f"m{position + 1}" if number in self._messages[position : position + 1] else self._others.get(stored)


def dump(user: UserMemory) -> Generator[Record, None, None]:
    """As the memory was at one moment."""
    with handle_of(user).read() as rows:
        space = {"space": True} if user.is_space else {}
        zone = {"time_zone": rows.time_zone} if rows.time_zone else {}
        yield {"type": "user", "id": written_id(user.id), "guest": user.is_guest} | space | zone
        ids = Ids(rows)
        for kind, section in SECTIONS.items():
            for record in section(rows, ids):
                yield {"type": kind} | {name: value for name, value in record.items() if value is not None}


def _messages(rows: UserRows, ids: Ids) -> Iterator[Record]:
    for message in rows.messages.after():
        yield {
            "id": ids(message.id),
            "session": written_id(message.session),
            "round": message.round,
            "role": message.role,
            "name": message.name,
            "at": message.at.isoformat(),
            "text": message.text,
            "tool_calls": [{"id": call.id, "name": call.name, "args": call.args} for call in message.tool_calls]
            or None,
            "tool_call_id": message.tool_call_id,
            "metadata": message.metadata or None,
        }


def _sessions(rows: UserRows, _: Ids) -> Iterator[Record]:
    for session in sorted(rows.sessions.all(), key=lambda session: session.name or ""):
        yield {
            "id": written_id(session.name or ""),
            "rounds": session.rounds,
            "summary": session.summary,
            "summarised": session.summarised,
            "title": session.title,
        }


def _facts(rows: UserRows, ids: Ids) -> Iterator[Record]:
    for fact in rows.facts.all(history=True):
        times = {name: getattr(fact, name) for name in ("since", "until", "said_at", "used_at", "starts", "ends")}
        yield {
            "id": ids(fact.id),
            "kind": fact.kind,
            "key": fact.key,
            "value": fact.value,
            "text": fact.text,
            **{name: at and at.isoformat() for name, at in times.items()},
            "source": ids(fact.source or ""),
            "replaced_by": ids(fact.replaced_by or ""),
        }


def _plans(rows: UserRows, ids: Ids) -> Iterator[Record]:
    for plan in map(from_row, rows.plans.all()):
        yield with_message_ids(plan, ids).as_json() | {
            "id": ids(plan.id),
            "session": written_id(plan.session),
            "made_at": plan.made_at.isoformat(),
            "updated_at": plan.updated_at.isoformat(),
        }


def _traces(rows: UserRows, ids: Ids) -> Iterator[Record]:
    for trace in rows.transfers.traces():
        yield {
            "session": written_id(trace.session),
            "message": ids(trace.message),
            "at": trace.at.isoformat(),
            "details": renumbered(trace.details, ids),
        }


SECTIONS: dict[str, Callable[[UserRows, Ids], Iterator[Record]]] = {
    "message": _messages,
    "session": _sessions,
    "fact": _facts,
    "plan": _plans,
    "trace": _traces,
}


# Writing the file.

VERSION = 2
"""Rises when an older jiyi would misread a file. A new field or type of record needs no new version.

Only a file that holds a space says 2, since an older jiyi would take the space for a user.
"""

_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
"""What would steer a terminal or break a line, and JSON does not escape by itself."""


def export(
    memory: Memory, file: File, *, user: str | None = None, everyone: bool = False, space: str | None = None
) -> dict[str, int]:
    """Write a user's whole memory, a space's, or all, to a path or a binary stream. Return the count of each record.

    A path gets the whole export or stays as it was, and only its owner can read it.
    """
    if (user is not None) + (space is not None) + (everyone is True) != 1:
        raise InputError(Phrase("export takes exactly one of: user=, space=, everyone=True."))
    users: list[UserMemory]
    if space is not None:
        users = [memory.space(space)]
    else:
        users = [*memory.users(), *memory.spaces()] if user is None else [memory.user(user)]
    if not isinstance(file, str | os.PathLike):
        return _write(users, file)
    try:
        with _replacing(Path(file).expanduser(), services_of(memory).database.folder) as stream:
            return _write(users, stream)
    except OSError as error:
        raise InputError(
            Phrase("{file} cannot be written: {reason}.", file=file, reason=system_reason(error))
        ) from None


def _write(users: list[UserMemory], stream: IO[bytes]) -> dict[str, int]:
    counts: dict[str, int] = {}
    version = VERSION if any(user.is_space for user in users) else 1
    stream.write(f'{{"format": "jiyi", "version": {version}, "users": {len(users)}, "records": ['.encode())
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
        raise InputError(Phrase("The export's path holds a NUL."))
    if path.exists() and not path.is_file():  # A pipe or a device must not be replaced; a folder fails here.
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    is_in_store = store is not None and path.parent == store.resolve()
    if is_in_store and path.name.startswith((FILE_NAME, "chat_history.json", "user_profile.json")):
        raise InputError(Phrase("{path} is one of the store's own files. Name another.", path=path))
    descriptor, temporary = tempfile.mkstemp(".jiyi-tmp", ".", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            yield stream
            os.fsync(descriptor)
        put_in_place(Path(temporary), path)
    finally:
        Path(temporary).unlink(missing_ok=True)
