"""The tools in one turn: which are shown, what waits for a yes, and the results that were cut."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage

from jiyi.agent.consent_turn import ConsentTurn
from jiyi.agent.messages import calls_made, gist, own_step
from jiyi.agent.toolbox import FIND_TOOLS, READ_MORE, Toolbox
from jiyi.memory.turn import Turn
from jiyi.records import Message, ToolCall
from jiyi.text.tokens import cut
from jiyi.tools.guard import needs_confirmation
from jiyi.tools.results import Pages, error_code

_ABOUT_TOKENS = 40


class ToolTurn:
    def __init__(self, box: Toolbox, turn: Turn) -> None:
        self._box, self._turn = box, turn
        self.pages = Pages(box.page_tokens)
        self.consent = ConsentTurn(box.confirmations, turn)
        self.said: AIMessage | None = None
        """The whole answer, where a plan has settled it."""
        self.findings: str | None = None
        """What a plan has found, in words that stand if the model then fails."""
        self._picked: list[str] | None = None
        self._found: list[str] = []

    def own_step(self, steps: Sequence[AnyMessage]) -> AIMessage | None:
        """The next step, if code decides it and not the model. `steps` are the turn's so far."""
        if self.said or (self.findings is not None and not steps):
            return self.said
        if not steps:
            return self.consent.opening() if self._box.confirms or self.consent.may_be_answer else None
        if self.consent.pending:
            return self.consent.asking()
        last = calls_made(steps[max(at for at, step in enumerate(steps) if isinstance(step, AIMessage)) :])
        if last and all(not error_code(c.result or "") and self._box.guard.tools[c.name].return_direct for c in last):
            return own_step("\n".join(gist(call.result or "") for call in last))
        return None

    def shown(self, window: Sequence[Message]) -> set[str]:
        """The names of the tools that the model gets to see now."""
        box = self._box
        if self._picked is None:
            self._picked = [*self._pick(window), FIND_TOOLS] if box.picker else list(box.given)
        return {*self._picked, *self._found, *box.own, *([READ_MORE] if self.pages else [])}

    def find(self, query: str) -> dict[str, Any]:
        assert self._box.picker
        best, tools = self._box.picker.pick(query), self._box.given
        self._found += best
        return {
            "tools": {name: cut(" ".join(tools[name].description.split()), _ABOUT_TOKENS) for name in best},
            "others": [name for name in tools if name not in (*self._found, *(self._picked or ()))],
        }

    def must_wait(self, call: ToolCall) -> bool:
        """Whether the call needs a yes that it has not had."""
        tool = self._box.guard.tools.get(call.name)
        return bool(tool and needs_confirmation(tool) and not self.consent.is_approved(call))

    def call(self, call: ToolCall, **options: Any) -> str:
        """Run a call, or hold it for a yes. The options are `Guard.call`'s."""
        return self.pages.first(self.whole_result(call, **options))

    def whole_result(self, call: ToolCall, **options: Any) -> str:
        guard = self._box.guard
        if call.name not in guard.tools or not needs_confirmation(guard.tools[call.name]):
            result = guard.call(call.name, call.args, call_id=call.id, **options)
        elif approved := self.consent.take(call):
            result = guard.call(call.name, approved.args, call_id=call.id, confirmed=True, **options)
            self.consent.record(approved, result)
        else:
            result = guard.check(call.name, call.args) or self.consent.hold(call)
        return result

    def _pick(self, window: Sequence[Message]) -> list[str]:
        assert self._box.picker
        last = [message for message in window if message.round == window[-1].round]
        used = [call.name for message in last for call in message.tool_calls]
        return self._box.picker.pick(self._turn.question.text, last[0].text if last else "", used)
