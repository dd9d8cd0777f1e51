"""Telling a file's format from its content. Only as much of it is read as that takes."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from jiyi.formats.cursor import Cursor, walk
from jiyi.formats.sources import Source
from jiyi.memory.files.profiles import FIELDS

_TRIES = 50
"""Items of a list that may be of no known shape before the list is."""
_WRAPPERS = ("conversations", "results", "memories", "data")


@dataclass(frozen=True, slots=True)
class Layout:
    format: str
    under: str | None = None
    """The key that holds the list, if the file is not the list itself."""
    is_single: bool = False
    """The file is one conversation, not a list of them."""
    header: dict[str, Any] = field(default_factory=dict)


def recognise(source: Source) -> Layout | None:
    with walk(source) as cursor:
        if cursor.is_list:
            found = _format_of_list(cursor)
            return Layout(found) if found else None
        return _layout_of_object(cursor) if cursor.is_object else None


def _layout_of_object(cursor: Cursor) -> Layout | None:
    header: dict[str, Any] = {}
    keys: set[str] = set()
    has_profiles, is_empty = False, True
    for key in cursor.fields():
        keys.add(key if key in FIELDS else "")
        found = None
        if conversation := _conversation_format(key, cursor):
            return Layout(conversation, is_single=True)
        if key in ("format", "version", "users") and not (cursor.is_list or cursor.is_object):
            header[key] = cursor.value()
        elif header.get("format") == "jiyi":
            if "version" in header and key == "records" and "users" in header:
                break
        elif cursor.is_list:
            found = _format_of_list(cursor)
            if found == "langchain":
                return Layout("chat_history")
            if found not in (None, "empty") and key in _WRAPPERS:
                return Layout(str(found), under=key)
        elif cursor.is_object:
            has_profiles |= bool(FIELDS & set(cursor.fields()))
        is_empty &= found == "empty"
    if header.get("format") == "jiyi":
        return Layout("jiyi", under="records", header=header)
    if is_empty:
        return Layout("empty")
    return Layout("user_profile") if has_profiles or keys & {"city", "preferences"} or keys == {"name"} else None


def _format_of_list(cursor: Cursor) -> str | None:
    found: str | None = "empty"
    for _ in islice(cursor.items(), _TRIES):
        found, keys = None, set()
        for key in cursor.fields():
            if conversation := _conversation_format(key, cursor):
                return conversation
            keys |= {key} & {"memory", "type", "role", "data", "content", "lc", "kwargs"}
        if "memory" in keys:
            return "mem0"
        if any(keys >= pair for pair in ({"type", "data"}, {"type", "content"}, {"role", "content"}, {"lc", "kwargs"})):
            return "langchain"
    return found


def _conversation_format(key: str, cursor: Cursor) -> str | None:
    if key == "mapping" and cursor.is_object:
        return "chatgpt"
    return "claude" if key == "chat_messages" and cursor.is_list else None
