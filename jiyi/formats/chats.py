"""The exports of chat apps. A conversation is a tree, and only the branch and the text that were shown count."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from jiyi.formats.arrivals import Said, Titled
from jiyi.formats.cursor import Cursor
from jiyi.formats.reading import Arrival, Reading, Shelf
from jiyi.formats.recognising import field_of
from jiyi.formats.report import Reason
from jiyi.memory.checks import text_of
from jiyi.records import Role
from jiyi.store import Owner

Words = list[tuple[Role, str]] | Reason
"""What a node says, or why it is skipped."""


class Node(NamedTuple):
    parent: object
    time: object
    words: Words | None
    """None for a node that only holds others."""


@dataclass(frozen=True, slots=True)
class App:
    """Where one app's export keeps things. Of several keys, the first that has a value counts."""

    name: str
    nodes: str
    """The key of the messages: an object of them by their ids, or a list."""
    node: Callable[[Any], Node]
    id: tuple[str, ...]
    title: str
    made: tuple[str, ...]
    current: str
    """The key that names the last message shown. Without it, that is the newest leaf."""
    inner: tuple[str, ...] = ()
    """The keys of the objects that hold more of the conversation."""


# Walking a conversation.


def read(app: App, reading: Reading) -> Iterator[Arrival]:
    for cursor in reading.records():
        with closing(Shelf()) as shelf:
            yield from ((reading.owner, item) for item in _Conversation(app, reading, cursor, shelf).shown())


class _Link(NamedTuple):
    """Nodes go by their ids' hashes, which take a third of the room."""

    parent: int | None
    time: float
    place: int | None
    """Where its message is on the shelf."""


class _Conversation:
    def __init__(self, app: App, reading: Reading, cursor: Cursor, shelf: Shelf) -> None:
        self._app, self._reading, self._shelf = app, reading, shelf
        self.details: dict[str, Any] = {}
        self._links: dict[int, _Link] | None = None
        self._strays: set[str] = set()
        """Nodes that are no message and follow none. Open WebUI may name one as the last shown."""
        self._read(cursor)

    def shown(self) -> Iterator[Said | Titled]:
        app, reading, details = self._app, self._reading, self.details
        if self._links is None:
            reading.skip("malformed")
            return
        if details.get("is_do_not_remember"):
            reading.skip("do_not_remember", self.count)
            return
        current = details.get(app.current)
        total, places = self.count, _branch(self._links, None if str(current) in self._strays else current)
        reading.skip("other_branch", total - len(places))
        name, made = (next(filter(None, map(details.get, keys)), None) for keys in (app.id, app.made))
        last, asked = reading.time(made), None
        for place in places:
            key, at, words = self._shelf.get(place)
            name, last = name or f"{key}-{made or at}", at or last
            if isinstance(words, str):
                reading.skip(words)  # type: ignore[arg-type]
                continue
            for position, (role, text) in enumerate(words):
                asked = last if role == "user" else asked
                at = max(last, asked) if last and asked else last  # DeepSeek stamps an answer before its question.
                yield Said(f"{app.name}:{name}", (key, position) if position else key, role, text, at)
        if places and isinstance(title := details.get(app.title), str):
            yield Titled(f"{app.name}:{name}", title)

    @property
    def count(self) -> int:
        return sum(link.place is not None for link in (self._links or {}).values())

    def _read(self, cursor: Cursor) -> None:
        app = self._app
        wanted = (*app.id, *app.made, app.title, app.current, "is_do_not_remember", "user_id")
        for key in cursor.fields():
            if key == app.nodes and cursor.is_object:
                self._links = self._by_id(cursor) or self._links or {}
            elif key == app.nodes and cursor.is_list and not self._links:  # Open WebUI lists one branch again.
                self._links = self._in_order(cursor)
            elif key in app.inner:
                self._read(cursor)
            elif key in wanted:
                self.details[key] = self.details.get(key) or cursor.scalar()

    def _by_id(self, cursor: Cursor) -> dict[int, _Link]:
        links: dict[int, _Link] = {}
        parents: dict[int, int] = {}
        for name in cursor.fields():
            link = links[hash(name)] = self._link(name, node := cursor.value())
            if link.parent is None and isinstance(children := field_of(node, "children"), list):
                parents |= {hash(str(child)): hash(name) for child in children}
        for child in parents.keys() & links.keys():  # Some converters name only a node's children.
            links[child] = links[child]._replace(parent=links[child].parent or parents[child])
        return links

    def _in_order(self, cursor: Cursor) -> dict[int, _Link]:
        """A message follows the one before it, unless it names an earlier one, or the first one's parent."""
        listed = []
        for position in cursor.items():
            node = cursor.value()
            key = field_of(node, "uuid") or field_of(node, "id") or position
            listed.append((hash(str(key)), self._link(key, node)))
        is_tree = any(link.parent is not None for _, link in listed)
        links: dict[int, _Link] = {}
        previous = None
        for name, link in listed:
            is_placed = is_tree and (link.parent in links or link.parent == listed[0][1].parent)
            name = hash((name, len(links))) if name in links else name
            links[name], previous = link if is_placed else link._replace(parent=previous), name
        return links

    def _link(self, key: object, data: object) -> _Link:
        parent, time, words = self._app.node(data) if isinstance(data, dict) else Node(None, None, "malformed")
        if words == "malformed" and not parent:
            self._strays.add(str(key))
        at = self._reading.time(None if str(key) in self._strays else time)
        place = self._shelf.put((key, at, words))
        return _Link(hash(str(parent)) if parent else None, at.timestamp() if at else 0, place if words else None)


def _branch(links: dict[int, _Link], current: object) -> list[int]:
    """The places of the messages from the root to the current node, or else to the newest leaf. It empties `links`."""

    def time_of(leaf: int) -> float:
        link = links[leaf]
        return link.time or links.get(link.parent or leaf, link).time

    name: int | None = hash(str(current))
    if name not in links:
        parents = {link.parent for link in links.values()}
        leaves = [name for name in links if name not in parents] or list(links)
        name = max(reversed(leaves), key=time_of, default=None)
    places = []
    while name is not None and (link := links.pop(name, None)):  # Popping ends a cycle.
        places.append(link.place)
        name = link.parent
    links.clear()
    return [place for place in reversed(places) if place is not None]


# The text that was shown.

_CODE = r"(?P<code>```.*?(?:```|\Z)|`[^`\n]*`)"


def _unshown(markup: str) -> re.Pattern[str]:
    """An app's own markup in an answer. Code that only quotes it is matched too, so that it can be kept."""
    return re.compile(f"{markup}|{_CODE}", re.DOTALL | re.IGNORECASE)


def _words(role: Role, text: object, markup: re.Pattern[str]) -> Words:
    text = text if isinstance(text, str) else ""
    if role == "assistant" and (shown := markup.sub(lambda found: found["code"] or "", text)) != text:
        text = shown.strip()
    return [(role, text)] if text.strip() else "no_text"


def _listed(data: object) -> list[Any]:
    return data if isinstance(data, list) else []


# ChatGPT.

_REASONING = ("thoughts", "reasoning_recap", "user_editable_context", "model_editable_context")
_WIDGET = re.compile("\ue200([^\ue200\ue201]*)\ue201")
"""Its kind and its arguments, parted by U+E202. The app draws it as a source, a picture, a name or a link."""
_CHATGPT_MARKUP = _unshown(
    r"[\ue200-\ue206]|【[\d:]+†[^【】\n]*】|:contentReference\[oaicite:\d+\]\{index=\d+\}|\[oaicite:\d+\]"
)


def _chatgpt_node(node: dict[str, Any]) -> Node:
    message = node.get("message")
    return Node(node.get("parent"), field_of(message, "create_time"), None if message is None else _chatgpt(message))


def _chatgpt(message: object) -> Words:
    role, content = field_of(message, "author", "role"), field_of(message, "content")
    if role == "system" or field_of(message, "metadata", "is_visually_hidden_from_conversation"):
        return "hidden"
    if role == "tool" or field_of(message, "recipient") not in (None, "all"):
        return "tool"
    if role not in ("user", "assistant"):
        return "malformed"
    if field_of(content, "content_type") in _REASONING or field_of(message, "channel") == "analysis":
        return "hidden"
    parts = field_of(content, "parts")
    texts = (  # An object is a picture, a file or a recording; the last has its transcript.
        part if isinstance(part, str) else field_of(part, "text")
        for part in (parts if isinstance(parts, list) else [parts or content])
    )
    text = "\n".join(text for text in texts if isinstance(text, str) and text)
    return _words(role, _WIDGET.sub(_label, text), _CHATGPT_MARKUP)


def _label(widget: re.Match[str]) -> str:
    """The words of the sentence that a name or a link stands for."""
    kind, label, *_ = f"{widget[1]}\ue202".split("\ue202")
    if not kind.endswith(("entity", "url", "link", "link_title", "product")):
        return ""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return str(json.loads(label)[1]) if label.startswith("[") else label  # ["city", "Leeds", "in England"]
    return ""


CHATGPT = App("chatgpt", "mapping", _chatgpt_node, ("conversation_id", "id"), "title", ("create_time",), "current_node")

# Claude.

_SENDERS: dict[str, Role] = {"human": "user", "assistant": "assistant"}
_UNSPOKEN = ("thinking", "tool_use", "tool_result")
_CLAUDE_MARKUP = _unshown(
    r"<antThinking>.*?(?:</antThinking>\s*|\Z)|</?antArtifact\b[^<>]*>\n?"
    r"|```\nThis block is not supported on your current device yet\.\n```\s*"
)


def _claude_node(message: dict[str, Any]) -> Node:
    """The blocks come first: where there are any, `text` may repeat the thinking, or stand in for a tool's block."""
    blocks, role = message.get("content"), _SENDERS.get(str(message.get("sender")))
    text = text_of(blocks) if blocks else None
    if not text and not any(field_of(block, "type") in _UNSPOKEN for block in _listed(blocks)):
        text = message.get("text")
    words = _words(role, text, _CLAUDE_MARKUP) if role else "malformed"
    return Node(message.get("parent_message_uuid"), message.get("created_at"), words)


CLAUDE = App("claude", "chat_messages", _claude_node, ("uuid",), "name", ("created_at",), "current_leaf_message_uuid")

# DeepSeek. A message is made of fragments, whose types say who spoke.

_FRAGMENTS: dict[Role, tuple[str, ...]] = {"user": ("REQUEST",), "assistant": ("RESPONSE", "TEMPLATE_RESPONSE")}
_DEEPSEEK_MARKUP = _unshown(r"\[!?(?:citation|reference): ?\d+\]")


def _deepseek_node(node: dict[str, Any]) -> Node:
    message = node.get("message")
    return Node(node.get("parent"), field_of(message, "inserted_at"), None if message is None else _deepseek(message))


def _deepseek(message: object) -> Words:
    if not isinstance(fragments := field_of(message, "fragments"), list):
        return "malformed"
    said = []
    for role, kinds in _FRAGMENTS.items():
        texts = [field_of(fragment, "content") for fragment in fragments if field_of(fragment, "type") in kinds]
        said += _listed(_words(role, text_of(texts), _DEEPSEEK_MARKUP))
    return said or ("hidden" if any(field_of(fragment, "type") == "THINK" for fragment in fragments) else "no_text")


DEEPSEEK = App("deepseek", "mapping", _deepseek_node, ("id",), "title", ("inserted_at",), "current_node")

# Open WebUI. It writes reasoning and tool calls into an answer, as folded blocks.

_OPEN_WEBUI_MARKUP = _unshown(
    r'<details\s[^<>]{0,200}?(?<=\s)type="(?:reasoning|tool_calls|code_interpreter)".*?(?:</details>\s*|\Z)'
    r"|\A\s*<(?P<tag>think|thinking|thought|reason|reasoning)>.*?(?:</(?P=tag)>|\Z)"
    r"|\A\s*(?:◁think▷|<\|begin_of_thought\|>).*?(?:◁/think▷|<\|end_of_thought\|>|\Z)|<\|(?:begin|end)_of_solution\|>"
    r"|!\[[^\[\]\n]*\]\(data:[^()\s]*\)"  # A picture that a model drew, written out.
)


def _open_webui_node(message: dict[str, Any]) -> Node:
    role = message.get("role")
    spoken = (item for item in _listed(message.get("output")) if field_of(item, "type") == "message")
    text = text_of(message.get("content")) or text_of([text_of(item.get("content")) for item in spoken])
    words: Words = "hidden" if role == "system" else "tool" if role == "tool" else "malformed"
    if role in ("user", "assistant"):
        words = _words(role, text, _OPEN_WEBUI_MARKUP)
    return Node(message.get("parentId"), message.get("timestamp"), words)


_MADE = ("created_at", "timestamp")
OPEN_WEBUI = App("open-webui", "messages", _open_webui_node, ("id",), "title", _MADE, "currentId", ("chat", "history"))


def read_open_webui(reading: Reading) -> Iterator[Arrival]:
    """An admin's export holds every user's chats. In anyone else's, the id of the one user means nothing here."""
    ids = (cursor.scalar() for cursor in reading.records(preview=True) for key in cursor.fields() if key == "user_id")
    owners = set(filter(None, map(_owner, ids)))
    destination = reading.route(owners)
    for cursor in reading.records():
        with closing(Shelf()) as shelf:
            chat = _Conversation(OPEN_WEBUI, reading, cursor, shelf)
            named = _owner(chat.details.get("user_id"))
            owner = reading.owner if len(owners) <= 1 else named and destination(named)
            if owner:
                yield from ((owner, item) for item in chat.shown())
            else:
                reading.skip("other_user", chat.count)


def _owner(user_id: object) -> Owner | None:
    """The copy that is made when a chat is shared is nobody's."""
    return Owner(user_id) if isinstance(user_id, str) and user_id and not user_id.startswith("shared-") else None
