"""The tools with which a model records, looks up and proposes to erase. The run says whose memory it is."""

from collections.abc import Callable
from functools import cache

from langchain_core.tools import BaseTool, StructuredTool

from jiyi.errors import InputError, StoreError
from jiyi.memory import deliberate
from jiyi.memory.turn import Turn
from jiyi.text.prompts import ONLY_WAY
from jiyi.tools.results import Data, ToolError, result_of

_RECORD = (
    "Store one lasting fact that the user stated, in their language and words. quote: their exact words, if not in"
    " their last message. temporary: it holds only for today. Refused unless the user's words bear it out."
)
_RETRIEVE = "Search all that the user has said before, when the prompt lacks it. Returns dated lines, or none."
_FORGET = (
    "Use when the user wants you to forget something about them; not to edit a text, an order or anything else."
    ' subject: the stored fact or the clause that they once said, quoted; or "everything about NAME", "this'
    ' conversation" or "everything". It erases nothing: they are shown what would go, and asked.'
)
_ASKED = (
    "Nothing is erased yet. A question that shows what would go will follow your answer, so answer only the rest of"
    " their message, or say in a few words that you need their yes."
)


@cache
def memory_tools(turn: Callable[[], Turn], *, alone: bool = False) -> list[BaseTool]:
    """`turn` returns the turn that is calling. The tools are `alone` if no rule keeps facts beside them."""

    def record_to_memory(content: str, quote: str = "", temporary: bool = False) -> str:
        return _result(lambda: {"stored": deliberate.record(turn(), content, quote, temporary).text})

    def retrieve_from_memory(query: str) -> str:
        return _result(lambda: {"found": deliberate.retrieve(turn(), query)})

    def forget_from_memory(subject: str) -> str:
        def work() -> Data:
            deliberate.propose_erasure(turn(), subject)
            return {"proposed": _ASKED}

        return _result(work)

    return [
        StructuredTool.from_function(record_to_memory, description=_RECORD + ONLY_WAY * alone),
        StructuredTool.from_function(retrieve_from_memory, description=_RETRIEVE),
        StructuredTool.from_function(forget_from_memory, description=_FORGET),
    ]


def _result(work: Callable[[], Data]) -> str:
    def explained() -> Data:
        try:
            return work()
        except InputError as error:
            raise ToolError("invalid_input", str(error)) from None
        except StoreError:
            raise ToolError("unavailable", "The memory cannot be reached. Say so.") from None

    return result_of(explained)
