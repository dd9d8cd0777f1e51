"""ChatGPT's export. A conversation is a tree, of which the user sees the path to `current_node`."""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from typing import Any, NamedTuple

from jiyi.formats.cursor import Cursor
from jiyi.formats.reading import Arrival, Reading, Shelf
from jiyi.formats.shapes import field_of
from jiyi.memory.transfer.arrivals import Said
from jiyi.memory.transfer.report import Reason
from jiyi.records import Role

_DETAILS = ("id", "conversation_id", "create_time", "current_node", "is_do_not_remember")
_REASONING = ("thoughts", "reasoning_recap", "user_editable_context", "model_editable_context")


class _Node(NamedTuple):
    """Nodes go by their ids' hashes, which take a third of the room."""

    parent: int
    time: float
    place: int | None
    """Where its message is on the shelf."""


def read(reading: Reading) -> Iterator[Arrival]:
    for cursor in reading.records():
        with closing(Shelf()) as shelf:
            yield from ((reading.owner, said) for said in _conversation(reading, cursor, shelf))


def _conversation(reading: Reading, cursor: Cursor, shelf: Shelf) -> Iterator[Said]:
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
