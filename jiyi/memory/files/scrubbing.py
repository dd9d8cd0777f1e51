"""Taking what was forgotten out of a copy of a file, whole or damaged, and leaving other users' text as it is.

An entry that the store knows follows the store. Only the rest is blanked by its spelling.
"""

import json
import os
import re
import secrets
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from jiyi.errors import InputError
from jiyi.memory.checks import MAX_CHARACTERS
from jiyi.memory.facts.profile import statements_of, subjects
from jiyi.memory.files import contents
from jiyi.memory.files.contents import SUMMARY_MARK, session_of, speaker_and_text, user_of, with_text
from jiyi.memory.files.disk import encoded
from jiyi.memory.secrets import Masker
from jiyi.records import Fact
from jiyi.store import Owner, UserRows, UserStore
from jiyi.text import fold
from jiyi.text.decoding import decode, encoding_of, parse_json
from jiyi.text.redaction import Redactor

# What one act of forgetting has erased, and the note that keeps it until the files have lost it too.

_NOTE = "forgetting-{}.pending"


@dataclass(frozen=True, slots=True)
class Erased:
    owner: Owner
    sessions: Set[str]
    texts: Set[str]
    """The messages that went whole."""
    redact: Redactor
    """Blanks the values that went."""
    everything: bool = False
    reworded: Mapping[str, str] = field(default_factory=dict)
    """The new text of each message that was blanked in part, by its old one."""
    epoch: int = 0
    """The epoch that the erasure begins. While the user is in an earlier one, it has not been committed."""


def write_note(folder: Path, erased: Erased) -> None:
    """The note holds what was erased, as the files still do. Like them, only the owner can read it."""
    fields = {
        "owner": [erased.owner.name, erased.owner.guest],
        "sessions": list(erased.sessions),
        "texts": list(erased.texts),
        "values": list(erased.redact.values),
        "everything": erased.everything,
        "reworded": dict(erased.reworded),
        "epoch": erased.epoch,
    }
    path = folder / _NOTE.format(secrets.token_hex(8))
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(json.dumps(fields).encode())
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        path.unlink(missing_ok=True)
        raise


def notes_in(folder: Path) -> list[Path]:
    try:
        return list(folder.glob(_NOTE.format("*")))
    except OSError:  # Whoever uses the folder next is told what is wrong with it.
        return []


def read_note(path: Path) -> Erased | None:
    """None for one that a kill has cut short, which was before its erasure was committed."""
    try:
        fields = json.loads(path.read_bytes())
    except ValueError:
        return None
    return Erased(
        Owner(*fields["owner"]),
        set(fields["sessions"]),
        set(fields["texts"]),
        Redactor(fields["values"]),
        fields["everything"],
        fields["reworded"],
        fields["epoch"],
    )


# What the store still holds of a user after an erasure. The files keep that, however it is spelt.


class Remaining:
    """Each part is read when it is first asked for."""

    def __init__(self, store: UserStore, masker: Callable[[], Masker]) -> None:
        self._store, self._masker = store, masker
        self._texts: dict[str | None, set[str]] = {}
        self._facts: list[Fact] | None = None

    def as_stored(self, text: str) -> str:
        """A copy from before the store took it in still has its secrets."""
        return self._masker().text(text)

    def texts(self, session: str | None) -> Set[str]:
        """The messages of one session, or of all."""
        if session not in self._texts:
            self._texts[session] = self._store.read_retrying(lambda rows: _texts(rows, session))
        return self._texts[session]

    def has_field(self, field: dict[str, Any]) -> bool:
        """Whether a profile with this one value says only what a fact does, current or past."""
        try:
            stated = contents.digests_of(statements_of(field)).items()
        except InputError:
            return False
        held = (contents.digests_of([fact]).items() for fact in self._all_facts())
        return any(stated == digests for digests in held)

    def has_word(self, word: str) -> bool:
        """Whether a fact stands in a profile with this key or value."""
        return any(fold(word) == fold(subject) for fact in self._all_facts() for subject in subjects(fact))

    def _all_facts(self) -> list[Fact]:
        if self._facts is None:
            self._facts = self._store.read_retrying(lambda rows: rows.facts.all(history=True))
        return self._facts


def _texts(rows: UserRows, name: str | None) -> set[str]:
    if name is None:
        return {message.text for message in rows.messages.after()}
    session = rows.sessions.find(name)
    return {message.text for message in rows.messages.rounds(session, 1, session.rounds)} if session else set()


# Scrubbing one copy.

_KEY = r'(?<!\\)"((?:[^"\\\n]|\\.)++)"\s*+:\s*+'
_SESSION_START = re.compile(r'(?!"(?:content|tool_calls)")' + _KEY + r"(?=\[)")
_USER_START = re.compile(r'(?!"preferences"\s*+:\s*+\{(?!\s*+"(?:name|city|preferences)"))' + _KEY + r"(?=\{)")
_KEY_END = re.compile(r'"\s*+:')
_BETWEEN_QUOTES = re.compile(r'(?:[^"\\]|\\.)++', re.DOTALL)
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])++')
_CUT_SHORT = re.compile(r"(?:\\u?[0-9a-fA-F]{0,3}|[\ufffd\ud800-\udfff]{1,3})\Z")
_STRUCTURE = re.compile(r"[\s:,\[\]{}]*+|role|content|human|ai|name|city|preferences")
_GUESSES = ("utf-8", "gb18030", "cp950", "cp1252", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


def scrubbed(data: bytes, erased: Erased, remaining: Remaining, *, history: bool) -> bytes:
    try:
        parsed = parse_json(data, "")
    except InputError:
        parsed = None
    if not isinstance(parsed, dict):
        return _scrub_damaged(data, erased, remaining, history)
    stamp = contents.stamp_in(decode(data))
    if history:
        left = _scrub_history(parsed, erased, remaining)
    else:
        left = _scrub_profiles(parsed, erased, remaining, stamp is not None)
    return data if left == parsed else encoded(left) + b"\n" + contents.stamp_line(stamp)


def _scrub_history(sessions: dict[str, Any], erased: Erased, remaining: Remaining) -> dict[str, Any]:
    left = {}
    for key, entries in sessions.items():
        if key and not _is_theirs(key, erased, history=True):
            left[key] = entries
        elif _goes_whole(key, erased, history=True):
            continue
        elif isinstance(entries, list):
            session = session_of(key)[1]
            left[key] = [kept for entry in entries for kept in _scrub_entry(entry, session, erased, remaining)]
        else:
            left[key] = erased.redact.within(entries)
    return left


def _scrub_entry(entry: Any, session: str, erased: Erased, remaining: Remaining) -> list[Any]:
    """The entry as it should be, or nothing if it goes."""
    text = speaker_and_text(entry)[1]
    if text.lstrip().startswith(SUMMARY_MARK) and erased.texts and text not in remaining.texts(session):
        return []  # It may retell any message.
    parts = [text[start : start + MAX_CHARACTERS] for start in range(0, len(text), MAX_CHARACTERS)]
    known = [_as_in_store(part, session, erased, remaining) for part in parts]
    if all(part is None for part in known):
        return [with_text(entry, None, erased.redact.within)]
    left = "".join(erased.redact(part) if new is None else new for part, new in zip(parts, known, strict=True))
    return [with_text(entry, left, erased.redact.within)] if left else []


def _as_in_store(text: str, session: str | None, erased: Erased, remaining: Remaining) -> str | None:
    """What has become of a message. It is empty if the message went, and None if the store does not know it."""
    held = remaining.texts(session)
    if text in held:
        return text
    masked = remaining.as_stored(text)
    for form in (text, masked):
        if form in erased.reworded or form in erased.texts:
            return erased.reworded.get(form, "")
    if masked in held:  # The value may be the very secret that the store has masked.
        return masked if erased.redact.finds(text) else text
    return None


def _scrub_profiles(users: dict[str, Any], erased: Erased, remaining: Remaining, stamped: bool) -> dict[str, Any]:
    """The flat profile was everyone's, so anyone's forgetting reaches it."""
    flat = contents.flat_part(users, stamped=stamped)
    goes_whole = erased.everything and erased.owner == contents.DEFAULT_USER
    left = {} if goes_whole else _scrub_profile(flat, erased, remaining)
    for key, profile in users.items():
        if key not in flat and not _goes_whole(key, erased, history=False):
            is_theirs = _is_theirs(key, erased, history=False)
            left[key] = _scrub_profile(profile, erased, remaining) if is_theirs else profile
    return left


def _scrub_profile(profile: dict[str, Any], erased: Erased, remaining: Remaining) -> dict[str, Any]:
    def without(fields: dict[str, Any], as_profile: Callable[[dict[str, Any]], dict[str, Any]]) -> dict[str, Any]:
        left = {}
        for key, value in fields.items():
            if fields is profile and key == "preferences" and isinstance(value, dict):
                left[key] = without(value, lambda like: {"preferences": like})
            else:
                blanked = _without_values(field := {key: value}, erased)
                left |= field if blanked == field or remaining.has_field(as_profile(field)) else blanked
        return left

    return without(profile, dict)


def _without_values(profile: dict[str, Any], erased: Erased) -> dict[str, Any]:
    return {
        key: _without_values(value, erased) if isinstance(value, dict) else value
        for key, value in profile.items()
        if not erased.redact.finds(
            ["" if key in contents.FIELDS else key, "" if isinstance(value, dict) else str(value)]
        )
    }


def _is_theirs(key: str, erased: Erased, *, history: bool) -> bool:
    return erased.owner == (session_of(key)[0] if history else user_of(key))


def _goes_whole(key: str, erased: Erased, *, history: bool) -> bool:
    asked_for = erased.everything or (history and session_of(key)[1] in erased.sessions)
    return asked_for and _is_theirs(key, erased, history=history)


def _scrub_damaged(data: bytes, erased: Erased, remaining: Remaining, history: bool) -> bytes:
    def known(key: str | None, text: str) -> str | None:
        if history:
            return _as_in_store(text, key and session_of(key)[1], erased, remaining)
        return text if erased.redact.finds(text) and remaining.has_word(text) else None

    for guess in _encodings_of_damaged(data):
        errors = "replace" if guess.startswith(("utf-16", "utf-32")) else "surrogateescape"
        text = data.decode(guess, errors)
        left = "".join(
            _blank(section, erased, partial(known, key))
            if key is None or _is_theirs(key, erased, history=history)
            else section
            for key, section in _sections(text, _SESSION_START if history else _USER_START)
            if key is None or not _goes_whole(key, erased, history=history)
        )
        if left != text:
            data = left.encode(guess, errors) if _fits(left, guess, errors) else left.encode("utf-8", "replace")
    return data


def _encodings_of_damaged(data: bytes) -> list[str]:
    """Where the encoding cannot be told, the text is searched in each one that shows the JSON's keys."""
    try:
        return [encoding_of(data)]
    except InputError:
        return [guess for guess in _GUESSES if '":' in data.decode(guess, "replace")] or list(_GUESSES)


def _sections(text: str, start_of: re.Pattern[str]) -> Iterator[tuple[str | None, str]]:
    """The text in order, each part with the key that it stands under, or None where that cannot be told."""
    position = 0
    while start := start_of.search(text, position):
        try:
            end = json.JSONDecoder(strict=False).raw_decode(text, start.end())[1]
        except (ValueError, RecursionError):
            following = start_of.search(text, start.end())
            end = following.start() if following else len(text)
        yield None, text[position : start.start()]
        yield _unescaped(start[1]), text[start.start() : end]
        position = end
    yield None, text[position:]


def _blank(section: str, erased: Erased, known: Callable[[str], str | None]) -> str:
    """Quotes may be missing, so what lies between two of them is searched whether or not it is a string."""
    all_texts = "\uffff".join(erased.texts)

    def by_spelling(text: str) -> str:
        if erased.texts and (_CUT_SHORT.sub("", text) in all_texts or SUMMARY_MARK in text):
            return ""
        for gone in erased.texts:
            text = text.replace(gone, "")
        return erased.redact(text)

    def blank(match: re.Match[str]) -> str:
        text = _unescaped(match[0])
        if _STRUCTURE.fullmatch(text):
            return match[0]
        if (left := known(text)) is None:
            left = erased.redact(text) if _KEY_END.match(section, match.end()) else by_spelling(text)
        if left == text:
            return match[0]
        return left if "\n" in match[0] else json.dumps(left, ensure_ascii=False)[1:-1]

    return _BETWEEN_QUOTES.sub(blank, section)


def _unescaped(text: str) -> str:
    return _ESCAPES.sub(lambda match: str(json.loads(f'"{match[0]}"')), text)


def _fits(text: str, encoding: str, errors: str) -> bool:
    try:
        text.encode(encoding, errors)
    except UnicodeError:
        return False
    return True
