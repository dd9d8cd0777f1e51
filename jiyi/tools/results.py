"""The one shape in which every tool answers."""

import json
from collections.abc import Callable, Mapping
from typing import Literal

from jiyi.errors import JiyiError
from jiyi.language.text import clean

ErrorCode = Literal["invalid_input", "not_found", "no_data", "unavailable", "rate_limited", "failed"]
Data = Mapping[str, object]


class ToolError(JiyiError):
    """Why a tool has no answer. It reaches the model as a result, never as an exception."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def success(data: Data) -> str:
    return _dump({"ok": True, "data": data})


def failure(code: ErrorCode, message: str) -> str:
    return _dump({"ok": False, "error": {"code": code, "message": message}})


def result_of(work: Callable[[], Data]) -> str:
    try:
        return success(work())
    except ToolError as error:
        return failure(error.code, str(error))


def _dump(result: Data) -> str:
    return clean(json.dumps(result, ensure_ascii=False))
