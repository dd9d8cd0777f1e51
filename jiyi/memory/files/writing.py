"""What the files should hold. Only what has changed since the last time is read and serialised again."""

from dataclasses import dataclass
from typing import Any

from jiyi.memory import window
from jiyi.memory.files import profiles
from jiyi.memory.files.disk import encoded
from jiyi.memory.files.history import history_entries
from jiyi.memory.files.keys import session_key, user_key
from jiyi.store import Database, Owner
from jiyi.store.directory import Activity, listed_users, recent_sessions
from jiyi.store.ledger import Ledger, reading, writing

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
        with reading(self._database) as ledger:
            self._sessions = {
                (one.last_message, one.epoch): self._sessions.get((one.last_message, one.epoch))
                or _session(ledger, one)
                for one in recent
            }
            kept = {owner: one for owner, one in self._profiles.items() if one.version == versions.get(owner)}
            fresh = {owner: _profile(ledger, owner) for owner in versions if owner not in kept}
        with writing(self._database) as ledger:
            for one in fresh.values():
                ledger.record(one.user_id, one.snapshot)
            stamp = ledger.newest_stamp()
        self._profiles = kept | fresh
        users = sorted(one.text for one in self._profiles.values())
        return _document(list(self._sessions.values())), _document(users) + profiles.stamp_line(stamp)


def _session(ledger: Ledger, activity: Activity) -> bytes:
    rows = ledger.rows(activity.owner)
    session = rows.sessions.find(activity.session)
    messages = rows.messages.rounds(session, session.rounds - window.ROUNDS + 1, session.rounds) if session else []
    return _member(session_key(activity.owner, activity.session), history_entries(messages))


def _profile(ledger: Ledger, owner: Owner) -> _Profile:
    rows = ledger.rows(owner)
    profile, snapshot = profiles.shown(rows)
    return _Profile(rows.version, _member(user_key(owner), profile), rows.id, snapshot)


def _member(key: str, value: Any) -> bytes:
    return encoded({key: value}).removeprefix(b"{\n").removesuffix(b"\n}")


def _document(members: list[bytes]) -> bytes:
    return b"{\n%s\n}\n" % b",\n".join(members) if members else b"{}\n"
