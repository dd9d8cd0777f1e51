"""An agent's tools: what all its turns share of them, and their use in one turn."""

import asyncio
from collections.abc import Callable, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from langchain_core.tools import BaseTool
from langgraph.runtime import get_runtime

from jiyi.errors import InputError, StoreError
from jiyi.memory import Memory, confirmations
from jiyi.memory.confirmations import Confirmations, signature, spelled
from jiyi.memory.memory import services_of
from jiyi.memory.turn import Turn
from jiyi.records import Message, ToolCall
from jiyi.store.pending import ERASURE, Pending
from jiyi.text import Language
from jiyi.text.catalogue import Phrase
from jiyi.text.tokens import cut
from jiyi.tools.builtin import local_time_in
from jiyi.tools.consent import Consent, notice_of
from jiyi.tools.guard import AnyTool, Guard, as_tool, by_name, needs_confirmation
from jiyi.tools.picking import MOST_UNPICKED, Embedder, Picker
from jiyi.tools.results import ErrorCode, Pages, error_code, failure

READ_MORE, FIND_TOOLS = "read_more", "find_tools"

_SMALLEST_PAGE = 300
_NAMES_TOKENS = 400
_ABOUT_TOKENS = 40
_AFTER_HOLDING: dict[str, tuple[ErrorCode, str]] = {
    "held": (
        "needs_confirmation",
        "It has not run. The user is being asked, and only a yes as their next message runs it.",
    ),
    "busy": (
        "unavailable",
        "It has not run: the user is being asked about an erasure. Tell them to ask for this again afterwards.",
    ),
    "unsaved": (
        "unavailable",
        "It has not run, and cannot: it needs the user's yes, and this turn is not being stored (it is incognito, or"
        " memory is down). Tell the user so.",
    ),
}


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


@cache
def _helper(function: Callable[..., Any]) -> BaseTool:
    """Agents share it, since working out a function's schema is a quarter of the cost of building one."""
    tool = as_tool(function)
    tool.description = " ".join(tool.description.split())
    return tool


def _embedder(memory: Memory) -> Embedder | None:
    """Recall's. If it is still to be downloaded, that starts in the background."""
    if not (standby := services_of(memory).recall.embedder):
        return None
    standby.fetch()
    return standby.get()


class Toolbox:
    def __init__(self, memory: Memory, tools: Sequence[AnyTool], own: Sequence[AnyTool], budget: int) -> None:
        """The agent's `own` tools are not counted, and always shown."""
        self.given = by_name(tools)
        self.own = by_name(own)
        helpers = by_name(map(_helper, (read_more, find_tools)))
        if clash := next((name for name in self.given if name in (*self.own, *helpers, ERASURE)), None):
            raise InputError(Phrase("The agent has a tool of its own named {clash}. Rename yours.", clash=clash))
        self.picker: Picker | None = None
        if len(self.given) > MOST_UNPICKED:
            self.picker = Picker(list(self.given.values()), partial(_embedder, memory))
            names = cut(", ".join(self.given), _NAMES_TOKENS)
            finder = helpers[FIND_TOOLS] = helpers[FIND_TOOLS].model_copy()
            finder.description += f" The tools: {names}"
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


@dataclass(frozen=True, slots=True)
class Caller:
    """Whoever waits for a turn's answer."""

    announce: Callable[[Any], object] = lambda _: None
    """Is told of each tool call as it starts and ends, and of each change to a plan."""
    has_left: Callable[[], bool] = lambda: False
    loop: asyncio.AbstractEventLoop | None = None
    """Where a plan's async tools run."""
    stop: asyncio.Future[None] | None = None
    """Done once the user has stopped the turn. No call starts after that, and one that runs is let finish."""

    def has_stopped(self) -> bool:
        return self.stop is not None and self.stop.done()


class ToolUse:
    """The tools in one turn: which are shown, which calls must wait for a yes, and the results that were cut."""

    def __init__(self, box: Toolbox, turn: Turn, consent: Consent, caller: Caller) -> None:
        self.box, self.consent, self.caller, self._turn = box, consent, caller, turn
        self.pages = Pages(box.page_tokens)
        self._approved = dict(consent.approved)
        self._notices = list(consent.notices)
        self._picked: list[str] | None = None
        self._found: list[str] = []

    def shown(self, window: Sequence[Message]) -> set[str]:
        """The names of the tools that the model gets to see now."""
        box = self.box
        if self._picked is None:
            self._picked = [*self._pick(window), FIND_TOOLS] if box.picker else list(box.given)
        return {*self._picked, *self._found, *box.own, *([READ_MORE] if self.pages else [])}

    def find(self, query: str) -> dict[str, Any]:
        assert self.box.picker
        best, tools = self.box.picker.pick(query), self.box.given
        self._found += best
        return {
            "tools": {name: cut(" ".join(tools[name].description.split()), _ABOUT_TOKENS) for name in best},
            "others": [name for name in tools if name not in (*self._found, *(self._picked or ()))],
        }

    def must_wait(self, call: ToolCall) -> bool:
        """Whether the call needs a yes that it has not had."""
        tool = self.box.guard.tools.get(call.name)
        return bool(tool and needs_confirmation(tool) and call.id not in self._approved)

    def call(self, call: ToolCall, **options: Any) -> str:
        """Run a call, or hold it for a yes. Return its whole result. The options are `Guard.call`'s."""
        guard = self.box.guard
        if call.name not in guard.tools or not needs_confirmation(guard.tools[call.name]):
            with local_time_in(self._turn.handle.store.zone):
                return guard.call(call.name, call.args, call_id=call.id, stopped=self.caller.has_stopped, **options)
        if not (approved := self._approved.pop(call.id, None)):
            return guard.check(call.name, call.args) or self.hold(call, self.consent.language)
        result = guard.call(call.name, approved.args, call_id=call.id, confirmed=True, **options)
        if error_code(result) == "outcome_unknown":
            self._notices.append((approved, notice_of("unknown", approved, self.consent.language)))
        else:
            with suppress(StoreError):  # It matters only after a crash, and then the outcome counts as unknown.
                confirmations.record(self._turn.question, approved, result)
        return result

    def hold(self, call: ToolCall, language: Language) -> str:
        """Have the call wait for a yes. Return what the model is told in the place of its result."""
        mine = signature(call.name, call.args)
        if any(signature(ran.name, ran.args) == mine for ran in self.consent.approved.values()):
            return failure("repeated", "This call has just run, and runs only once. Use its result.")
        store = partial(self.box.confirmations.hold, self._turn.question, call.name, call.args, language)
        try:
            outcome = self._turn.waiting.add(call.name, call.args, store)
        except StoreError:
            outcome = "unsaved"
        return failure(*_AFTER_HOLDING[outcome])

    @property
    def held(self) -> list[Pending]:
        """The tool calls that this turn has put to wait."""
        return [call for call in self._turn.waiting.calls if call.name != ERASURE]

    def ask_for_yes(self) -> str:
        """The question about the calls that wait. The answer must show it, since a yes will now count."""
        self._turn.waiting.show()
        calls = "\n".join(f"- {spelled(call.name, call.args)}" for call in self.held)
        question = Phrase(
            'I need your confirmation to run:\n{calls}\nReply "yes" to go ahead. Any other reply cancels it.',
            calls=calls,
        )
        return question.into(self.held[0].language)

    def give_up_unused(self) -> list[Pending]:
        """The approved calls that have not run. Now they never will."""
        unused, self._approved = list(self._approved.values()), {}
        return unused

    def notices(self, explained: Set[str]) -> list[str]:
        """What became of the calls that waited, but for the started ones that the `explained` messages led to."""
        untold = [call for call in self.consent.started if f"m{call.message_id}" in explained]
        return [text for call, text in self._notices if call not in untold]

    def storable(self, text: str) -> str:
        """The user is shown a call as it is. In running text, a secret among its arguments could escape masking."""
        for call in (*self.held, *self.consent.approved.values()):
            masked = self._turn.question.masker.within(call.args)
            text = text.replace(spelled(call.name, call.args), spelled(call.name, masked))
        return text

    def _pick(self, window: Sequence[Message]) -> list[str]:
        assert self.box.picker
        last = [message for message in window if message.round == window[-1].round]
        used = [call.name for message in last for call in message.tool_calls]
        return self.box.picker.pick(self._turn.question.message.text, last[0].text if last else "", used)
