"""One turn in progress: its memory, its prompt, and the record of its steps."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, BaseMessage

from jiyi.agent import prompt
from jiyi.agent.failures import context_size, is_overflow, name_of
from jiyi.agent.messages import OWN, calls_made, last_question, spoken_text, to_archive
from jiyi.agent.tool_turn import ToolTurn
from jiyi.errors import JiyiError
from jiyi.memory import Context, traces, window
from jiyi.memory.archive import Round, in_turns
from jiyi.memory.confirmations import as_call
from jiyi.memory.context import SMALLEST_BUDGET
from jiyi.memory.summary import Writer
from jiyi.memory.turn import Turn
from jiyi.plans import Plan
from jiyi.plans.telling import traced
from jiyi.records import Hit, Message, ToolCall
from jiyi.text.prompts import prompt as wording
from jiyi.text.tokens import count_tokens, cut

if TYPE_CHECKING:
    from jiyi.agent.streaming import Listener

_SHRUNK = "The prompt was too long for the model, so this answer drew on less memory. Lower JIYI_BUDGET."


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    recalled: list[Hit] = field(default_factory=list)
    """What was looked up in long-term memory for this turn, the best first."""
    tool_calls: list[ToolCall] = field(default_factory=list)
    plan: Plan | None = None
    """The plan that the turn made, ran or told of, as it stood at the end."""
    warnings: list[str] = field(default_factory=list)
    """What went wrong without costing the answer, such as a turn that could not be saved."""
    pending: list[ToolCall] = field(default_factory=list)
    """The calls, or the erasure, that wait for a yes as the user's next message. `confirm` takes their ids."""

    def __str__(self) -> str:
        return self.text


class Run:
    def __init__(self, turn: Turn, budget: int, writer: Writer | None, tools: ToolTurn | None = None) -> None:
        self.turn, self.budget, self._writer, self.tools = turn, budget, writer, tools
        self.listener: Listener | None = None
        self.plan: Plan | None = None
        self.stored_answer: str | None = None
        """If set, it is stored in the place of the answer, the calls and their trace."""
        self._context: Context | None = None
        self._earlier: list[Round] | None = None
        self._shrunk = False
        self._started = self._step_started = time.perf_counter()
        self._trace: dict[str, Any] = {"recalled": [], "steps": []}
        self._tool_ms: dict[str, float] = {}
        self.text = turn.question.text

    @property
    def window(self) -> Sequence[Message]:
        return self._context.window if self._context else ()

    @property
    def is_abandoned(self) -> bool:
        return bool(self.listener and self.listener.abandoned)

    def announce(self, event: ToolCall | Plan) -> None:
        if self.listener:
            self.listener.event(event)

    def begin(self, messages: Sequence[AnyMessage]) -> str | None:
        """Save the question, once. Return memory's own answer, if it has one and so no model is to be asked."""
        if self._earlier is None:
            self._earlier = in_turns(to_archive(messages[: last_question(messages)], self.turn.question.at))
            asked = [whole[0].text for whole in self._earlier if whole[0].role == "user"]
            self.turn.follows = asked[-1] if asked else None
            self.turn.save_question(self._earlier)
        return self.turn.answer

    def prepare(self, request: ModelRequest) -> ModelRequest:
        """The request with memory in it. The first call recalls."""
        at = last_question(request.messages)
        instructions = prompt.instructions_of([request.system_message, *request.messages])
        budget = self._room(instructions)
        if self._context is None:
            self.begin(request.messages)
            self._context = self._recall(budget, self._earlier or [])
        messages = prompt.conversation(self._context, request.messages[at], request.messages[at + 1 :], budget)
        self._step_started = time.perf_counter()
        return request.override(system_message=prompt.system_message(instructions, self._context), messages=messages)

    def recall_ahead(self, instructions: str) -> Context:
        """For a plan, which needs the memory before the first prompt does. A part of the budget is left for it."""
        if self._context is None:
            self._context = self._recall(max(self._room(instructions) * 3 // 4, SMALLEST_BUDGET), [])
        return self._context

    def record_calls(self, calls: Sequence[ToolCall]) -> None:
        """Those that a plan made, with no model call behind them."""
        step = {"model": OWN, "ms": _ms_since(self._started), "tokens_in": 0, "tokens_out": 0, "estimated": False}
        self._trace["steps"].append(step | {"calls": [{"id": c.id, "name": c.name, "args": c.args} for c in calls]})

    def record_planning(self, model: str, started: float, sent: str, answer: str) -> None:
        sizes = {"tokens_in": count_tokens(sent), "tokens_out": count_tokens(answer), "estimated": True}
        self._trace["steps"].append({"model": model, "ms": _ms_since(started), **sizes, "calls": [], "for_plan": True})

    def shrink(self, error: BaseException, sent: ModelRequest) -> bool:
        """After a prompt that the model found too long, halve it. Return whether to try again, which is once."""
        if self._shrunk or not is_overflow(error):
            return False
        self.budget = min(_size(sent) // 2, (context_size(error) or self.budget) // 2)
        self._context, self._shrunk = None, True
        return True

    def record_step(self, sent: ModelRequest, answer: BaseMessage) -> None:
        usage = answer.usage_metadata if isinstance(answer, AIMessage) else None
        calls = answer.tool_calls if isinstance(answer, AIMessage) else []
        if is_own := answer.response_metadata.get("model_name") == OWN:
            usage = {"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}
        self._trace["steps"].append(
            {
                "model": OWN if is_own else name_of(sent.model),
                "ms": _ms_since(self._step_started),
                "tokens_in": usage["input_tokens"] if usage else _size(sent),
                "tokens_out": usage["output_tokens"] if usage else count_tokens(spoken_text(answer)),
                "estimated": not usage,
                "calls": [{"id": call["id"], "name": call["name"], "args": call["args"]} for call in calls],
            }
        )

    def closed(self, response: ModelResponse[Any]) -> ModelResponse[Any]:
        """The response, and if it is the turn's last, the question that memory has to put after it."""
        answer = response.result[0]
        if not isinstance(answer, AIMessage) or answer.tool_calls or not (question := self.turn.forgetting.closing()):
            return response
        content = f"{spoken_text(answer)}\n\n{question}".lstrip()
        return replace(response, result=[answer.model_copy(update={"content": content}), *response.result[1:]])

    def record_tool(self, call_id: str | None, started: float) -> None:
        self._tool_ms[call_id or ""] = _ms_since(started)

    def finish(self, messages: Sequence[AnyMessage], error: BaseException | None = None) -> Reply:
        """Save the answer with the trace, or after an error the trace alone."""
        at = last_question(messages)
        self.begin(messages)  # Other middleware may have answered, or the run been resumed in another process.
        steps = messages[at + 1 :]
        calls = calls_made(steps)
        replies = [] if error else to_archive(steps, self.turn.now())
        text, consent = replies[-1].text if replies else "", self.tools.consent if self.tools else None
        if consent and replies and (storable := consent.storable(text)) != text:
            replies[-1] = replace(replies[-1], text=storable)
        trace = self._finished_trace(calls, error)
        if self.stored_answer:
            replies = [replace(last, text=self.stored_answer) for last in replies[-1:]]
            trace = {name: value for name, value in trace.items() if name != "plan"} | {"steps": []}
        self.turn.save_answer(replies, trace, self._writer)
        if consent and replies:
            consent.finish()
        recalled = list(self._context.recalled) if self._context else []
        pending = [as_call(call) for call in self.turn.pending if self.turn.has_asked]
        return Reply(text, recalled, calls, self.plan, self._warnings(), pending)

    def _warnings(self) -> list[str]:
        consent = self.tools.consent if self.tools else None
        return self.turn.warnings + [_SHRUNK] * self._shrunk + (consent.warnings if consent else [])

    def _room(self, instructions: str) -> int:
        return max(self.budget - count_tokens(instructions + wording("memory")), self.budget // 4, SMALLEST_BUDGET)

    def _recall(self, budget: int, earlier: list[Round]) -> Context:
        started = time.perf_counter()
        context = self.turn.recall(budget)
        if earlier and not (self.turn.is_saved or context.window):  # The store is down; the caller's history is not.
            kept = window.fit(earlier, budget - context.tokens, budget // 3)
            context = replace(context, window=tuple(message for whole in kept for message in whole))
        self._trace["recalled"] = traces.named(context.recalled)
        self._trace["context"] = traces.measured(context, _ms_since(started))
        return context

    def _finished_trace(self, made: list[ToolCall], error: BaseException | None) -> dict[str, Any]:
        asked = [call for step in self._trace["steps"] for call in step["calls"]]
        # A run that was resumed in another process recorded only its last calls.
        for call, outcome in zip(reversed(asked), reversed(made), strict=False):
            call |= {
                "ms": self._tool_ms.get(outcome.id),
                "result": outcome.result and cut(self.turn.masked(outcome.result), 200),
            }
        if self.plan:
            self._trace["plan"] = traced(self.plan)
        if error:
            self._trace["error"] = str(error) if isinstance(error, JiyiError) else type(error).__name__
        # A notice about the JSON files can name another user's session, so it is told once and not stored.
        if warnings := [one for one in self._warnings() if one not in self.turn._notices]:
            self._trace["warnings"] = warnings
        return self._trace | {"ms": _ms_since(self._started)}


def _size(request: ModelRequest) -> int:
    return sum(count_tokens(spoken_text(message)) for message in (request.system_message, *request.messages) if message)


def _ms_since(started: float) -> float:
    return round((time.perf_counter() - started) * 1000, 1)
