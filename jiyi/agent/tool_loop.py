"""Keeping the loop of tool calls going through errors, and ending it at its limit."""

import uuid
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

from jiyi.agent.messages import last_question, spoken_text
from jiyi.language.text import clean, language_of
from jiyi.language.tokens import cut
from jiyi.tools.results import ErrorCode, failure

MAX_STEPS = 8

_UNREADABLE = "unreadable_arguments"
_STOPPED = {
    "en": "I stopped after {steps} tool steps without finishing. So far I found:",
    "zh": "我调用了 {steps} 步工具仍未完成，先停在这里。目前查到的是：",
}

Outcome = ToolMessage | Command[Any]


class ToolLoop(AgentMiddleware):
    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return _next_step(request.state["messages"], handler(request))

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return _next_step(request.state["messages"], await handler(request))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Outcome]) -> Outcome:
        try:
            return _refusal(request.tool_call) or _cleaned(handler(request))
        except Exception as error:
            return _crash(request.tool_call, error)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Outcome]]
    ) -> Outcome:
        try:
            return _refusal(request.tool_call) or _cleaned(await handler(request))
        except Exception as error:
            return _crash(request.tool_call, error)


def _next_step(messages: Sequence[AnyMessage], response: ModelResponse[Any]) -> ModelResponse[Any]:
    answer = response.result[0]
    if not isinstance(answer, AIMessage) or not (answer.tool_calls or answer.invalid_tool_calls):
        return response
    question, *steps = messages[last_question(messages) :]
    if sum(isinstance(step, AIMessage) for step in steps) >= MAX_STEPS:
        results = (f"- {step.name}: {cut(spoken_text(step), 150)}" for step in steps if isinstance(step, ToolMessage))
        heading = _STOPPED[language_of(spoken_text(question)[:500])].format(steps=MAX_STEPS)
        return ModelResponse([AIMessage("\n".join([heading, *dict.fromkeys(results)]))])
    # A call whose arguments are not JSON would end the turn. As an ordinary call it gets an error to correct.
    calls = [(call["id"], call["name"], call["args"]) for call in answer.tool_calls]
    calls += [(call["id"], call["name"] or "", {_UNREADABLE: call["args"]}) for call in answer.invalid_tool_calls]
    tool_calls = [
        ToolCall(id=id or uuid.uuid4().hex[:9], name=name, args=args, type="tool_call") for id, name, args in calls
    ]
    return ModelResponse([answer.model_copy(update={"tool_calls": tool_calls, "invalid_tool_calls": []})])


def _refusal(call: ToolCall) -> ToolMessage | None:
    if _UNREADABLE not in call["args"]:
        return None
    return _error(call, "invalid_input", "The arguments are not valid JSON. Call the tool again.")


def _crash(call: ToolCall, error: Exception) -> ToolMessage:
    if isinstance(error, GraphBubbleUp):  # not a failure: LangGraph's way to pause
        raise error
    return _error(call, "failed", clean(f"{type(error).__name__}: {error}")[:500])


def _error(call: ToolCall, code: ErrorCode, message: str) -> ToolMessage:
    return ToolMessage(failure(code, message), tool_call_id=call["id"], name=call["name"], status="error")


def _cleaned(outcome: Outcome) -> Outcome:
    if isinstance(outcome, ToolMessage) and isinstance(outcome.content, str):
        outcome.content = clean(outcome.content)
    return outcome
