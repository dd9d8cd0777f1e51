"""One reader for each format that can be imported."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from jiyi.errors import InputError
from jiyi.formats.arrivals import Noted, Said
from jiyi.formats.batches import Reason
from jiyi.formats.cursor import Cursor
from jiyi.formats.exporting import VERSION
from jiyi.formats.reading import Arrival, Reading, Shelf, several_users
from jiyi.formats.recognising import field_of, message_parts
from jiyi.formats.records import ENTRIES, UserEntry
from jiyi.memory.checks import ROLES, text_of
from jiyi.memory.facts.profile import statements_of
from jiyi.memory.files.contents import SUMMARY_MARK, flat_part, session_of, user_of
from jiyi.records import Role
from jiyi.store import Owner
from jiyi.store.transfers import receipt
from jiyi.text.catalogue import Phrase

# ChatGPT's export. A conversation is a tree, of which the user sees the path to `current_node`.

_DETAILS = ("id", "conversation_id", "create_time", "current_node", "is_do_not_remember")
_REASONING = ("thoughts", "reasoning_recap", "user_editable_context", "model_editable_context")


class _Node(NamedTuple):
    """Nodes go by their ids' hashes, which take a third of the room."""

    parent: int
    time: float
    place: int | None
    """Where its message is on the shelf."""


def read_chatgpt(reading: Reading) -> Iterator[Arrival]:
    for cursor in reading.records():
        with closing(Shelf()) as shelf:
            yield from ((reading.owner, said) for said in _chatgpt_conversation(reading, cursor, shelf))


def _chatgpt_conversation(reading: Reading, cursor: Cursor, shelf: Shelf) -> Iterator[Said]:
    details: dict[str, Any] = {}
    nodes: dict[int, _Node] | None = None
    for key in cursor.fields():
        if key == "mapping" and cursor.is_object:
            nodes = {hash(name): _node(reading, name, cursor.value(), shelf) for name in cursor.fields()}
        elif key in _DETAILS:
            details[key] = cursor.scalar()
    if nodes is None:
        reading.skip("malformed")
        return
    total = sum(node.place is not None for node in nodes.values())
    if details.get("is_do_not_remember"):
        reading.skip("do_not_remember", total)
        return
    places = _shown(nodes, details.get("current_node"))
    reading.skip("other_branch", total - len(places))
    name, last = details.get("conversation_id") or details.get("id"), reading.time(details.get("create_time"))
    for place in places:
        key, at, found = shelf.get(place)
        name, last = name or f"{key}-{details.get('create_time')}", at or last
        if isinstance(found, str):
            reading.skip(found)  # type: ignore[arg-type]
        else:
            role, text = found
            yield Said(f"chatgpt:{name}", key, role, text, last)


def _node(reading: Reading, name: str, node: object, shelf: Shelf) -> _Node:
    message = field_of(node, "message")
    at: datetime | None = reading.time(field_of(message, "create_time"))
    place = shelf.put((name, at, _words(message)))
    is_blank = message is None and isinstance(node, dict)
    return _Node(hash(str(field_of(node, "parent"))), at.timestamp() if at else 0, None if is_blank else place)


def _words(message: object) -> tuple[Role, str] | Reason:
    role, content = field_of(message, "author", "role"), field_of(message, "content")
    if role == "system" or field_of(message, "metadata", "is_visually_hidden_from_conversation"):
        return "hidden"
    if role == "tool" or field_of(message, "recipient") not in (None, "all"):
        return "tool"
    if role not in ("user", "assistant"):
        return "malformed"
    if field_of(content, "content_type") in _REASONING:
        return "hidden"
    parts = field_of(content, "parts")
    texts = (  # An object is a picture, a file or a recording; the last has its transcript.
        part if isinstance(part, str) else field_of(part, "text")
        for part in (parts if isinstance(parts, list) else [parts or content])
    )
    text = "\n".join(text for text in texts if isinstance(text, str) and text)
    return (role, text) if text.strip() else "no_text"


def _shown(nodes: dict[int, _Node], current: object) -> list[int]:
    """The places of the messages from the root to the current node, or else to the newest leaf. It empties `nodes`."""
    name: int | None = hash(str(current))
    if name not in nodes:
        parents = {node.parent for node in nodes.values()}
        leaves = [name for name in nodes if name not in parents] or list(nodes)
        name = max(reversed(leaves), key=lambda leaf: _time_of(nodes, leaf), default=None)
    places = []
    while name is not None and (node := nodes.pop(name, None)):  # Popping ends a cycle.
        places.append(node.place)
        name = node.parent
    nodes.clear()
    return [place for place in reversed(places) if place is not None]


def _time_of(nodes: dict[int, _Node], leaf: int) -> float:
    node = nodes[leaf]
    return node.time or nodes.get(node.parent, node).time


# Claude's export.

_ROLES: dict[str, Role] = {"human": "user", "assistant": "assistant"}
_UNSPOKEN = ("thinking", "tool_use", "tool_result")


def read_claude(reading: Reading) -> Iterator[Arrival]:
    for cursor in reading.records():
        with closing(Shelf()) as shelf:
            yield from ((reading.owner, said) for said in _claude_conversation(reading, cursor, shelf))


def _claude_conversation(reading: Reading, cursor: Cursor, shelf: Shelf) -> Iterator[Said]:
    details: dict[str, Any] = {}
    places = None
    for key in cursor.fields():
        if key == "chat_messages" and cursor.is_list:
            places = [shelf.put(_essentials(cursor.value(), position)) for position in cursor.items()]
        elif key in ("uuid", "created_at"):
            details[key] = cursor.scalar()
    if places is None:
        reading.skip("malformed")
    name, last = details.get("uuid"), reading.time(details.get("created_at"))
    for place in places or ():
        key, role, text, time = shelf.get(place)
        name, last = name or f"{key}-{time}", reading.time(time) or last
        if role and text.strip():
            yield Said(f"claude:{name}", key, role, text, last)
        else:
            reading.skip("no_text" if role else "malformed")


def _essentials(message: object, position: int) -> tuple[object, Role | None, str, object]:
    """The blocks come first: where there are any, `text` may repeat the thinking, or stand in for a tool's block."""
    blocks = field_of(message, "content")
    text = text_of(blocks) if blocks else None
    kinds = [field_of(block, "type") for block in blocks] if isinstance(blocks, list) else []
    if not text and not any(kind in _UNSPOKEN for kind in kinds):
        text = field_of(message, "text")
    key, role = field_of(message, "uuid") or position, _ROLES.get(str(field_of(message, "sender")))
    return key, role, text if isinstance(text, str) else "", field_of(message, "created_at")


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
            yield owner, Said("mem0", (record.get("id"), text), "user", text.strip(), at, "mem0", is_memory=True)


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
            yield reading.owner, Said(session, so_far, role, text, at, name, is_summary)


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
