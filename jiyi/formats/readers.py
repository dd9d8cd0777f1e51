"""The readers of every format but the chat apps' exports."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ValidationError

from jiyi.errors import InputError
from jiyi.formats.arrivals import Noted, Said
from jiyi.formats.exporting import VERSION
from jiyi.formats.reading import Arrival, Reading, several_users
from jiyi.formats.recognising import field_of, message_parts
from jiyi.formats.records import ENTRIES, UserEntry
from jiyi.memory.checks import ROLES
from jiyi.memory.facts.profile import statements_of
from jiyi.memory.files.contents import SUMMARY_MARK, flat_part, session_of, user_of
from jiyi.records import Role
from jiyi.store import Owner
from jiyi.store.transfers import receipt
from jiyi.text.catalogue import Phrase

# What mem0's `get_all`, `search` and `add` return.


def read_mem0(reading: Reading) -> Iterator[Arrival]:
    owners = (_owner(cursor.value()) for cursor in reading.records(preview=True))
    destination = reading.route({owner for owner in owners if owner} if reading.user else set())
    for cursor in reading.records():
        record = cursor.value()
        text, owner = field_of(record, "memory"), destination(_owner(record))
        if not isinstance(text, str):
            reading.skip("malformed")
        elif owner is None:
            reading.skip("other_user")
        elif record.get("event") == "DELETE" or record.get("role") == "assistant":
            reading.skip("hidden")
        elif not text.replace("\0", "").strip():
            reading.skip("no_text")
        else:
            at = reading.time(record.get("updated_at")) or reading.time(record.get("created_at"))
            # mem0 rewrites a memory under its id, so that the id alone would hide a later export's news.
            key, metadata = (record.get("id"), text), _mem0_metadata(record)
            yield owner, Said("mem0", key, "user", text.strip(), at, "mem0", is_memory=True, metadata=metadata)


def _mem0_metadata(record: dict[str, Any]) -> object:
    """A memory's own metadata, with the other fields by which mem0 filters."""
    fields = {name: record[name] for name in ("agent_id", "app_id", "run_id", "categories") if record.get(name)}
    own = record.get("metadata") or {}
    return fields | own if isinstance(own, dict) else own


def _owner(record: object) -> Owner | None:
    name = field_of(record, "user_id")
    return Owner(str(name)) if isinstance(name, str | int) and name != "" else None


# Lists of messages with no ids or times: LangChain's histories, and the tutorial's two files.


def read_langchain(reading: Reading) -> Iterator[Arrival]:
    """A message is known by all that came before it, and its session by the first. A file's name may change."""
    session, so_far = "", 0
    for cursor in reading.records():
        entry = cursor.value()
        if said := _said(reading, entry):
            role, text, name, is_summary = said
            so_far = receipt(so_far, role, text)
            session = session or f"langchain:{so_far % 16**8:08x}"
            at = reading.time(field_of(entry, "at") or field_of(entry, "created_at") or field_of(entry, "timestamp"))
            yield (
                reading.owner,
                Said(session, so_far, role, text, at, name, is_summary, metadata=field_of(entry, "metadata")),
            )


def read_chat_history(reading: Reading) -> Iterator[Arrival]:
    """The file holds a sliding window, so a message is known by its round's words, not by its position."""
    with reading.cursor(preview=True) as cursor:
        owners = {session_of(key)[0] for key in cursor.fields()}
    destination = reading.route({owner for owner in owners if not owner.guest})
    with reading.cursor() as cursor:
        for key in cursor.fields():
            if not (key and cursor.is_list):
                reading.skip("malformed")
                continue
            named, session = session_of(key)
            owner = destination(None if named.guest and reading.user else named)
            repeats: Counter[int] = Counter()
            question = 0
            for _ in cursor.items():
                if owner is None:
                    reading.skip("other_user")
                elif said := _said(reading, cursor.value()):
                    role, text, name, is_summary = said
                    question = receipt(text) if role == "user" else question
                    words = receipt(question, role, text)
                    repeats[words] += 1
                    yield owner, Said(session, (words, repeats[words]), role, text, None, name, is_summary)


def read_user_profile(reading: Reading) -> Iterator[Arrival]:
    with reading.cursor() as cursor:
        data = cursor.value()
    flat = flat_part(data, stamped=False)
    profiles = {user_of(key): entry for key, entry in data.items() if key and key not in flat}
    destination = reading.route(profiles.keys())
    for named, profile in [(None, flat), *profiles.items()]:
        if owner := destination(named):
            yield from ((owner, Noted(statement)) for statement in statements_of(profile))
        else:
            reading.skip("other_user")


def _said(reading: Reading, entry: Any) -> tuple[Role, str, str | None, bool] | None:
    """An entry's role, text and speaker's name, and whether it is a summary."""
    if (parts := message_parts(entry)) is None:
        reading.skip("malformed")
        return None
    speaker, text, fields = parts
    role = ROLES.get(speaker)
    if role != "user" and text.lstrip().startswith(SUMMARY_MARK):
        return "assistant", text.lstrip().removeprefix(SUMMARY_MARK).strip(), None, True
    if speaker in ("system", "developer"):
        reading.skip("hidden")
    elif speaker in ("tool", "function") or (fields.get("tool_calls") and not text.strip()):
        reading.skip("tool")
    elif not text.strip():
        reading.skip("no_text")
    else:  # An unknown speaker's words are kept, but are not the user's.
        name = fields.get("name") if role else speaker
        return role or "assistant", text, name if isinstance(name, str) else None, False
    return None


# Reading our own format.


def read_export(reading: Reading) -> Iterator[tuple[Owner, BaseModel]]:
    _check_version(reading.layout.header.get("version"))
    is_alone = reading.layout.header.get("users") == 1
    owner, users, taken = None, 0, False
    for cursor in reading.records():
        record = cursor.value()
        kind = field_of(record, "type")
        entry = _entry(kind, record)
        if kind == "user":  # What follows an unreadable one must not go to the user before it.
            users += 1
            owner = (
                Owner(entry.id, entry.guest and not entry.space, entry.space) if isinstance(entry, UserEntry) else None
            )
            if reading.user and owner != reading.user:
                if is_alone and owner and owner.space and not reading.user.space:
                    raise InputError(Phrase("It holds a space, whose text is no user's own. Name a space, or no one."))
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
        raise InputError(Phrase('It is a jiyi export, but its "version" is missing or is not a number from 1 up.'))
    if version > VERSION:
        raise InputError(
            Phrase(
                "It was written by a newer jiyi (version {version!s:.10}; this one reads up to {newest})."
                " Upgrade jiyi.",
                version=version,
                newest=VERSION,
            )
        )
