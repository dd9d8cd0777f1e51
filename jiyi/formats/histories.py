"""Lists of messages with no ids or times: LangChain's histories, and the tutorial's two files."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from jiyi.formats.reading import Arrival, Reading
from jiyi.formats.shapes import ROLES, field_of, message_parts
from jiyi.memory.facts.profile import statements_of
from jiyi.memory.files.history import SUMMARY_MARK
from jiyi.memory.files.keys import session_of, user_of
from jiyi.memory.files.profiles import flat_part
from jiyi.memory.transfer.arrivals import Noted, Said
from jiyi.records import Role
from jiyi.store.transfers import receipt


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
