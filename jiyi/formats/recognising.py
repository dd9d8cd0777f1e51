"""Telling a file's format from its content. Only as much of it is read as that takes."""

import re
from collections import Counter, deque
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from jiyi.formats.cursor import Cursor, walk
from jiyi.formats.sources import Source, UnknownFileError
from jiyi.memory.checks import ROLES
from jiyi.memory.files.contents import FIELDS, SUMMARY_MARK, flat_part, speaker_and_text, stamp_in
from jiyi.text.catalogue import Phrase

# What one record of each format looks like.
# Keys such as `name`, `memory` and `content` stand in all kinds of JSON, so none of them is proof by itself.

_MEM0_OWNERS = {"user_id", "agent_id", "run_id"}
_MEM0_FIELDS = _MEM0_OWNERS | {
    *("id", "memory", "hash", "metadata", "categories", "score", "created_at", "updated_at"),
    *("event", "previous_memory", "actor_id", "role"),
}
_SIZE = re.compile(r"\s*[\d.]*\s*(?:[kmgt]i?b?\b|$)", re.IGNORECASE)
"""How much memory a machine has: `16 GB`, `512Mi`."""
_PERSONAL_FIELDS = FIELDS | {"age", "birthday", "gender", "nickname", "job", "occupation", "hobbies", "interests"}
_IDENTIFIER = re.compile(r"^[a-z]|[\d@/_]")
"""What a package or a setting is called, and a person is not: `left-pad`, `@types/node`, `Model 3`."""


def field_of(data: object, *path: str) -> Any:
    """What nested objects hold under these keys, or None if they are not there or not objects."""
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def format_of_node(node: object) -> str | None:
    """Both of these call their tree `mapping`."""
    if field_of(node, "message", "author", "role") in ("user", "assistant", "system", "tool"):
        return "chatgpt"
    fragments = field_of(node, "message", "fragments")
    kinds = [field_of(fragment, "type") for fragment in fragments] if isinstance(fragments, list) else []
    return "deepseek" if "REQUEST" in kinds or "RESPONSE" in kinds else None


def is_open_webui_message(message: object) -> bool:
    is_linked = isinstance(message, dict) and bool(message.keys() & {"parentId", "childrenIds"})
    return is_linked and field_of(message, "role") in ("user", "assistant")


def is_claude_message(message: object) -> bool:
    has_words = any(isinstance(field_of(message, key), str | list) for key in ("text", "content"))
    return has_words and field_of(message, "sender") in ("human", "assistant")


def is_mem0_memory(record: dict[str, Any], *, is_wrapped: bool) -> bool:
    """mem0 adds fields with each version. But a laptop has a `memory` too, so a strange record needs more proof."""
    if not isinstance(record.get("memory"), str):
        return False
    known = record.keys() & _MEM0_FIELDS
    if known == record.keys() or (len(known) >= 5 and known & {"hash", *_MEM0_OWNERS}):
        return True
    return len(known) >= (2 if is_wrapped else 3) and not _SIZE.match(record["memory"])


def message_parts(entry: Any) -> tuple[str, str, dict[str, Any]] | None:
    """The speaker, text and fields of a message in any of LangChain's forms, or of a `role` and a `content`."""
    fields = field_of(entry, "kwargs") or field_of(entry, "data") or entry
    if not isinstance(fields, dict) or "content" not in fields:
        return None
    kinds = (fields.get("role"), entry.get("role"), entry.get("type") if "lc" not in entry else fields.get("type"))
    if not any(kinds):
        return None
    speaker, text = speaker_and_text({"role": next(filter(None, kinds)), "content": fields["content"]})
    return speaker.removesuffix("messagechunk"), text, fields


def is_message(entry: object) -> bool:
    """Whether it is the user's, the assistant's, or a summary of theirs."""
    if (parts := message_parts(entry)) is None:
        return False
    speaker, text, fields = parts
    return isinstance(fields["content"], str | list) and (speaker in ROLES or text.lstrip().startswith(SUMMARY_MARK))


def is_profile_file(data: dict[str, Any], *, is_declared: bool) -> bool:
    """One flat profile, or one for each user. A file that `is_declared` to be one may hold any fields beside ours."""
    flat = flat_part(data, stamped=False)
    profiles = [profile for profile in (flat, *(data[key] for key in data.keys() - flat.keys())) if profile]
    if is_declared:
        return any(FIELDS & profile.keys() for profile in profiles)
    return bool(profiles) and all(map(_is_profile, profiles))


def _is_profile(profile: dict[str, Any]) -> bool:
    """A forecast has a city and a hotel has a name as well, so a field of any other kind needs three of a person's."""
    name, city = profile.get("name"), profile.get("city")
    if not (FIELDS & profile.keys() and isinstance(name, str | None) and isinstance(city, str | None)):
        return False
    if profile.keys() == {"name"}:
        return not _IDENTIFIER.search(name or "")
    return profile.keys() <= _PERSONAL_FIELDS or len(profile.keys() & _PERSONAL_FIELDS) >= 3


# What a whole file looks like.

_TRIES = 1000
"""Items of a list that may be of no known shape before the list is. An export may open with empty conversations."""
_WRAPPERS = ("conversations", "results", "memories", "data")
_TELLING = ("memory", "role", "type", "content", "data", "kwargs")
"""The fields whose values show a record's shape. Others are not held, since they may be of any size."""
_EMPTY = "empty"


class EmptyFileError(UnknownFileError):
    """It has no entries, so nothing shows what it is."""


@dataclass(frozen=True, slots=True)
class Layout:
    format: str
    under: str | None = None
    """The key that holds the list, if the file is not the list itself."""
    is_single: bool = False
    """The file is one conversation, not a list of them."""
    header: dict[str, Any] = field(default_factory=dict)


def recognise(source: Source) -> Layout:
    """A file is of a format only if it holds a record in that format's shape. Any other raises `InputError`."""
    with walk(source) as cursor:
        if cursor.is_object:
            layout = _layout_of_object(cursor, source)
        else:
            found = _format_of_list(cursor) if cursor.is_list else None
            layout = Layout(found) if found else None
        if layout and layout.format == _EMPTY:
            cursor.finish()
            raise EmptyFileError(Phrase("It has no entries."))
    if layout is None:
        raise UnknownFileError(Phrase("It is JSON, but holds no conversation, memory or profile in a known shape."))
    if layout.format == "user_profile" and not _holds_profiles(source):
        raise UnknownFileError(
            Phrase(
                "It has a name, a city or preferences, but does not look like a person's profile."
                " If it is one, import it as a file named user_profile.json."
            )
        )
    return layout


def _layout_of_object(cursor: Cursor, source: Source) -> Layout | None:
    header: dict[str, Any] = {}
    values: Counter[str | None] = Counter()
    """How many of the object's values are of each kind."""
    has_records = has_profile_field = False
    for key in cursor.fields():
        found = None
        if key in ("format", "version", "users") and not (cursor.is_list or cursor.is_object):
            header[key] = cursor.value()
        elif header.get("format") == "jiyi":
            has_records |= key == "records" and cursor.is_list
            if has_records and header.keys() >= {"version", "users"}:
                break
        elif _holds_conversation(key, cursor):
            if conversation := _conversation_format(key, cursor):
                return Layout(conversation, is_single=True)
        elif cursor.is_list:
            has_records |= key == "records"
            found = _format_of_list(cursor, is_wrapped=key in ("results", "memories"))
            if found not in (None, _EMPTY, "langchain") and key in _WRAPPERS:
                return Layout(str(found), under=key)
        elif cursor.is_object:
            has_profile_field |= any(name in FIELDS for name in cursor.fields())
        has_profile_field |= key in FIELDS
        values[found] += 1
    if header.get("format") == "jiyi" and has_records:
        return Layout("jiyi", under="records", header=header)
    # A request to a model, or another program's chat, has one list of messages among its settings.
    if values["langchain"] > (0 if source.is_called("chat_history") else values[None]):
        return Layout("chat_history")
    if values.keys() <= {_EMPTY}:
        return Layout(_EMPTY)
    return Layout("user_profile") if has_profile_field else None


def _format_of_list(cursor: Cursor, *, is_wrapped: bool = False) -> str | None:
    found: str | None = _EMPTY
    for _ in islice(cursor.items(), _TRIES):
        found, record = None, {}
        for key in islice(cursor.fields(), _TRIES):
            if not _holds_conversation(key, cursor):
                record[key] = cursor.value() if key in _TELLING else None
            elif conversation := _conversation_format(key, cursor):
                return conversation
        if is_mem0_memory(record, is_wrapped=is_wrapped):
            return "mem0"
        if is_message(record):
            return "langchain"
    return found


def _holds_conversation(key: str, cursor: Cursor) -> bool:
    return (key in ("mapping", "chat", "history") and cursor.is_object) or (key == "chat_messages" and cursor.is_list)


def _conversation_format(key: str, cursor: Cursor) -> str | None:
    if key == "mapping":
        return next(filter(None, (format_of_node(cursor.value()) for _ in cursor.fields())), None)
    if key == "chat_messages":
        return "claude" if any(is_claude_message(cursor.value()) for _ in cursor.items()) else None
    return "open_webui" if _has_open_webui_messages(cursor) else None


def _has_open_webui_messages(cursor: Cursor) -> bool:
    """They are under `chat.history.messages`, or in older files `history.messages`."""
    for key in cursor.fields():
        if key == "history" and _has_open_webui_messages(cursor):
            return True
        if key == "messages" and any(is_open_webui_message(cursor.value()) for _ in cursor.fields()):
            return True
    return False


def _holds_profiles(source: Source) -> bool:
    """A file that jiyi wrote ends in a stamp, which declares it whatever it is called."""
    with walk(source) as cursor:
        data = cursor.value()
    is_stamped = stamp_in(b"".join(deque(source.chunks(), maxlen=2)).decode("latin-1")) is not None
    return is_profile_file(data, is_declared=is_stamped or source.is_called("user_profile"))
