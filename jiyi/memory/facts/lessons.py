"""Lessons: what a job has taught, kept as facts. One is tied to the tool calls that show it.

A lesson's source is the message that the calls answered, and its value names them.
"""

import json
import re
from collections.abc import Iterable, Sequence

from jiyi.memory.facts import grounding
from jiyi.memory.facts.known import Known
from jiyi.memory.facts.statements import as_statement
from jiyi.records import Fact, Statement, ToolCall
from jiyi.text import fold
from jiyi.text.words import codes_in, units

MOST = 3
"""Lessons that are offered at once."""

_OWN_TOOLS = ("record_to_memory", "retrieve_from_memory", "forget_from_memory", "find_tools", "read_more")
_LONGEST_RESULT = 2000
_OPENING = 80  # characters
_FAILURE = re.compile(
    r'"ok": false|\b(?:error|fail\w*|denied|refused|rejected|invalid|exceeded|not found)\b|失败|错误|不足'
)
_MOST_CALLS = 16
_LATEST = 200


def made_in(calls: Iterable[ToolCall]) -> list[ToolCall]:
    """The calls that did a part of the job."""
    return [call for call in calls if call.result is not None and call.name not in _OWN_TOOLS][-_MOST_CALLS:]


def shown_by(text: str, calls: Sequence[ToolCall], asked: str) -> list[ToolCall]:
    """A call that failed, and a later one that took another way and did not, if a lesson tells of those. Else none.

    A tool's result may be anyone's words, so it can explain a failure, but lend no address and no long number.
    """
    tried = "\n".join([asked, *map(_asked_for, calls)])
    if not grounding.is_fit(text) or not all(code in fold(tried) for code in codes_in(fold(text)) if _is_address(code)):
        return []
    for position, worked in reversed(list(enumerate(calls))):
        for failed in () if _has_failed(worked) else filter(_has_failed, reversed(calls[:position])):
            other_way = units(_asked_for(worked)) ^ units(_asked_for(failed))
            seen = f"{tried}\n{(failed.result or '')[:_LONGEST_RESULT]}"
            if other_way and units(text) & (other_way | units(worked.name)) and grounding.has_particulars(text, seen):
                return [failed, worked]
    return []


def _has_failed(call: ToolCall) -> bool:
    """Other people's tools tell of a failure in words of their own, at the start of the result."""
    return bool(_FAILURE.search(fold((call.result or "")[:_OPENING])))


def statement_of(text: str, calls: Sequence[ToolCall], *, is_said: bool = False) -> Statement:
    """`is_said` if the user's own words gave it, as when they correct how a job was done."""
    tools = list(dict.fromkeys(call.name for call in calls))
    words = as_statement(text).key.partition(":")[2]
    value = {"tools": tools, "calls": [call.id for call in calls], "said": is_said}
    return Statement("lesson", f"lesson:{''.join(tools[:1])}:{words}", value, text)


def about(known: Known, tools: Iterable[str]) -> list[Fact]:
    """The latest lessons about any of these tools."""
    names = set(tools)
    lessons = known.newest("lesson")[:_LATEST] if names else []
    return [fact for fact in lessons if not names.isdisjoint(_tools_of(fact))][:MOST]


def _tools_of(fact: Fact) -> list[str]:
    """One that was given to `remember` is tied to no call."""
    tools = fact.value.get("tools") if isinstance(fact.value, dict) else None
    return [str(name) for name in tools] if isinstance(tools, list) else []


def _asked_for(call: ToolCall) -> str:
    return f"{call.name} {json.dumps(call.args, ensure_ascii=False, default=str)[:_LONGEST_RESULT]}"


def _is_address(code: str) -> bool:
    return any(mark in code for mark in "./@") or sum(map(str.isdigit, code)) > 4
