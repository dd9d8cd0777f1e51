"""Claude's export."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from jiyi.formats.cursor import Cursor
from jiyi.formats.reading import Arrival, Reading, Shelf
from jiyi.formats.shapes import field_of
from jiyi.memory.intake import text_of
from jiyi.memory.transfer.arrivals import Said
from jiyi.records import Role

_ROLES: dict[str, Role] = {"human": "user", "assistant": "assistant"}
_UNSPOKEN = ("thinking", "tool_use", "tool_result")


def read(reading: Reading) -> Iterator[Arrival]:
    for cursor in reading.records():
        with closing(Shelf()) as shelf:
            yield from ((reading.owner, said) for said in _conversation(reading, cursor, shelf))


def _conversation(reading: Reading, cursor: Cursor, shelf: Shelf) -> Iterator[Said]:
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
