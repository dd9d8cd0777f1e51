"""A turn inside a LangChain graph: each prompt gets the memory, and each model call goes into the trace."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage

from jiyi.agent import prompt
from jiyi.agent.messages import calls_made, own_step, spoken_text, steps_of, to_archive
from jiyi.agent.models import context_size, is_overflow, name_of
from jiyi.errors import ModelError
from jiyi.memory.traces import OWN
from jiyi.memory.turn import Turn, TurnAnswer
from jiyi.plans import Plan
from jiyi.plans.advance import Progress
from jiyi.records import Hit, ToolCall
from jiyi.text.catalogue import Phrase, message_of
from jiyi.text.tokens import count_tokens
from jiyi.tools.results import error_code, findings, gist
from jiyi.tools.toolbox import ToolUse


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


@dataclass(frozen=True)
class AgentAnswer(TurnAnswer):
    plan: Plan | None = None


class Run:
    """What the middleware does around each model call, in any graph."""

    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self._has_shrunk = False

    def prepare(self, request: ModelRequest) -> ModelRequest:
        """The request with memory in it. The first call recalls."""
        instructions = prompt.instructions_of([request.system_message, *request.messages])
        room = self.turn.room(instructions)
        context, steps = self.turn.recall(room), steps_of(request.messages)
        self.turn.steps = to_archive(steps, context.now)
        messages = prompt.conversation(context, request.messages[-len(steps) - 1], steps, room)
        return request.override(system_message=prompt.system_message(instructions, context), messages=messages)

    def shrink(self, error: BaseException, sent: ModelRequest) -> bool:
        """After a prompt that the model found too long, halve it. Return whether to try again, which is once."""
        if self._has_shrunk or not is_overflow(error):
            return False
        self._has_shrunk = True
        self.turn.shrink(min(_size(sent), context_size(error) or self.turn.budget) // 2)
        return True

    def after_model_call(self, sent: ModelRequest, response: ModelResponse[Any], started: float) -> ModelResponse[Any]:
        """Trace a model call. If it is the turn's last, add what the user must be told whatever the model says."""
        answer = response.result[0]
        if not isinstance(answer, AIMessage):
            return response
        calls, usage = calls_made([answer]), answer.usage_metadata
        if answer.response_metadata.get("model_name") == OWN:
            self.turn.trace.model_call(OWN, started, (0, 0), calls)
        elif usage:
            self.turn.trace.model_call(
                name_of(sent.model), started, (usage["input_tokens"], usage["output_tokens"]), calls
            )
        else:
            estimate = _size(sent), count_tokens(spoken_text(answer))
            self.turn.trace.model_call(name_of(sent.model), started, estimate, calls, estimated=True)
        return response if calls else replace(response, result=[self._closed(answer), *response.result[1:]])

    def fail(self, error: BaseException, messages: Sequence[AnyMessage]) -> None:
        self.turn.fail(error, to_archive(steps_of(messages), self.turn.handle.now()))

    def _closed(self, answer: AIMessage) -> AIMessage:
        if not (closing := [words for words in self._closing() if words]):
            return answer
        return answer.model_copy(update={"content": "\n\n".join([spoken_text(answer).strip(), *closing]).lstrip()})

    def _closing(self) -> list[str]:
        return [self.turn.closing()]


class AgentRun(Run):
    """A run of `Agent`'s own graph, whose context it is. Confirmations and plans may decide some of its steps."""

    def __init__(self, turn: Turn, tools: ToolUse, progress: Progress) -> None:
        super().__init__(turn)
        self.tools, self._progress = tools, progress

    def first_messages(self, instructions: str) -> list[AnyMessage]:
        """What the graph starts from: the question, and the calls that a plan has made for it."""
        told = [SystemMessage(text) for text in (instructions, self._progress.note) if text]
        return [*told, HumanMessage(self.turn.question.message.text), *self._plan_steps()]

    def answer_without_model(self) -> AgentAnswer | None:
        """As for a plan that has a question, or a no to a call that waited."""
        consent, text = self.tools.consent, self._progress.answer
        if text is None and (self._progress.findings is not None or consent.approved or not consent.is_answer):
            return None
        self.turn.trace.model_call(OWN, time.perf_counter(), (0, 0))
        return self.to_answer([*self._plan_steps(), self._closed(own_step(text or ""))])

    def own_step(self, steps: Sequence[AnyMessage]) -> AIMessage | None:
        """The graph's next step, if code decides it and not the model. `steps` are the turn's so far."""
        tools = self.tools
        if not steps:
            approved = tools.consent.approved if self._progress.plan is None else {}
            calls = [ToolCall(id, call.name, call.args) for id, call in approved.items()]
            return own_step(calls=calls) if calls else None
        if tools.held:
            return own_step(tools.ask_for_yes())
        last = calls_made(steps[max(at for at, step in enumerate(steps) if isinstance(step, AIMessage)) :])
        if last and all(not error_code(c.result or "") and tools.box.guard.tools[c.name].return_direct for c in last):
            return own_step("\n".join(gist(call.result or "") for call in last))
        return None

    def despite(self, error: ModelError, steps: Sequence[AnyMessage]) -> AIMessage:
        """After a confirmed call or a plan, an error would lead the user to ask for it again. Else it is raised."""
        consent, progress = self.tools.consent, self._progress
        if not (consent.approved or progress.findings) or is_overflow(error):  # That is retried with less.
            raise error
        self.turn.warn(message_of(error))
        language = progress.plan.language if progress.plan else consent.language
        results = progress.findings or findings(calls_made(steps))
        return own_step(Phrase("This was run, but the model then failed:\n{results}", results=results).into(language))

    def to_answer(self, messages: Sequence[AnyMessage]) -> AgentAnswer:
        """The graph's last messages, as the turn takes them."""
        steps, progress = to_archive(steps_of(messages), self.turn.handle.now()), self._progress
        return AgentAnswer(
            steps,
            progress.stored_answer or self.tools.storable(steps[-1].text),
            is_withheld=progress.stored_answer is not None,
            reported=self.tools.consent.started,
            plan=progress.plan,
        )

    def _plan_steps(self) -> list[AnyMessage]:
        calls = self._progress.calls
        results = (ToolMessage(call.result or "", tool_call_id=call.id, name=call.name) for call in calls)
        return [own_step(calls=calls), *results] if calls else []

    def _closing(self) -> list[str]:
        return [*self.tools.notices(self._progress.explained), *self._progress.remarks, self.turn.closing()]


def _size(request: ModelRequest) -> int:
    return sum(count_tokens(spoken_text(message)) for message in (request.system_message, *request.messages) if message)
