"""Reading a model's reply, leniently: few providers can be held to a schema."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

from jiyi.memory.facts.model_facts import Proposal
from jiyi.text import without_reasoning

_LONGEST_REPLY = 40_000


@dataclass(frozen=True, slots=True)
class Findings:
    summary: str
    facts: list[Proposal]


def read_reply(text: str, *, wants_summary: bool) -> Findings | None:
    """None if it is of no use. A reply in plain words is taken for the summary."""
    import json_repair

    text = without_reasoning(text[:_LONGEST_REPLY])
    if not (text.startswith(("{", "[{", "```")) or '"facts"' in text or '"summary"' in text):
        return Findings(text, []) if text not in ("", "null", "[]") and wants_summary else None
    try:
        parsed = json_repair.loads(text)
    except (ValueError, RecursionError):
        return None
    objects = (one for one in (parsed if isinstance(parsed, list) else [parsed]) if isinstance(one, dict))
    if not (data := next((one for one in objects if one.keys() & {"summary", "facts"}), None)) or "new_rounds" in data:
        return None
    lines, listed = data.get("summary"), data.get("facts")
    summary = "\n".join(_texts(lines))
    if not (isinstance(listed, list) or (summary.strip() and wants_summary)):
        return None
    entries = listed if isinstance(listed, list) else []
    return Findings(summary.strip(" .…\n") and summary.strip(), [_proposal(e) for e in entries if isinstance(e, dict)])


def _proposal(entry: dict[str, Any]) -> Proposal:
    def text(name: str) -> str:
        return value.strip() if isinstance(value := entry.get(name), str) else ""

    starts, ends = _day(text("starts")), _day(text("ends"))
    if starts and ends and ends < starts:
        starts = ends = None
    return Proposal(
        text("fact") or text("text"),
        text("quote"),
        text("kind").lower(),
        text("value"),
        [id.strip() for id in _texts(entry.get("replaces"))],
        starts,
        ends,
        is_over=entry.get("over") in (True, "true"),
        id=text("id"),
    )


def _texts(one_or_many: object) -> list[str]:
    return [one for one in (one_or_many if isinstance(one_or_many, list) else [one_or_many]) if isinstance(one, str)]


def _day(text: str) -> date | None:
    with suppress(ValueError):
        if 1900 < (day := date.fromisoformat(text[:10])).year < 2200:
            return day
    return None
