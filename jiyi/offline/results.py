"""What the tools answered."""

import json
from typing import Any

from pydantic_core import from_json

from jiyi.offline.prompt import Round
from jiyi.offline.request import FIND_TOOLS
from jiyi.tools.wording import Outcome


def outcomes(current: Round) -> list[Outcome]:
    calls = [call for call in current.calls if call["id"] in current.results and call["name"] != FIND_TOOLS]
    return [_outcome(call["name"], call["args"], current.results[call["id"] or ""]) for call in calls]


def _outcome(tool: str, args: dict[str, Any], text: str) -> Outcome:
    try:
        result = json.loads(text)
    except (ValueError, RecursionError):
        return Outcome(tool, args, text)
    match result:
        case {"ok": True, "data": str(start), "more": _}:
            return Outcome(tool, args, start, _whole_part(start), is_cut=True)
        case {"ok": True, "data": data}:
            said = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
            return Outcome(tool, args, said, data if isinstance(data, dict) else {})
        case {"ok": False, "error": {"code": str(code), "message": str(message)}}:
            return Outcome(tool, args, message, error=code)
    return Outcome(tool, args, text)


def _whole_part(start: str) -> dict[str, Any]:
    """An object that was cut, less the last item or field, which may be half a number."""
    try:
        data = from_json(start, allow_partial=True)
    except ValueError:
        return {}
    if not (data and isinstance(data, dict)):
        return {}
    name, last = data.popitem()
    return data | ({name: last[:-1]} if isinstance(last, list) else {})
