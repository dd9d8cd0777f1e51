"""Taking what was forgotten out of a copy of a file, whole or damaged, and leaving other users' text as it is."""

import json
import re
from collections.abc import Iterator
from typing import Any

from jiyi.errors import InputError
from jiyi.language.decoding import decode, encoding_of, parse_json
from jiyi.memory.files import profiles
from jiyi.memory.files.disk import encoded
from jiyi.memory.files.erased import Erased
from jiyi.memory.files.history import SUMMARY_MARK, speaker_and_text
from jiyi.memory.files.keys import session_of, user_of
from jiyi.memory.intake import MAX_CHARACTERS

_KEY = r'(?<!\\)"((?:[^"\\\n]|\\.)++)"\s*+:\s*+'
_SESSION_START = re.compile(r'(?!"(?:content|tool_calls)")' + _KEY + r"(?=\[)")
_USER_START = re.compile(r'(?!"preferences"\s*+:\s*+\{(?!\s*+"(?:name|city|preferences)"))' + _KEY + r"(?=\{)")
_BETWEEN_QUOTES = re.compile(r'(?:[^"\\]|\\.)++', re.DOTALL)
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])++')
_CUT_SHORT = re.compile(r"(?:\\u?[0-9a-fA-F]{0,3}|[\ufffd\ud800-\udfff]{1,3})\Z")
_STRUCTURE = re.compile(r"[\s:,\[\]{}]*+|role|content|human|ai|name|city|preferences")
_GUESSES = ("utf-8", "gb18030", "cp950", "utf-16-le", "utf-16-be")


def scrubbed(data: bytes, erased: Erased, *, history: bool) -> bytes:
    try:
        parsed = parse_json(data, "")
    except InputError:
        parsed = None
    if not isinstance(parsed, dict):
        return _scrub_damaged(data, erased, history)
    stamp = profiles.stamp_in(decode(data))
    left = _scrub_history(parsed, erased) if history else _scrub_profiles(parsed, erased, stamp is not None)
    return data if left == parsed else encoded(left) + b"\n" + profiles.stamp_line(stamp)


def _scrub_history(sessions: dict[str, Any], erased: Erased) -> dict[str, Any]:
    left = {}
    for key, entries in sessions.items():
        if key and not _is_theirs(key, erased, history=True):
            left[key] = entries
        elif not _goes_whole(key, erased, history=True):
            kept = (
                [entry for entry in entries if not _is_erased(entry, erased)] if isinstance(entries, list) else entries
            )
            left[key] = erased.redact.within(kept)
    return left


def _is_erased(entry: Any, erased: Erased) -> bool:
    text = speaker_and_text(entry)[1]
    if text.lstrip().startswith(SUMMARY_MARK):  # It may retell any message.
        return bool(erased.texts)
    return any(text[start : start + MAX_CHARACTERS] in erased.texts for start in range(0, len(text), MAX_CHARACTERS))


def _scrub_profiles(users: dict[str, Any], erased: Erased, stamped: bool) -> dict[str, Any]:
    """The flat profile was everyone's, so anyone's forgetting reaches it."""
    flat = profiles.flat_part(users, stamped=stamped)
    left = {} if erased.everything and erased.owner == profiles.DEFAULT_USER else _without_values(flat, erased)
    for key, profile in users.items():
        if key not in flat and not _goes_whole(key, erased, history=False):
            left[key] = _without_values(profile, erased) if _is_theirs(key, erased, history=False) else profile
    return left


def _without_values(profile: dict[str, Any], erased: Erased) -> dict[str, Any]:
    return {
        key: _without_values(value, erased) if isinstance(value, dict) else value
        for key, value in profile.items()
        if not erased.redact.finds(
            ["" if key in profiles.FIELDS else key, "" if isinstance(value, dict) else str(value)]
        )
    }


def _is_theirs(key: str, erased: Erased, *, history: bool) -> bool:
    return erased.owner == (session_of(key)[0] if history else user_of(key))


def _goes_whole(key: str, erased: Erased, *, history: bool) -> bool:
    asked_for = erased.everything or (history and session_of(key)[1] in erased.sessions)
    return asked_for and _is_theirs(key, erased, history=history)


def _scrub_damaged(data: bytes, erased: Erased, history: bool) -> bytes:
    try:
        encoding = encoding_of(data)
    except InputError:
        encoding = None
    for guess in (encoding,) if encoding else _GUESSES:
        errors = "replace" if guess.startswith(("utf-16", "utf-32")) else "surrogateescape"
        text = data.decode(guess, errors)
        left = "".join(
            _blank(section, erased) if key is None or _is_theirs(key, erased, history=history) else section
            for key, section in _sections(text, _SESSION_START if history else _USER_START)
            if key is None or not _goes_whole(key, erased, history=history)
        )
        if left != text:
            data = left.encode(guess, errors) if _fits(left, guess, errors) else left.encode("utf-8", "replace")
        if not encoding and '":' in text and guess == "utf-8" and not re.search("[\udc80-\udcff]{4}", text):
            break  # UTF-8 with a stray byte, in which another guess would see nobody's key.
    return data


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


def _blank(section: str, erased: Erased) -> str:
    """Quotes may be missing, so what lies between two of them is searched whether or not it is a string."""
    all_texts = "\uffff".join(erased.texts)

    def blank(match: re.Match[str]) -> str:
        left = text = _unescaped(match[0])
        if _STRUCTURE.fullmatch(text):
            return match[0]
        if erased.texts and (_CUT_SHORT.sub("", text) in all_texts or SUMMARY_MARK in text):
            return ""
        for gone in erased.texts:
            left = left.replace(gone, "")
        if (left := erased.redact(left)) == text:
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
