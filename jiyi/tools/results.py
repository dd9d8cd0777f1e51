"""The one shape in which every tool answers."""

import json
from collections.abc import Callable, Mapping
from typing import Any, Literal

from jiyi.errors import JiyiError
from jiyi.text import clean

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
