"""What the two files hold: their keys, a session's entries and a user's profile."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any
from urllib.parse import quote, unquote

from jiyi.memory import facts
from jiyi.memory.archive import is_spoken
from jiyi.memory.checks import MAX_CHARACTERS, text_of
from jiyi.memory.facts.profile import statements_of, subjects
from jiyi.records import Fact, Message, Role, Statement
from jiyi.store import Owner, UserRows
from jiyi.store.columns import digest
from jiyi.store.file_state import STAMP_BITS, FileState, Snapshot
from jiyi.text import clean, fold
from jiyi.text.redaction import Redactor

# The keys of the two files. An id stands as it is unless it would be read as another; then it is escaped.

_SURROGATE = re.compile("[\ud800-\udfff]")
_SPECIAL = re.compile("[%/\ud800-\udfff]")
_SESSION = re.compile("@([^/]*)/([^/]+)")
_ESCAPED_USER = re.compile("@(user|session):(.+)", re.DOTALL)
_GUEST = "session:"


def session_key(owner: Owner, session: str) -> str:
    """`ID` for a guest, and `@user/session` for a named user."""
    if owner.guest and session_of(session) == (owner, session) and not _SURROGATE.search(session):
        return session
    if owner.guest and owner.name != session:
        return f"@{_escape(owner.name)}%/{_escape(session)}"
    return f"@{'' if owner.guest else _escape(owner.name)}/{_escape(session)}"


def session_of(key: str) -> tuple[Owner, str]:
    if match := _SESSION.fullmatch(key):
        user, session = _unescape(match[1].removesuffix("%")), _unescape(match[2])
        if user is not None and session is not None:
            return Owner(user or session, guest=not user or match[1].endswith("%")), session
    return Owner(key, guest=True), key


def user_key(owner: Owner) -> str:
    """`ID` for a named user, and `session:ID` for a guest."""
    plain = _GUEST + owner.name if owner.guest else owner.name
    if user_of(plain) == owner and not _SURROGATE.search(plain):
        return plain
    return f"@{'session' if owner.guest else 'user'}:{_escape(owner.name)}"


def user_of(key: str) -> Owner:
    if (match := _ESCAPED_USER.fullmatch(key)) and (name := _unescape(match[2])):
        return Owner(name, guest=match[1] == "session")
    if key.startswith(_GUEST) and key != _GUEST:
        return Owner(key.removeprefix(_GUEST), guest=True)
    return Owner(key)


def _escape(name: str) -> str:
    return _SPECIAL.sub(lambda match: quote(match[0], safe="", errors="surrogatepass"), name)


def _unescape(text: str) -> str | None:
    """None if `_escape` cannot have written it."""
    try:
        name = unquote(text, errors="surrogatepass")
    except UnicodeError:
        return None
    return name if _escape(name) == text else None


# Between a session's messages and its entries in chat_history.json.

SUMMARY_MARK = "【对话摘要】"

_USER = ("human", "user")
_ASSISTANT = ("ai", "assistant")


def history_entries(messages: Iterable[Message]) -> list[dict[str, str]]:
    """What was said. Tool calls and their results are left out."""
    return [history_entry(message) for message in messages if is_spoken(message)]


def history_entry(message: Message) -> dict[str, str]:
    return {"role": "human" if message.role == "user" else "ai", "content": message.text}


def read_entries(entries: list[Any], now: datetime) -> tuple[list[Message], str]:
    """A session's messages and its summary. Whatever holds text is kept, in parts if it is past the limit."""
    messages: list[Message] = []
    summaries = []
    for entry in entries:
        speaker, text = speaker_and_text(entry)
        role: Role = "user" if speaker in _USER else "assistant"
        if role != "user" and text.lstrip().startswith(SUMMARY_MARK):
            summaries.append(text.lstrip().removeprefix(SUMMARY_MARK).strip())
        elif text.strip():
            name = None if speaker in _USER + _ASSISTANT else speaker
            starts = range(0, len(text), MAX_CHARACTERS)
            messages += (Message(role, text[start : start + MAX_CHARACTERS], now, name) for start in starts)
    return messages, "\n".join(summaries)


def speaker_and_text(entry: Any) -> tuple[str, str]:
    speaker, content = "human", entry
    if isinstance(entry, dict):
        fields = entry["data"] if isinstance(entry.get("data"), dict) else entry  # LangChain's own form
        speaker = str(entry.get("role") or entry.get("type") or speaker)
        content = fields.get("content", fields.get("text", None if "role" in entry else entry or None))
    elif isinstance(entry, list) and len(entry) == 2 and entry[0] in _USER + _ASSISTANT:
        speaker, content = entry
    text = "" if content is None else text_of(content)
    return fold(clean(speaker)).strip(" \t.:"), clean(
        text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)
    )


def with_text(entry: Any, text: str | None, other: Callable[[Any], Any]) -> Any:
    """The entry in the shape that it has, saying this text.

    `other` is applied to whatever else it holds but its role, and with no text also to what it says.
    """
    same = text == speaker_and_text(entry)[1]

    def content(old: Any) -> Any:
        if text is None:
            return other(old)
        # Blocks may hold more than their text, such as a picture's address.
        return old if same and (isinstance(old, str) or other(old) == old) else text

    def fields(old: dict[str, Any], said: str) -> dict[str, Any]:
        return {
            name: content(value) if name == said else value if value in _USER + _ASSISTANT else other(value)
            for name, value in old.items()
        }

    if isinstance(entry, list) and len(entry) == 2 and entry[0] in _USER + _ASSISTANT:
        return [entry[0], content(entry[1])]
    if not isinstance(entry, dict):
        return content(entry)
    inner = entry["data"] if isinstance(entry.get("data"), dict) else entry
    if not (said := next((name for name in ("content", "text") if name in inner), None)):
        return entry if same else content(entry)
    return fields(entry, said) if inner is entry else fields(entry, "") | {"data": fields(inner, said)}


# Reading user_profile.json: whose profiles it holds, and which of their values someone has edited.

DEFAULT_USER = Owner("default")
FIELDS = frozenset({"name", "city", "preferences"})

_STAMP = re.compile(rf"\}}\s*?\n([ \t]{{{STAMP_BITS}}})[\r\n]*\Z")


def stamp_line(stamp: int | None) -> bytes:
    """The last line of the file: its snapshot's stamp, in spaces and tabs, for which JSON has room.

    Without it, an older copy could not be told from an edit that goes back to an older value.
    """
    return b"" if stamp is None else f"{stamp:0{STAMP_BITS}b}\n".replace("0", " ").replace("1", "\t").encode()


def stamp_in(text: str) -> int | None:
    match = _STAMP.search(text[-200:])
    return int(match[1].replace(" ", "0").replace("\t", "1"), 2) if match else None


def flat_part(data: Mapping[str, Any], *, stamped: bool) -> dict[str, Any]:
    """The fields that are the tutorial's one flat profile. Every other key is a user's."""
    is_flat = any(not isinstance(data.get(field, {}), dict) for field in FIELDS)

    def is_field(key: str, value: Any) -> bool:
        if not isinstance(value, dict):
            return True
        if key == "preferences":
            return is_flat or not (stamped or FIELDS & value.keys())
        return is_flat and not (FIELDS & value.keys() or user_of(key).guest or key == DEFAULT_USER.name)

    return {key: value for key, value in data.items() if is_field(key, value)}


def digests_of(statements: Iterable[Statement | Fact]) -> dict[str, str]:
    return dict(map(_digests, statements))


def snapshot_of(profile: dict[str, Any]) -> dict[str, str]:
    return digests_of(said for field in _fields(profile) for said in statements_of(field))


def take_edits(state: FileState, owner: Owner, entry: list[Statement], base: Snapshot | None, now: datetime) -> None:
    """Apply what differs between a user's entry and the snapshot that it was made from."""
    before, after = base.digests if base else {}, digests_of(entry)
    if before == after or state.is_forgotten(owner):
        return
    rows = state.rows_to_change(owner)
    held = rows.facts.all(history=True)
    stale = _stale_values(state.snapshots(rows.id), base, held)
    for fact in held:
        key, value = _digests(fact)
        if fact.until is None and key not in after and before.get(key) == value:
            facts.learn(rows, Statement(fact.kind, fact.key, fact.value, fact.text, retracts=True), now)
    for statement in entry:
        key, value = _digests(statement)
        if before.get(key) != value and value not in stale:
            facts.learn(rows, statement, now)
    state.record(rows.id, after)
    if not rows.sessions.all():
        state.list_profile(owner)


def bases(
    state: FileState, entries: Mapping[Owner, list[Statement]], stamp: int | None
) -> dict[Owner, Snapshot | None]:
    """The snapshot that each entry was made from, if there is one."""
    known = {owner: state.snapshots(state.rows(owner).id) for owner in entries}
    if (last := state.stamped(stamp)) is not None:
        return {owner: next((one for one in known[owner] if one.id <= last), None) for owner in entries}
    if stamp is not None:  # another store's file
        return dict.fromkeys(entries)
    found = {owner: digests_of(entry).items() for owner, entry in entries.items()}
    closest = {
        owner: min(known[owner], key=lambda one: len(dict(one.digests.items() ^ found[owner])), default=None)
        for owner in entries
    }
    if all(one and one.digests.items() == found[owner] for owner, one in closest.items()):
        # A copy would have its stamp. This was saved anew, with nothing to show for it but a return to older values.
        closest = {owner: known[owner][0] for owner in entries}
    return {owner: one and replace(one, id=0) for owner, one in closest.items()}


def share_flat(rows: UserRows, flat: Iterable[Statement], said: str | None, now: datetime) -> None:
    """Give a new session's user the flat values that they have `said`, or all of them."""
    outdated = digests_of(fact for fact in rows.facts.all(history=True) if fact.until).values()
    for statement in flat:
        if _digests(statement)[1] not in outdated and (said is None or Redactor(subjects(statement)).finds(said)):
            facts.learn(rows, statement, now)


def _stale_values(snapshots: list[Snapshot], base: Snapshot | None, held: list[Fact]) -> set[str]:
    """The values that are no edit, though they differ from the base. A base with no id is only a guess."""
    if base and base.id:
        return {value for one in snapshots if one.id > base.id for value in one.digests.values()}
    recorded = {value for one in snapshots for value in one.digests.values()}
    if base:
        return recorded - {_digests(fact)[1] for fact in held}  # These were forgotten.
    return recorded | {_digests(fact)[1] for fact in held if fact.until}


def _fields(profile: Mapping[str, Any]) -> list[dict[str, Any]]:
    """One at a time, since a profile may have grown past the size that is accepted at once."""
    likes = profile.get("preferences")
    if not isinstance(likes, dict):
        return [{field: value} for field, value in profile.items()]
    others = [{field: value} for field, value in profile.items() if field != "preferences"]
    return others + [{"preferences": {thing: attitude}} for thing, attitude in likes.items()]


def _digests(fact: Statement | Fact) -> tuple[str, str]:
    return digest(fact.key)[:16], digest(json.dumps([fact.key, fact.value], sort_keys=True))[:16]
