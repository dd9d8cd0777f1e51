"""Masking passwords, keys, ID numbers and card numbers, so that they are never written down."""

import json
import re
from collections.abc import Iterable, Reversible
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any
from urllib.parse import unquote_plus

from jiyi.memory.secrets import chinese, english, labelled, numbers, shapes
from jiyi.memory.secrets.shapes import MARKS, Kind, Span, view_of
from jiyi.records import Message, Statement
from jiyi.text.catalogue import Phrase, listed
from jiyi.text.redaction import without_marks

_ASCII = (*english.TRIGGERS, *shapes.TRIGGERS, "\\u")
_CHINESE = re.compile(f"{chinese.TRIGGER}|[Ａ-Ｚａ-ｚ]")
_LONG_NUMBER = re.compile(r"\d(?:[\s.\u2010-\u2013－-]{0,3}\d){12}")
_SHORT_LABEL = re.compile(english.SHORT_TRIGGER)
_KEY_PREFIX = re.compile(shapes.PREFIX)


def may_hold_secret(text: str) -> bool:
    lowered = text.lower()
    for trigger in _ASCII:
        if trigger in lowered:
            return True
    return bool(
        _SHORT_LABEL.search(lowered)
        or _KEY_PREFIX.search(text)
        or _LONG_NUMBER.search(text)
        or (not text.isascii() and _CHINESE.search(text))
    )


# Masking one text.


_JSON_VALUE = re.compile(r'"(?:[^"\\]|\\.)*+"|-?\d[\d.eE+-]*')
_MOST_ECHOED = 64  # values; each costs a pass over the text
_MOST_PASSES = 4
_DEEPEST_JSON = 6  # strings within strings


@dataclass(frozen=True, slots=True)
class Secret:
    kind: Kind
    value: str

    def __repr__(self) -> str:
        return f"Secret({self.kind!r}, ...)"  # The value must not reach a log or a traceback.

    @property
    def is_distinctive(self) -> bool:
        """Whether it can only be this secret wherever it stands, unlike "postgres", 2024, 100000 or 123456."""
        value = self.value
        if value.isdigit():
            return len(value) >= 6 and len(set(value)) > 2 and value not in "01234567890"
        return len(value) >= (16 if re.fullmatch(r"(?:[^\W\d]|[ '-])+", value) else 6)


@dataclass(frozen=True, slots=True)
class Masked:
    text: str
    found: tuple[Secret, ...] = ()


def mask(text: str, previous: str = "") -> Masked:
    """`text` with a mark in the place of each secret. `previous` is the assistant's message that it answers."""
    found: list[Secret] = []
    if previous:
        text = _replaced(text, labelled.answer(text, previous), found)
    return Masked(_masked(text, found), tuple(dict.fromkeys(found)) if found else ())


def without_echoes(text: str, secrets: Reversible[Secret]) -> str:
    """`text` with a mark wherever it repeats a distinctive one of the latest `secrets`."""
    latest = islice(reversed(secrets), _MOST_ECHOED)
    return without(text, (one for one in latest if one.value in text and one.is_distinctive))


def without(text: str, secrets: Iterable[Secret]) -> str:
    """`text` with a mark for each of `secrets`, except inside a longer word or number, or inside a mark."""
    for secret in sorted(secrets, key=lambda secret: -len(secret.value)):
        if secret.value in text:
            edge = "[A-Za-z0-9]" if len(secret.value) < 16 else "(?!)"
            pattern = rf"(?:(?<!{edge})|(?<=\\[nrt])){re.escape(secret.value)}(?!{edge})"
            places = re.finditer(pattern, without_marks(text))
            text = _replaced(text, [Span(*place.span(), secret.kind) for place in places], [])
    return text


def holds_mask(data: object) -> bool:
    """Whether a mark of masking or of forgetting stands at any depth of `data`, also as a URL would spell it."""
    written = unquote_plus(str(data))
    return without_marks(written) != written


def _masked(text: str, found: list[Secret], depth: int = 0) -> str:
    # A mark changes what stands beside its neighbours, which may show one of them to be a secret too.
    for _ in range(_MOST_PASSES):
        if not may_hold_secret(text):
            break
        before = text
        if depth < _DEEPEST_JSON and _is_json(text):
            text = _masked_json(text, found, depth)
        else:
            view = view_of(text)
            spans = [*shapes.find(view), *numbers.find(view), *labelled.find(view)]
            known = len(found)
            text = _replaced(text, spans, found)
            text = without_echoes(text, found[known:])
        if text == before:
            break
    return text


def _replaced(text: str, spans: list[Span], found: list[Secret]) -> str:
    """Where spans overlap, they make one mark, of the kind that was found first."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
        else:
            merged.append(span)
    pieces, end = [], 0
    for span in merged:
        found.append(Secret(span.kind, text[span.start : span.end]))
        pieces += [text[end : span.start], span.quote, MARKS[span.kind], span.quote]
        end = span.end
    return "".join(pieces) + text[end:]


def _is_json(text: str) -> bool:
    if not text.lstrip().startswith(("{", "[", '"')):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _masked_json(text: str, found: list[Secret], depth: int) -> str:
    """Mask each value apart and unescaped, so that no escape hides a secret and no mark breaks the syntax."""
    name, name_end, listed_as = "", 0, ""

    def masked_value(match: re.Match[str]) -> str:
        nonlocal name, name_end, listed_as
        value = json.loads(match[0]) if match[0].startswith('"') else match[0]
        gap = "".join(text[name_end : match.start()].split())
        label = name if gap in (":", ":[") else listed_as if gap == "," else ""
        name, name_end, listed_as = value, match.end(), "" if gap == ":" else label
        if listed_as and " " in value:  # A list's values go by its name, but a form's errors are listed so too.
            label = ""
        if kind := labelled.field_kind(label, value) or numbers.field_kind(label, value):
            found.append(Secret(kind, value))
            return f'"{MARKS[kind]}"'
        if value.isdigit():
            return match[0]  # It was judged by its name: unnamed, it is one number among many.
        masked = _masked(value, found, depth + 1)
        return match[0] if masked == value else json.dumps(masked, ensure_ascii=match[0].isascii())

    return _JSON_VALUE.sub(masked_value, text)


# Masking all the parts of one turn or import.


_KINDS = {
    "password": Phrase("a password"),
    "key": Phrase("a key"),
    "id_number": Phrase("an ID number"),
    "card": Phrase("a card number"),
}


class Masker:
    """Masks one batch, such as a turn. A distinctive secret in one part is masked where later parts repeat it."""

    def __init__(self, on: bool) -> None:
        self._on = on
        self.found: dict[Secret, None] = {}
        self._last_harmless = ""
        """A question comes twice: as it is read, and as it is stored, when the message before it is known."""

    def text(self, text: str, previous: str = "") -> str:
        """`previous` is the assistant's message that it answers, which may have asked for a secret."""
        if not self._on:
            return text
        if text != self._last_harmless or (previous and labelled.answer(text, previous)):
            masked = mask(text, previous)
            self.found |= dict.fromkeys(masked.found)
            text, self._last_harmless = masked.text, "" if masked.found else text
        return without_echoes(text, self.found)

    def within(self, data: Any) -> Any:
        """The same for JSON data, in which a key may say what its value is."""
        if isinstance(data, str):
            return self.text(data)
        if not self._on or not data:
            return data
        written = json.dumps(data, ensure_ascii=False, default=str)
        masked = mask(written)
        self.found |= dict.fromkeys(masked.found)
        return self._echoes(json.loads(masked.text)) if self.found else data

    def message(self, message: Message, previous: str = "") -> Message:
        calls = tuple(replace(call, args=self.within(call.args)) for call in message.tool_calls)
        metadata = self.within(message.metadata)
        text = self.text(message.text, previous if message.role == "user" else "")
        name = message.name and self.text(message.name)
        metadata = self._echoes(metadata) if self.found else metadata  # It may repeat a secret of the text.
        same = (text, name, calls, metadata) == (message.text, message.name, message.tool_calls, message.metadata)
        return message if same else replace(message, text=text, name=name, tool_calls=calls, metadata=metadata)

    def messages(self, messages: Iterable[Message], previous: str = "") -> list[Message]:
        masked = []
        for message in messages:
            masked.append(self.message(message, previous))
            previous = message.text if message.role == "assistant" else ""
        return masked

    def statement(self, statement: Statement) -> Statement:
        """Only the text says what the key and the value are, so they lose whatever secret it has."""
        if not self._on:
            return statement
        name, _, shown = statement.text.partition(": ")
        is_field = shown == str(statement.value)  # of a profile, whose value is as literal as one in JSON
        own = mask(json.dumps({name: shown}) if is_field else statement.text).found
        self.found |= dict.fromkeys(own)
        text = self.text(f"{name}: {without(shown, own)}" if is_field else statement.text)
        if not self.found:
            return statement
        key = without(statement.key, [replace(one, value=one.value.casefold()) for one in own])  # in lower case
        is_plain = isinstance(statement.value, str | int) and without(str(statement.value), own) != str(statement.value)
        value = without(str(statement.value), own) if is_plain else statement.value
        return replace(statement, text=text, key=self.text(key), value=self.within(value))

    def warnings(self) -> list[Phrase]:
        if not self.found:
            return []
        kinds = listed(dict.fromkeys(_KINDS[secret.kind] for secret in self.found))
        return [Phrase("For your safety, this was masked and not stored: {kinds}.", kinds=kinds)]

    def _echoes(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {self._echoes(name): self._echoes(value) for name, value in data.items()}
        if isinstance(data, list):
            return [self._echoes(value) for value in data]
        if isinstance(data, str | int) and (masked := without_echoes(str(data), self.found)) != str(data):
            return masked
        return data
