"""A request for a tool, and what is known when one is read."""

from dataclasses import dataclass

from jiyi.offline.lexicon import has
from jiyi.text.requests.clauses import Clause
from jiyi.tools.wording import Request

FIND_TOOLS = "find_tools"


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
