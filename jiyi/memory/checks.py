"""Checking what callers hand in. Every message passes here before it is stored."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from jiyi.errors import InputError
from jiyi.records import Message, Role
from jiyi.text import clean

MAX_CHARACTERS = 200_000

_ROLES: dict[str, Role] = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant"}
_TEXT_PARTS = ("text", "input_text", "output_text")


def checked_id(value: object, what: str) -> str:
    if not isinstance(value, str) or not value:
        raise InputError(f"A {what} id must be non-empty text, not {value!r:.40}.")
    return value


def checked_count(value: object, what: str, least: int) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or value < least:
        raise InputError(f"{what} must be a whole number of at least {least}, not {value!r:.40}.")
    return min(value, 2**31 - 1)


def checked_text(value: object, what: str = "The message", *, empty: bool = False) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what} must be text, not {type(value).__name__}.")
    if len(value) > MAX_CHARACTERS:
        raise InputError(f"{what} has {len(value):,} characters; the limit is {MAX_CHARACTERS:,}. Send it in parts.")
    text = clean(value)
    if not (empty or text.strip()):
        raise InputError(f"{what} is empty.")
    return text


def checked_time(value: object, what: str) -> datetime:
    """An aware datetime, or ISO 8601 text with an offset."""
    try:
        at = datetime.fromisoformat(value) if isinstance(value, str) else value
        if isinstance(at, datetime) and at.utcoffset() is not None and 1 < at.astimezone(UTC).year < 9999:
            return at
    except (ValueError, OverflowError):
        pass
    raise InputError(f"{what} must be a datetime with a time zone, such as datetime.now(UTC), not {value!r:.60}.")


def text_of(content: object) -> object:
    """The text of a message's content. Of a list of parts only the text parts are kept: no image, no reasoning."""
    if not isinstance(content, list | tuple):
        return content
    texts = (
        part.get("text") if isinstance(part, Mapping) and part.get("type", "text") in _TEXT_PARTS else part
        for part in content
    )
    return "\n".join(text for text in texts if isinstance(text, str) and text)


def checked_message(fields: Mapping[str, Any], position: int, now: datetime) -> Message:
    """One entry of the list that `add` takes. An empty one is kept: a history may hold a picture with no words."""
    what = f"Message {position}"
    if not isinstance(fields, Mapping):
        raise InputError(f"{what} must be a dict with 'role' and 'content', not {type(fields).__name__}.")
    role = _ROLES.get(str(fields.get("role")).strip().lower())
    if role is None:
        raise InputError(f"{what} has the role {fields.get('role')!r:.40}; it must be 'user' or 'assistant'.")
    text = checked_text(text_of(fields.get("content")), f"{what}'s content", empty=True)
    at = now if fields.get("at") is None else checked_time(fields["at"], f"{what}'s 'at'")
    name = None if fields.get("name") is None else checked_text(fields["name"], f"{what}'s name", empty=True)
    return Message(role, text, at, name or None)
