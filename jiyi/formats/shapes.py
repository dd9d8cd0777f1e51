"""What one record of each format looks like.

Keys such as `name`, `memory` and `content` stand in all kinds of JSON, so none of them is proof by itself.
"""

import re
from typing import Any

from jiyi.memory.files.history import SUMMARY_MARK, speaker_and_text
from jiyi.memory.files.profiles import FIELDS, flat_part
from jiyi.records import Role

ROLES: dict[str, Role] = {"human": "user", "user": "user", "ai": "assistant", "assistant": "assistant"}

_MEM0_OWNERS = {"user_id", "agent_id", "run_id"}
_MEM0_FIELDS = _MEM0_OWNERS | {
    *("id", "memory", "hash", "metadata", "categories", "score", "created_at", "updated_at"),
    *("event", "previous_memory", "actor_id", "role"),
}
_PERSONAL_FIELDS = FIELDS | {"age", "birthday", "gender", "nickname", "job", "occupation", "hobbies", "interests"}
_IDENTIFIER = re.compile(r"^[a-z]|[\d@/_]")
"""What a package or a setting is called, and a person is not: `left-pad`, `@types/node`, `Model 3`."""


def field_of(data: object, *path: str) -> Any:
    """What nested objects hold under these keys, or None if they are not there or not objects."""
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def is_chatgpt_node(node: object) -> bool:
    return field_of(node, "message", "author", "role") in ("user", "assistant", "system", "tool")


def is_claude_message(message: object) -> bool:
    has_words = any(isinstance(field_of(message, key), str | list) for key in ("text", "content"))
    return has_words and field_of(message, "sender") in ("human", "assistant")


def is_mem0_memory(record: object) -> bool:
    """A laptop has a `memory` too. Fields that mem0 may add are allowed only in a record that has its usual ones."""
    if not (isinstance(record, dict) and isinstance(record.get("memory"), str)):
        return False
    known = record.keys() & _MEM0_FIELDS
    return known == record.keys() or (len(known) >= 5 and bool(known & {"hash", *_MEM0_OWNERS}))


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
