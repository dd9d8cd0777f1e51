"""A request for a tool, and what is known when one is read."""

from dataclasses import dataclass, field
from typing import Any

from jiyi.offline.clauses import Clause
from jiyi.offline.days import Days
from jiyi.offline.lexicon import has

WEATHER, CLOCK, EXCHANGE, CALCULATE = "get_weather", "get_current_time", "convert_currency", "calculate"
FIND_TOOLS = "find_tools"


@dataclass(frozen=True, slots=True)
class Request:
    """A tool and its arguments, with what the reply should dwell on. A weather request with no city has no `args`."""

    tool: str
    args: dict[str, Any]
    days: Days = field(default_factory=Days)
    concern: str = ""


@dataclass(frozen=True, slots=True)
class Setting:
    """`earlier` holds the latest requests and `stated` the latest statements, from this message or the last."""

    home: str | None
    earlier: list[Request]
    stated: list[str]
    same_message: bool
    cities: tuple[str, ...]
    """Those whose weather was asked for lately."""
    last_result: str | None

    def of(self, tool: str) -> list[Request]:
        return [request for request in self.earlier if request.tool == tool]


def is_asked(clause: Clause) -> bool:
    return clause.mood in ("question", "task") or (clause.mood == "statement" and has("look up", clause.plain))
