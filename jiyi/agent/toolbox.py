"""An agent's tools, and what all its turns share of them.

`AgentTools` (agent_tools.py) is the middleware, and `ToolTurn` (`run.tools`) the state of one turn.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

from langchain_core.tools import BaseTool
from langgraph.runtime import get_runtime

from jiyi.errors import InputError
from jiyi.memory import Memory
from jiyi.memory.confirmations import Confirmations
from jiyi.memory.memory import services_of
from jiyi.store.pending import ERASURE
from jiyi.text.tokens import cut
from jiyi.tools.guard import AnyTool, Guard, by_name, needs_confirmation
from jiyi.tools.picking import MOST_UNPICKED, Embedder, Picker

READ_MORE, FIND_TOOLS = "read_more", "find_tools"

_SMALLEST_PAGE = 300
_NAMES_TOKENS = 400


def read_more(result: str, offset: int = 0, find: str = "") -> Any:
    """Use to read on in a tool result that was cut, which has a "more" field. result, offset: as given there. find:
    optional, skips to where this text next occurs. Returns the next part. Fails if the result is from an earlier turn
    or the text does not occur."""
    return get_runtime().context.tools.pages.read(result, offset, find)  # type: ignore[attr-defined]


def find_tools(query: str) -> Any:
    """You see only some of the tools. Use this when none of them fits, before saying that you cannot do something.
    query: what the tool should do, or its name. Returns the best matches, which you can then call, and the names of
    the others."""
    return get_runtime().context.tools.find(query)  # type: ignore[attr-defined]


def _embedder(memory: Memory) -> Embedder | None:
    """Recall's. If it is still to be downloaded, that starts in the background."""
    if not (standby := services_of(memory).recall._embedder):
        return None
    standby.fetch()
    return standby.get()


class Toolbox:
    def __init__(self, memory: Memory, tools: Sequence[AnyTool], own: Sequence[AnyTool], budget: int) -> None:
        """The agent's `own` tools are not counted, and always shown."""
        self.given = by_name(tools)
        self.own = by_name(own)
        helpers = by_name([read_more, find_tools])
        for helper in helpers.values():
            helper.description = " ".join(helper.description.split())
        if clash := next((name for name in self.given if name in (*self.own, *helpers, ERASURE)), None):
            raise InputError(f"The agent has a tool of its own named {clash}. Rename yours.")
        self.picker: Picker | None = None
        if len(self.given) > MOST_UNPICKED:
            self.picker = Picker(list(self.given.values()), partial(_embedder, memory))
            helpers[FIND_TOOLS].description += f" The tools: {cut(', '.join(self.given), _NAMES_TOKENS)}"
        else:
            del helpers[FIND_TOOLS]
        ours = self.own | helpers
        self.guard = Guard([*self.given.values(), *ours.values()], memory.settings.tool_timeout, takes_masks=ours)
        self.confirmations = Confirmations()
        self.confirms = any(map(needs_confirmation, self.guard.tools.values()))
        self.page_tokens = max(budget // 4, _SMALLEST_PAGE)

    def for_graph(self) -> list[BaseTool]:
        """The graph must not end a turn at a `return_direct` tool, which may have failed or be waiting for a yes."""
        tools = self.guard.tools.values()
        return [tool.model_copy(update={"return_direct": False}) if tool.return_direct else tool for tool in tools]
