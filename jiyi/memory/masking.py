"""Taking secrets out of what is about to be stored."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

from jiyi.language.notices import notice
from jiyi.language.secrets import Secret, mask
from jiyi.language.secrets.spans import MARKS
from jiyi.language.text import Language
from jiyi.records import Message, Statement

_SHORTEST_ECHO = 4
_MOST_ECHOES = 64


class Masker:
    """Masks one batch, such as a turn. A secret found in one part is masked wherever later parts repeat it."""

    def __init__(self, on: bool) -> None:
        self._on = on
        self.found: dict[Secret, None] = {}

    def text(self, text: str, previous: str = "") -> str:
        """`previous` is the assistant's message that it answers, which may have asked for a secret."""
        if not self._on:
            return text
        masked = mask(text, previous)
        text = masked.text
        self.found |= dict.fromkeys(masked.found)
        for secret in islice(reversed(self.found), _MOST_ECHOES):
            if len(secret.value) >= _SHORTEST_ECHO and secret.value in text:
                text = _without(secret, text)
        return text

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
        text = self.text(message.text, previous if message.role == "user" else "")
        name = message.name and self.text(message.name)
        same = (text, name, calls) == (message.text, message.name, message.tool_calls)
        return message if same else replace(message, text=text, name=name, tool_calls=calls)

    def messages(self, messages: Iterable[Message], previous: str = "") -> list[Message]:
        masked = []
        for message in messages:
            masked.append(self.message(message, previous))
            previous = message.text if message.role == "assistant" else ""
        return masked

    def statement(self, statement: Statement) -> Statement:
        """The text goes first, since only it says what the key and the value are."""
        text = self.text(statement.text)
        if not self.found:
            return statement
        key = statement.key
        for secret in self.found:  # Keys are in lower case.
            key = key.replace(secret.value.casefold(), MARKS[secret.kind])
        return replace(statement, text=text, key=self.text(key), value=self.within(statement.value))

    def warnings(self, language: Language) -> list[str]:
        kinds = dict.fromkeys(notice(secret.kind, language) for secret in self.found)
        return [notice("masked", language).format(notice("comma", language).join(kinds))] if kinds else []

    def _echoes(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {name: self._echoes(value) for name, value in data.items()}
        if isinstance(data, list):
            return [self._echoes(value) for value in data]
        if isinstance(data, int) and (masked := self.text(str(data))) != str(data):
            return masked if any(secret.value == str(data) for secret in self.found) else data
        return self.text(data) if isinstance(data, str) else data


def _without(secret: Secret, text: str) -> str:
    """A short secret may be a part of an innocent word or number. A mark is never marked again."""
    edge = "[A-Za-z0-9]" if len(secret.value) < 8 else "(?!)"
    pattern = rf"(\[masked [a-z ]+\])|(?<!{edge}){re.escape(secret.value)}(?!{edge})"
    return re.sub(pattern, lambda match: match[1] or MARKS[secret.kind], text)
