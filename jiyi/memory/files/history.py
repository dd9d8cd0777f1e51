"""Between a session's messages and its entries in chat_history.json."""

import json
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

from jiyi.memory.intake import MAX_CHARACTERS, text_of
from jiyi.records import Message, Role
from jiyi.text import clean, fold

SUMMARY_MARK = "【对话摘要】"

_USER = ("human", "user")
_ASSISTANT = ("ai", "assistant")


def history_entries(messages: Iterable[Message]) -> list[dict[str, str]]:
    """What was said, as `{"role": "human" or "ai", "content"}`. Tool calls and their results are left out."""
    return [
        {"role": "human" if message.role == "user" else "ai", "content": message.text}
        for message in messages
        if message.role != "tool" and not message.tool_calls
    ]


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
