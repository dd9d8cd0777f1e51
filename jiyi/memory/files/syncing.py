"""Keeping the files and the store in step, in both directions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from jiyi.errors import InputError
from jiyi.memory import archive, window
from jiyi.memory.facts import profile
from jiyi.memory.files import contents
from jiyi.memory.files.contents import history_entries, read_entries, session_key, session_of, user_key, user_of
from jiyi.memory.files.disk import encoded
from jiyi.memory.secrets import Masker
from jiyi.records import Statement
from jiyi.store import Database, Owner
from jiyi.store.file_state import FileState, reading, writing
from jiyi.store.transaction import batches
from jiyi.store.users import Activity, listed_users, recent_sessions
from jiyi.text.catalogue import Phrase
from jiyi.text.decoding import decode, parse_json

# Taking in what the files hold and the store does not. It can be repeated, so a crash half-way loses nothing.


@dataclass(slots=True)
class Found:
    """What was read from the two files."""

    sessions: dict[str, list[Any]] = field(default_factory=dict)
    users: dict[Owner, list[Statement]] = field(default_factory=dict)
    flat: list[Statement] = field(default_factory=list)
    stamp: int | None = None

    def read_history(self, data: bytes, name: str) -> None:
        """Raise InputError, after reading the rest, if a part has the wrong shape."""
        parsed = _parse(data, name)
        self.sessions = {
            key: entries for key, entries in parsed.items() if key and entries and isinstance(entries, list)
        }
        if wrong := sum(1 for key, entries in parsed.items() if entries and key not in self.sessions):
            raise InputError(
                Phrase(
                    "{name} has entries that are not a session id with a list of messages ({wrong}).",
                    name=name,
                    wrong=wrong,
                )
            )

    def read_profiles(self, data: bytes, name: str) -> None:
        parsed = _parse(data, name)
        self.stamp = contents.stamp_in(decode(data))
        flat = contents.flat_part(parsed, stamped=self.stamp is not None)
        try:
            self.users = {
                user_of(key): profile.statements_of(entry) for key, entry in parsed.items() if key and key not in flat
            }
            self.flat = profile.statements_of(flat)
        except InputError as error:
            raise InputError(Phrase("{name} cannot be used. {error}", name=name, error=error)) from None
        if "" in parsed and "" not in flat:
            raise InputError(Phrase("{name} has a profile with an empty user id.", name=name))


def take_in(database: Database, found: Found, now: datetime, masker: Callable[[], Masker]) -> None:
    found.users = {owner: list(map(masker().statement, entry)) for owner, entry in found.users.items()}
    found.flat = list(map(masker().statement, found.flat))
    for keys in batches(found.sessions):
        with writing(database) as state:
            for key in keys:
                _take_session(state, key, found, now, masker())
    with reading(database) as state:
        bases = contents.bases(state, found.users, found.stamp)
    for owners in batches(found.users):
        with writing(database) as state:
            for owner in owners:
                contents.take_edits(state, owner, found.users[owner], bases[owner], now)
    if found.flat:
        with writing(database) as state:
            contents.take_edits(state, contents.DEFAULT_USER, found.flat, None, now)


def _take_session(state: FileState, key: str, found: Found, now: datetime, masker: Masker) -> None:
    owner, name = session_of(key)
    rows = state.rows(owner)
    if rows.id and (rows.sessions.find(name) or state.is_forgotten(owner)):
        return
    messages, summary = read_entries(found.sessions[key], now)
    if not (messages or summary):
        return
    rows = state.rows_to_change(owner)
    if messages:
        archive.append(rows, name, messages, now, masker)
    if summary:
        rows.sessions.update(rows.sessions.open(name), summary=masker.text(summary))
    if found.flat:
        said = "\n".join(message.text for message in messages if message.role == "user")
        contents.share_flat(rows, found.flat, said if len(found.sessions) > 1 else None, now)


def _parse(data: bytes, name: str) -> dict[str, Any]:
    parsed = parse_json(data, name)
    if not isinstance(parsed, dict):
        raise InputError(Phrase("{name} must hold a JSON object, in braces (line 1).", name=name))
    return parsed


# What the files should hold. Only what has changed since the last time is read and serialised again.

SESSIONS = 100


@dataclass(frozen=True, slots=True)
class _Profile:
    version: int
    text: bytes
    user_id: int
    snapshot: dict[str, str]


class Contents:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._sessions: dict[tuple[int, int], bytes] = {}
        self._profiles: dict[Owner, _Profile] = {}

    def render(self) -> tuple[bytes, bytes]:
        """The history and the profiles. The profiles' snapshots are in the store when this returns."""
        recent = recent_sessions(self._database, SESSIONS)[::-1]  # Reading the file back then keeps the order.
        versions = {activity.owner: activity.version for activity in recent} | listed_users(self._database, SESSIONS)
        with reading(self._database) as state:
            self._sessions = {
                (one.last_message, one.epoch): self._sessions.get((one.last_message, one.epoch)) or _session(state, one)
                for one in recent
            }
            kept = {owner: one for owner, one in self._profiles.items() if one.version == versions.get(owner)}
            fresh = {
                owner: _profile(state, owner, self._profiles.get(owner)) for owner in versions if owner not in kept
            }
        with writing(self._database) as state:
            for one in fresh.values():
                state.record(one.user_id, one.snapshot)
            stamp = state.newest_stamp()
        self._profiles = kept | fresh
        users = sorted(one.text for one in self._profiles.values())
        return _document(list(self._sessions.values())), _document(users) + contents.stamp_line(stamp)


def _session(state: FileState, activity: Activity) -> bytes:
    rows = state.rows(activity.owner)
    session = rows.sessions.find(activity.session)
    messages = rows.messages.rounds(session, session.rounds - window.ROUNDS + 1, session.rounds) if session else []
    return _member(session_key(activity.owner, activity.session), history_entries(messages))


def _profile(state: FileState, owner: Owner, last: _Profile | None) -> _Profile:
    rows = state.rows(owner)
    text = _member(user_key(owner), shown := profile.stored(rows))
    snapshot = last.snapshot if last and last.text == text else contents.snapshot_of(shown)
    return _Profile(rows.version, text, rows.id, snapshot)


def _member(key: str, value: Any) -> bytes:
    return encoded({key: value}).removeprefix(b"{\n").removesuffix(b"\n}")


def _document(members: list[bytes]) -> bytes:
    return b"{\n%s\n}\n" % b",\n".join(members) if members else b"{}\n"
