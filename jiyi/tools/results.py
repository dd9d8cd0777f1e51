"""The one shape in which every tool answers."""

import json
import re
import uuid
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

from jiyi.errors import JiyiError
from jiyi.records import ToolCall
from jiyi.text import clean
from jiyi.text.tokens import count_tokens, cut

_FINDING_TOKENS = 150

ErrorCode = Literal[
    "invalid_input",
    "not_found",
    "no_data",
    "unavailable",
    "rate_limited",
    "failed",
    "timeout",
    "unknown_tool",
    "repeated",
    "needs_confirmation",
    "outcome_unknown",
]
Data = Mapping[str, object]

_LONGEST_MESSAGE = 1000


class ToolError(JiyiError):
    """Why a tool has no answer. It reaches the model as a result, never as an exception."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def success(data: object) -> str:
    return dump({"ok": True, "data": data})


def failure(code: ErrorCode, message: str) -> str:
    return dump({"ok": False, "error": {"code": code, "message": message[:_LONGEST_MESSAGE]}})


def with_lessons(result: str, lessons: Sequence[str]) -> str:
    """Beside the result, and as much data as it is: what earlier calls of the tool have taught."""
    return dump(json.loads(result) | {"earlier_lessons": lessons}) if lessons else result


def result_of(work: Callable[[], Data]) -> str:
    try:
        return success(work())
    except ToolError as error:
        return failure(error.code, str(error))


def parsed(text: str) -> object:
    """The object or list that a text holds as JSON, or else the text."""
    try:
        return json.loads(text, parse_constant=lambda _: None) if text.lstrip()[:1] in ("{", "[") else text
    except (ValueError, RecursionError):
        return text


def in_shape(value: Any) -> dict[str, Any] | None:
    """The value, if it is a result already."""
    match value:
        case {"ok": True, "data": _} | {"ok": False, "error": {"code": str(), "message": str()}}:
            return dict(value)
    return None


def error_code(result: str) -> str | None:
    """The code of a result that is a failure."""
    shaped = in_shape(parsed(result)) if result.startswith('{"ok": false') else None
    return shaped["error"]["code"] if shaped else None


def dump(result: Data) -> str:
    return clean(json.dumps({"ok": result["ok"], **result}, ensure_ascii=False))


# Results that are too large for a prompt, a page at a time.

_CHARACTERS_PER_TOKEN = 5  # more than any text has
_LEAD = 80  # characters shown ahead of what was looked for


class Pages:
    """Holds the whole results of one turn, in the process alone."""

    def __init__(self, tokens: int) -> None:
        self._tokens = tokens
        self._texts: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._texts)

    def first(self, result: str) -> str:
        """The result itself, if it fits."""
        if len(result) <= self._tokens * _CHARACTERS_PER_TOKEN and count_tokens(result) <= self._tokens:
            return result
        shaped = json.loads(result)
        if not shaped["ok"]:
            return failure(shaped["error"]["code"][:40], shaped["error"]["message"])
        name = uuid.uuid4().hex[:6]
        self._texts[name] = as_text(shaped["data"])
        return self.read(name, 0)

    def read(self, name: str, offset: int, find: str = "") -> str:
        text = self._texts.get(name)
        if text is None:
            return failure("not_found", "No such result is held: each lasts for its turn. Call its tool again.")
        if not 0 <= offset < max(len(text), 1):
            return failure("invalid_input", f"offset must be from 0 to {len(text) - 1}.")
        if find:
            if not (found := re.compile(re.escape(find), re.IGNORECASE).search(text, offset)):
                return failure("not_found", "That text does not occur from this offset on.")
            offset = max(offset, found.start() - _LEAD)

        def page(end: int) -> str:
            more = {"tool": "read_more", "result": name, "offset": end, "length": len(text)}
            return dump({"ok": True, "data": text[offset:end]} | ({"more": more} if end < len(text) else {}))

        ends = range(offset + 1, min(offset + self._tokens * _CHARACTERS_PER_TOKEN, len(text)) + 1)
        fitting = bisect_right(ends, self._tokens, key=lambda end: count_tokens(page(end)))
        return page(offset + max(fitting, 1))


def as_text(data: object) -> str:
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)


def new_id() -> str:
    return uuid.uuid4().hex[:9]  # the only length that Mistral accepts


def gist(result: str) -> str:
    """A result's data or its error's message."""
    shaped = in_shape(parsed(result))
    return result if shaped is None else as_text(shaped["data"]) if shaped["ok"] else shaped["error"]["message"]


def findings(calls: Iterable[ToolCall]) -> str:
    lines = (
        f"- {call.name}: {' '.join(cut(gist(call.result), _FINDING_TOKENS).split())}" for call in calls if call.result
    )
    return "\n".join(dict.fromkeys(lines))
