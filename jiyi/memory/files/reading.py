"""Taking in what the files hold and the store does not. It can be repeated, so a crash half-way loses nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from jiyi.errors import InputError
from jiyi.memory import archive
from jiyi.memory.facts.profile import statements_of
from jiyi.memory.files import profiles
from jiyi.memory.files.history import read_entries
from jiyi.memory.files.keys import session_of, user_of
from jiyi.memory.secrets import Masker
from jiyi.records import Statement
from jiyi.store import Database, Owner
from jiyi.store.ledger import Ledger, reading, writing
from jiyi.store.scope import batches
from jiyi.text.decoding import decode, parse_json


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
            raise InputError(f"{name} has entries that are not a session id with a list of messages ({wrong}).")

    def read_profiles(self, data: bytes, name: str) -> None:
        parsed = _parse(data, name)
        self.stamp = profiles.stamp_in(decode(data))
        flat = profiles.flat_part(parsed, stamped=self.stamp is not None)
        try:
            self.users = {
                user_of(key): statements_of(entry) for key, entry in parsed.items() if key and key not in flat
            }
            self.flat = statements_of(flat)
        except InputError as error:
            raise InputError(f"{name} cannot be used. {error}") from None
        if "" in parsed and "" not in flat:
            raise InputError(f"{name} has a profile with an empty user id.")


def take_in(database: Database, found: Found, now: datetime, masker: Callable[[], Masker]) -> None:
    found.users = {owner: list(map(masker().statement, entry)) for owner, entry in found.users.items()}
    found.flat = list(map(masker().statement, found.flat))
    for keys in batches(found.sessions):
        with writing(database) as ledger:
            for key in keys:
                _take_session(ledger, key, found, now, masker())
    with reading(database) as ledger:
        bases = profiles.bases(ledger, found.users, found.stamp)
    for owners in batches(found.users):
        with writing(database) as ledger:
            for owner in owners:
                profiles.take_edits(ledger, owner, found.users[owner], bases[owner], now)
    if found.flat:
        with writing(database) as ledger:
            profiles.take_edits(ledger, profiles.DEFAULT_USER, found.flat, None, now)


def _take_session(ledger: Ledger, key: str, found: Found, now: datetime, masker: Masker) -> None:
    owner, name = session_of(key)
    rows = ledger.rows(owner)
    if rows.id and (rows.sessions.find(name) or ledger.is_forgotten(owner)):
        return
    messages, summary = read_entries(found.sessions[key], now)
    if not (messages or summary):
        return
    rows = ledger.rows_to_change(owner)
    if messages:
        archive.append(rows, name, messages, now, masker)
    if summary:
        rows.sessions.update(rows.sessions.open(name), summary=masker.text(summary))
    if found.flat:
        said = "\n".join(message.text for message in messages if message.role == "user")
        profiles.share_flat(rows, found.flat, said if len(found.sessions) > 1 else None, now)


def _parse(data: bytes, name: str) -> dict[str, Any]:
    parsed = parse_json(data, name)
    if not isinstance(parsed, dict):
        raise InputError(f"{name} must hold a JSON object, in braces (line 1).")
    return parsed
