"""Taking secrets out of what is about to be stored."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from jiyi.language.notices import notice
from jiyi.language.secrets import Secret, mask, without, without_echoes
from jiyi.language.text import Language
from jiyi.records import Message, Statement


class Masker:
    """Masks one batch, such as a turn. A distinctive secret in one part is masked where later parts repeat it."""

    def __init__(self, on: bool) -> None:
        self._on = on
        self.found: dict[Secret, None] = {}

    def text(self, text: str, previous: str = "") -> str:
        """`previous` is the assistant's message that it answers, which may have asked for a secret."""
        if not self._on:
            return text
        masked = mask(text, previous)
        self.found |= dict.fromkeys(masked.found)
        return without_echoes(masked.text, self.found)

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

    def warnings(self, language: Language) -> list[str]:
        kinds = dict.fromkeys(notice(secret.kind, language) for secret in self.found)
        return [notice("masked", language).format(notice("comma", language).join(kinds))] if kinds else []

    def _echoes(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {name: self._echoes(value) for name, value in data.items()}
        if isinstance(data, list):
            return [self._echoes(value) for value in data]
        if isinstance(data, str | int) and (masked := without_echoes(str(data), self.found)) != str(data):
            return masked
        return data
