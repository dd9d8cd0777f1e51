"""Checking what callers hand in. Every message passes here before it is stored."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Protocol, runtime_checkable

from jiyi.errors import InputError
from jiyi.records import Message, Role, ToolCall
from jiyi.settings import zone_name
from jiyi.text import clean, without_reasoning
from jiyi.text.catalogue import Phrase

MAX_CHARACTERS = 200_000
METADATA_CHARACTERS = 4000
"""As JSON."""

_METADATA_DEPTH = 8

_THE_MESSAGE = Phrase("The message")
_ID_OWNERS = {
    "user": Phrase("user"),
    "session": Phrase("session"),
    "plan": Phrase("plan"),
    "space": Phrase("space"),
    "document": Phrase("document"),
    "fact or message": Phrase("fact or message"),
    "user or session": Phrase("user or session"),
}
ROLES: dict[str, Role] = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant"}
_TEXT_PARTS = ("text", "input_text", "output_text")


def checked_id(value: object, what: str) -> str:
    if not isinstance(value, str) or not value:
        what = _ID_OWNERS.get(what, what)
        raise InputError(Phrase("A {what} id must be non-empty text, not {value!r:.40}.", what=what, value=value))
    return value


def checked_count(value: object, what: str, least: int) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or value < least:
        raise InputError(
            Phrase(
                "{what} must be a whole number of at least {least}, not {value!r:.40}.",
                what=what,
                least=least,
                value=value,
            )
        )
    return min(value, 2**31 - 1)


def checked_text(value: object, what: str = _THE_MESSAGE, *, empty: bool = False, most: int = MAX_CHARACTERS) -> str:
    if not isinstance(value, str):
        raise InputError(Phrase("{what} must be text, not {kind}.", what=what, kind=type(value).__name__))
    if len(value) > most:
        raise InputError(
            Phrase(
                "{what} has {count:,} characters; the limit is {most:,}. Send it in parts.",
                what=what,
                count=len(value),
                most=most,
            )
        )
    text = clean(value)
    if not (empty or text.strip()):
        raise InputError(Phrase("{what} is empty.", what=what))
    return text


def checked_time(value: object, what: str) -> datetime:
    """An aware datetime, or ISO 8601 text with an offset."""
    try:
        at = datetime.fromisoformat(value) if isinstance(value, str) else value
        if isinstance(at, datetime) and at.utcoffset() is not None and 1 < at.astimezone(UTC).year < 9999:
            return at
    except (ValueError, OverflowError):
        pass
    raise InputError(
        Phrase(
            "{what} must be a datetime with a time zone, such as datetime.now(UTC), not {value!r:.60}.",
            what=what,
            value=value,
        )
    )


def checked_metadata(value: object, what: str = "metadata", most: int = METADATA_CHARACTERS) -> dict[str, Any]:
    """A copy, as the store will give it back. None is no metadata."""
    if value is None:
        return {}
    left = most

    def copied(item: object, depth: int) -> Any:
        nonlocal left
        left -= len(item) + 1 if isinstance(item, str) else 1  # It bounds the work on something huge.
        if left < 0 or depth > _METADATA_DEPTH:
            raise OverflowError
        if isinstance(item, Mapping) and all(isinstance(name, str) for name in item):
            return {copied(name, depth): copied(inner, depth + 1) for name, inner in item.items()}
        if isinstance(item, list | tuple):
            return [copied(inner, depth + 1) for inner in item]
        if isinstance(item, Mapping):  # JSON would turn its names into text, by which they would not be found.
            raise TypeError
        return clean(item) if isinstance(item, str) else item

    with suppress(OverflowError):
        with suppress(TypeError, ValueError):
            written = json.dumps(copied(value, 0), ensure_ascii=False, allow_nan=False)
            if len(written) > most:
                raise OverflowError
            if isinstance(copy := json.loads(written), dict):
                return copy
        raise InputError(
            Phrase("{what} must be a dict of names and JSON values, such as {{'app': 'support'}}.", what=what)
        )
    raise InputError(
        Phrase(
            "{what} is past its limit: {most:,} characters as JSON, nested {depth} deep.",
            what=what,
            most=most,
            depth=_METADATA_DEPTH,
        )
    )


def checked_zone(value: object) -> str:
    with suppress(ValueError):
        if isinstance(value, str):
            return zone_name(value.strip())
    raise InputError(Phrase("{value!r:.60} is not the name of a time zone, such as Asia/Shanghai.", value=value))


def text_of(content: object) -> object:
    """The text of a message's content. Of a list of parts only the text parts are kept: no image, no reasoning."""
    if not isinstance(content, list | tuple):
        return content
    texts = (
        part.get("text") if isinstance(part, Mapping) and part.get("type", "text") in _TEXT_PARTS else part
        for part in content
    )
    return "\n".join(text for text in texts if isinstance(text, str) and text)


@runtime_checkable
class LangChainMessage(Protocol):
    """Known by its fields, since memory imports no LangChain."""

    @property
    def type(self) -> str: ...
    @property
    def content(self) -> Any: ...
    @property
    def name(self) -> str | None: ...
    @property
    def additional_kwargs(self) -> Mapping[Any, Any]: ...


def checked_messages(
    given: Iterable[Mapping[str, Any] | LangChainMessage], now: datetime, common: Mapping[str, Any]
) -> list[Message]:
    """The list that `add` takes."""
    checked = (
        _from_langchain(one, position, now, common)
        if isinstance(one, LangChainMessage)
        else checked_message(one, position, now, common)
        for position, one in enumerate(given, 1)
    )
    return [message for message in checked if message]


def _from_langchain(
    message: LangChainMessage, position: int, now: datetime, common: Mapping[str, Any]
) -> Message | None:
    """None for a program's words: a system message, or a middleware's summary."""
    role = str(getattr(message, "role", message.type)).removesuffix("MessageChunk").lower()
    if role in ("system", "developer") or (role == "human" and message.additional_kwargs.get("lc_source")):
        return None
    fields = {"role": "assistant" if role == "tool" else role, "content": message.content, "name": message.name}
    checked = checked_message(fields, position, now, common)
    if role == "tool":
        return replace(checked, role="tool", tool_call_id=clean(getattr(message, "tool_call_id", "")))
    if checked.role == "user":
        return checked
    calls = (tool_call(call["id"] or "", call["name"], call["args"]) for call in getattr(message, "tool_calls", ()))
    return replace(checked, text=without_reasoning(checked.text), tool_calls=tuple(calls))


def checked_message(fields: Mapping[str, Any], position: int, now: datetime, common: Mapping[str, Any]) -> Message:
    """One entry of the list that `add` takes. An empty one is kept: a history may hold a picture with no words.

    Its own metadata is laid over that which is `common` to the list.
    """
    what = Phrase("Message {position}", position=position)
    if not isinstance(fields, Mapping):
        raise InputError(
            Phrase(
                "{what} must be a dict with 'role' and 'content', not {kind}.", what=what, kind=type(fields).__name__
            )
        )
    role = ROLES.get(str(fields.get("role")).strip().lower())
    if role is None:
        raise InputError(
            Phrase(
                "{what} has the role {role!r:.40}; it must be 'user' or 'assistant'.",
                what=what,
                role=fields.get("role"),
            )
        )
    text = checked_text(text_of(fields.get("content")), Phrase("{what}'s content", what=what), empty=True)
    at = now if fields.get("at") is None else checked_time(fields["at"], Phrase("{what}'s 'at'", what=what))
    name = (
        None
        if fields.get("name") is None
        else checked_text(fields["name"], Phrase("{what}'s name", what=what), empty=True)
    )
    its = Phrase("{what}'s metadata", what=what)
    metadata = checked_metadata(fields.get("metadata"), its)
    metadata = checked_metadata({**common, **metadata}, its) if metadata else dict(common)
    return Message(role, text, at, name or None, metadata=metadata)


def tool_call(id: str, name: str, arguments: object) -> ToolCall:
    """A call as a provider writes it, whose arguments may be JSON text, or not JSON at all."""
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    named = arguments if isinstance(arguments, dict) else {"input": arguments} if arguments else {}
    return ToolCall(clean(id), clean(name), named)
