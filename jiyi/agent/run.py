"""A turn inside a LangChain graph: each prompt gets the memory, and each model call goes into the trace."""

import asyncio
import time
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage

from jiyi.agent import prompt
from jiyi.agent.messages import calls_made, from_archive, own_step, spoken_text, steps_of, to_archive, with_content
from jiyi.agent.models import context_size, full_text, is_overflow, name_of
from jiyi.errors import ModelError
from jiyi.memory.prompt import alternating, with_text
from jiyi.memory.traces import OWN
from jiyi.memory.turn import Turn, TurnAnswer
from jiyi.plans import Plan
from jiyi.plans.advance import Progress
from jiyi.records import Hit, ToolCall
from jiyi.text.catalogue import Phrase, message_of
from jiyi.text.tokens import count_tokens
from jiyi.tools.results import error_code, findings, gist
from jiyi.tools.toolbox import ToolUse

_CUT = Phrase("The message or a tool's result was too long for the model, which saw only its start and its end.")
_LEAST_MEMORY = 500
"""Tokens that a shrunken prompt still has for the name and the safety facts."""
_LEAST_OWN = 200


class Stopped(BaseException):
    """Ends a turn that was stopped before it had done anything. It is no failure, so nothing may handle it as one."""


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
    """What the middleware does around each model call, in any graph.

    The question and the steps that follow it go whole, and each prompt begins with the last one. Only a refusal
    changes that.
    """

    def __init__(self, turn: Turn) -> None:
        self.turn = turn
        self._own: Sequence[AnyMessage] = ()
        """The turn's own messages in the last prompt, as far as they may be cut."""
        self._own_room: int | None = None
        """The tokens to which they are cut."""
        self._unthinking: set[str | None] = set()
        """The ids of the steps whose thinking the model will not have back."""

    def direct_answer(self, request: ModelRequest) -> str | None:
        """Memory's own answer, if no model is needed for it."""
        return self.turn.direct_answer

    def prepare(self, request: ModelRequest) -> ModelRequest:
        """The request with memory in it. The first call recalls."""
        told, steps = [request.system_message, *request.messages], steps_of(request.messages)
        room = self.turn.room(prompt.instructions_of(told))  # A shrunken budget has allowed for these already.
        context = self.turn.recall_for_client() if self.turn.has_shrunk else self.turn.recall(room)
        self.turn.steps = to_archive(steps, context.now)
        own = self._as_accepted(context.recalled_block, [HumanMessage(self.turn.question.text), *steps])
        messages = [*map(from_archive, alternating(context.window)), *own]
        return request.override(system_message=prompt.system_message(told, context), messages=messages)

    def _as_accepted(self, recalled: str, own: Sequence[AnyMessage], at: int = 0) -> list[AnyMessage]:
        """The turn's own messages, less what the model has refused. The one `at` is the question."""
        self._own = own
        own = [prompt.without_thinking(one) if one.id in self._unthinking else one for one in own]
        own = own if self._own_room is None else prompt.shortened(own, self._own_room)
        own[at] = with_content(own[at], with_text(own[at].content, recalled))
        return own

    def adapt(self, error: BaseException, sent: ModelRequest) -> bool:
        """Change what the model has refused, if that is known. Return whether to try again."""
        if is_thinking_refused(error):
            thinking = {one.id for one in sent.messages if prompt.without_thinking(one) != one} - self._unthinking
            self._unthinking |= thinking
            return bool(thinking)
        return is_overflow(error) and self._shrink(_size(sent), context_size(error))

    def _shrink(self, size: int, limit: int | None) -> bool:
        """The memory makes way first. If that is not enough, the turn's own messages are halved until they fit."""
        if self.turn.has_shrunk:
            return self._halve_own(limit)
        memory = self.turn.context.tokens - count_tokens(self.turn.context.query) if self.turn.context else 0
        fitting, others = min(size, limit or size) // 2, size - memory
        self.turn.shrink(min(max(fitting - others, min(fitting, _LEAST_MEMORY)), self.turn.budget))
        if limit and others > 2 * limit:  # Trying without a cut would be in vain.
            self._halve_own(limit)
        return True

    def _halve_own(self, limit: int | None) -> bool:
        size = prompt.tokens_in(one for one in self._own if prompt.is_cuttable(one))
        room = min(size, limit or size, self._own_room or size) // 2
        if room < _LEAST_OWN:
            return False
        if self._own_room is None:
            self.turn.warn(_CUT)
        self._own_room = room
        return True

    def after_model_call(self, sent: ModelRequest, response: ModelResponse[Any], started: float) -> ModelResponse[Any]:
        """Trace a model call. If it is the turn's last, add what the user must be told whatever the model says."""
        answer = response.result[0]
        if not isinstance(answer, AIMessage):
            return response
        calls, usage = calls_made([answer]), answer.usage_metadata
        if response.structured_response is not None:  # The call that holds it comes with its result, and is no tool's.
            calls = [call for call in calls_made(cast(list[AnyMessage], response.result)) if call.result is None]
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

    def noted(self, request: ModelRequest, response: ModelResponse[Any]) -> ModelResponse[Any]:
        """The response as the graph's state is to keep it."""
        return response

    def fail(self, error: BaseException, messages: Sequence[AnyMessage]) -> None:
        self.turn.fail(error, to_archive(steps_of(messages), self.turn.handle.now()))

    def _closed(self, answer: AIMessage) -> AIMessage:
        if not (closing := [words for words in self._closing() if words]):
            return answer
        if isinstance(answer.content, str):
            return with_content(answer, "\n\n".join([spoken_text(answer).strip(), *closing]).lstrip())
        return with_content(answer, with_text(answer.content, after="\n\n".join(["", *closing])))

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
        if not (consent.approved or progress.findings) or is_overflow(error) or is_thinking_refused(error):  # Retried.
            raise error
        self.turn.warn(message_of(error))
        language = progress.plan.language if progress.plan else consent.language
        results = progress.findings or findings(calls_made(steps))
        return own_step(Phrase("This was run, but the model then failed:\n{results}", results=results).into(language))

    async def unless_stopped(self, call: Coroutine[Any, Any, ModelResponse[Any]]) -> ModelResponse[Any] | None:
        """The model's response, or None as soon as the user stops the turn."""
        if (stop := self.tools.caller.stop) is None:
            return await call
        answering = asyncio.create_task(call)
        try:
            if not stop.done():
                either: list[asyncio.Future[Any]] = [answering, stop]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            return None if stop.done() else answering.result()
        finally:
            answering.cancel()

    def stopped(self, steps: Sequence[AnyMessage]) -> AIMessage:
        """What has run is stored as the answer, so that neither the user nor the model takes it for undone."""
        if not (results := self._progress.findings or findings(calls_made(steps))):
            raise Stopped
        told = Phrase("I was stopped, but this had already run:\n{results}", results=results)
        return own_step(told.into(self.turn.language))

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
    return prompt.tokens_in([request.system_message, *request.messages])


def is_thinking_refused(error: BaseException) -> bool:
    """As after a shrunken prompt, a tool that was found in mid-turn, or a run that another process resumed."""
    said = full_text(error).lower()
    return "thinking" in said and ("signature" in said or "different conversation" in said)
