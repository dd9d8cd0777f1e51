"""The loop of tool calls: each runs under the guard, errors go back to the model, and the loop always ends.

LangChain's middleware for limits and retries is not used: the first adds graph nodes to every turn and ends one with
no findings, and the second has no timeout.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, AnyMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.types import Command

from jiyi import records
from jiyi.agent.messages import calls_made, last_question, spoken_text, steps_of
from jiyi.agent.models import ModelGuard, name_of
from jiyi.agent.run import AgentRun
from jiyi.errors import ModelError
from jiyi.memory.confirmations import signature
from jiyi.settings import Settings
from jiyi.text import language_of
from jiyi.text.catalogue import Phrase
from jiyi.tools.guard import Guard, awaited
from jiyi.tools.results import error_code, failure, findings, new_id, with_lessons
from jiyi.tools.toolbox import READ_MORE

MAX_STEPS = 8
MOST_REPEATS = 2

_UNREADABLE = "unreadable_arguments"

Outcome = ToolMessage | Command[Any]


class _Probe(BaseTool):
    """Stands in for a tool, to learn which arguments the graph injects into it."""

    name: str = "probe"
    description: str = ""

    def invoke(self, input: Any, config: Any = None, **kwargs: Any) -> ToolMessage:
        return ToolMessage("", artifact=input["args"], tool_call_id=input["id"])

    async def ainvoke(self, input: Any, config: Any = None, **kwargs: Any) -> ToolMessage:
        return self.invoke(input)

    def _run(self) -> None:
        raise NotImplementedError


_PROBE = _Probe()


class ToolLoop(AgentMiddleware):
    """It keeps no state: all that it needs is in the turn's messages."""

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return next_step(request.state["messages"], handler(request))

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return next_step(request.state["messages"], await handler(request))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Outcome]) -> Outcome:
        return _message(request, self._result(request, _injected(handler(_probing(request)))))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Outcome]]
    ) -> Outcome:
        injected = _injected(await handler(_probing(request)))
        return _message(request, await awaited(partial(self._result, request, injected)))

    def _result(
        self,
        request: ToolCallRequest,
        injected: dict[str, Any],
        loop: asyncio.AbstractEventLoop | None = None,
        abandoned: Callable[[], bool] = lambda: False,
    ) -> str:
        call, guard = request.tool_call, Guard(request.runtime.tools, Settings.from_env().tool_timeout)
        return refusal(request) or guard.call(
            call["name"], call["args"], injected=injected, call_id=call["id"], loop=loop, abandoned=abandoned
        )


class AgentTools(ToolLoop):
    """The loop as `Agent` runs it. It calls the `ModelGuard` itself, since each layer of middleware costs time."""

    def __init__(self, model: ModelGuard) -> None:
        self._model = model

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        run, messages = _run_of(request), request.state["messages"]
        if step := run.own_step(steps_of(messages)):
            return next_step(messages, ModelResponse([step]))
        try:
            return next_step(messages, self._model.wrap_model_call(_with_picked_tools(request), handler))
        except ModelError as error:
            return ModelResponse([run.despite(error, steps_of(messages))])

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        run, messages = _run_of(request), request.state["messages"]
        if step := run.own_step(steps_of(messages)):
            return next_step(messages, ModelResponse([step]))
        is_slow = run.tools.box.picker  # It may embed the question.
        sent = await asyncio.to_thread(_with_picked_tools, request) if is_slow else _with_picked_tools(request)
        try:
            response = await run.unless_stopped(self._model.awrap_model_call(sent, handler))
            return next_step(messages, response or ModelResponse([run.stopped(steps_of(messages))]))
        except ModelError as error:
            return ModelResponse([run.despite(error, steps_of(messages))])

    def _result(
        self,
        request: ToolCallRequest,
        injected: dict[str, Any],
        loop: asyncio.AbstractEventLoop | None = None,
        abandoned: Callable[[], bool] = lambda: False,
    ) -> str:
        tools, asked = _run_of(request).tools, request.tool_call
        call = records.ToolCall(asked["id"] or "", asked["name"], asked["args"])
        if call.name in tools.box.given:  # The run is no business of other people's tools.
            outside = replace(request.runtime, context=None)
            injected = {name: outside if value is request.runtime else value for name, value in injected.items()}
        if tools.must_wait(call):  # Announced, it would look as if it had run.
            return refusal(request) or tools.call(call)
        tools.caller.announce(call)
        result = refusal(request) or tools.pages.first(
            tools.call(call, injected=injected, loop=loop, abandoned=lambda: abandoned() or tools.caller.has_left())
        )
        tools.caller.announce(replace(call, result=result))
        return with_lessons(result, _run_of(request).turn.lessons_about(call.name))


class OneLayer(AgentMiddleware):
    """Two middlewares that only wrap calls, as one. LangChain sets up a trace for each layer of each call."""

    def __init__(self, outer: AgentMiddleware, inner: AgentMiddleware) -> None:
        self._outer, self._inner = outer, inner

    def wrap_model_call(self, request: ModelRequest, handler: Any) -> Any:
        return self._outer.wrap_model_call(request, partial(cast(Any, self._inner.wrap_model_call), handler=handler))

    async def awrap_model_call(self, request: ModelRequest, handler: Any) -> Any:
        inner = partial(cast(Any, self._inner.awrap_model_call), handler=handler)
        return await self._outer.awrap_model_call(request, inner)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Any) -> Outcome:
        return self._outer.wrap_tool_call(request, partial(self._inner.wrap_tool_call, handler=handler))

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Any) -> Outcome:
        return await self._outer.awrap_tool_call(request, partial(self._inner.awrap_tool_call, handler=handler))


def _run_of(request: ModelRequest | ToolCallRequest) -> AgentRun:
    return cast(AgentRun, request.runtime.context)


def _with_picked_tools(request: ModelRequest) -> ModelRequest:
    run = _run_of(request)
    hidden = run.tools.box.guard.tools.keys() - run.tools.shown(run.turn.context.window if run.turn.context else ())
    if "claude" in name_of(request.model).lower():  # It refuses its own thinking if the tools have changed since.
        hidden -= {READ_MORE}
    return request.override(tools=[tool for tool in request.tools if getattr(tool, "name", "") not in hidden])


def refusal(request: ToolCallRequest) -> str | None:
    """The result of a call that is unreadable, or is made for the third time."""
    call, messages = request.tool_call, request.state["messages"]
    if _UNREADABLE in call["args"]:
        return failure("invalid_input", "The arguments are not valid JSON. Call the tool again.")
    mine = signature(call["name"], call["args"])
    same = [made for made in calls_made(messages[last_question(messages) :]) if signature(made.name, made.args) == mine]
    if any(made.id == call["id"] and made.result is None for made in same[MOST_REPEATS:]):
        return failure("repeated", "This call has been made twice already. Use those results, or answer the user.")
    return None


def next_step(messages: Sequence[AnyMessage], response: ModelResponse[Any]) -> ModelResponse[Any]:
    """The model's answer, with its calls made fit to run, or in its place what was found if the loop must end."""
    answer = response.result[0]
    if not isinstance(answer, AIMessage) or not (answer.tool_calls or answer.invalid_tool_calls):
        return response
    # A call whose arguments are not JSON would end the turn. As an ordinary call it gets an error to correct.
    asked = [(call["id"], call["name"], call["args"]) for call in answer.tool_calls]
    asked += [(call["id"], call["name"] or "", {_UNREADABLE: call["args"]}) for call in answer.invalid_tool_calls]
    calls: dict[str, ToolCall] = {}
    for given, name, args in asked:
        fresh = given if given and given not in calls else new_id()
        calls[fresh] = ToolCall(id=fresh, name=name, args=args, type="tool_call")

    question, *steps = messages[last_question(messages) :]
    made = calls_made(steps)
    refused = {signature(call.name, call.args) for call in made if error_code(call.result or "") == "repeated"}
    insists = all(signature(name, args) in refused for _, name, args in asked)
    if insists or sum(isinstance(step, AIMessage) for step in steps) >= MAX_STEPS:
        found = findings(call for call in made if error_code(call.result or "") != "repeated")
        if insists:
            notice = Phrase(
                "I stopped because I kept making the same tool call. So far I found:\n{results}", results=found
            )
        else:
            notice = Phrase(
                "I stopped after {steps} tool steps without finishing. So far I found:\n{results}",
                steps=MAX_STEPS,
                results=found,
            )
        stop = AIMessage(notice.into(language_of(spoken_text(question)[:500])), usage_metadata=answer.usage_metadata)
        return ModelResponse([stop])
    return ModelResponse([answer.model_copy(update={"tool_calls": list(calls.values()), "invalid_tool_calls": []})])


def _probing(request: ToolCallRequest) -> ToolCallRequest:
    return request.override(tool=_PROBE, tool_call={**request.tool_call, "args": {}})


def _injected(probed: Outcome) -> dict[str, Any]:
    return dict(probed.artifact or {}) if isinstance(probed, ToolMessage) else {}


def _message(request: ToolCallRequest, result: str) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(
        result, tool_call_id=call["id"], name=call["name"], status="error" if error_code(result) else "success"
    )
