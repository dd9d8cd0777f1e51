"""What the tools answered."""

import json
from dataclasses import dataclass, field
from typing import Any

from jiyi.agent.offline.prompt import Round


@dataclass(frozen=True, slots=True)
class Outcome:
    """One call's result: its `data`, or the code of its `error`. Someone else's tool may give only `text`."""

    tool: str
    args: dict[str, Any]
    text: str
    data: dict[str, Any] = field(default_factory=dict)
    error: str = ""


def outcomes(current: Round) -> list[Outcome]:
    calls = [call for call in current.calls if call["id"] in current.results]
    return [_outcome(call["name"], call["args"], current.results[call["id"] or ""]) for call in calls]


def _outcome(tool: str, args: dict[str, Any], text: str) -> Outcome:
    try:
        result = json.loads(text)
    except (ValueError, RecursionError):
        return Outcome(tool, args, text)
    match result:
        case {"ok": True, "data": dict(data)}:
            return Outcome(tool, args, text, data)
        case {"ok": False, "error": {"code": str(code), "message": str(message)}}:
            return Outcome(tool, args, message, error=code)
    return Outcome(tool, args, text)
