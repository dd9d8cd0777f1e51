"""The tool loop as `Agent` runs it, with the state of the turn that comes as the graph's context."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, cast

from langchain.agents.middleware import ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, AnyMessage

from jiyi.agent.failures import is_overflow
from jiyi.agent.messages import calls_made, findings, last_question, own_step
from jiyi.agent.models import ModelGuard
from jiyi.agent.run import Run
from jiyi.agent.tool_loop import ToolLoop, next_step, refusal
from jiyi.agent.tool_turn import ToolTurn
from jiyi.agent.toolbox import Toolbox
from jiyi.errors import ModelError
from jiyi.records import ToolCall
from jiyi.text.tool_notices import NOTICES


class AgentTools(ToolLoop):
    """It calls the `ModelGuard` itself, since each layer of middleware costs every turn some time."""

    def __init__(self, box: Toolbox, model: ModelGuard) -> None:
        self._box, self._model = box, model

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        sent = self._opened(request)
        try:
            response = self._model.wrap_model_call(sent, handler) if isinstance(sent, ModelRequest) else sent
        except ModelError as error:
            response = _despite(error, request)
        return _closed(request, response)

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        may_wait = self._box.confirms or self._box.picker or _turn(request)[1].consent.may_be_answer
        sent = await asyncio.to_thread(self._opened, request) if may_wait else self._opened(request)
        try:
            response = await self._model.awrap_model_call(sent, handler) if isinstance(sent, ModelRequest) else sent
        except ModelError as error:
            response = _despite(error, request)
        return _closed(request, response)

    def _opened(self, request: ModelRequest) -> ModelRequest | ModelResponse[Any]:
        """What to ask the model, or the step that needs none."""
        run, tools = _turn(request)
        if step := tools.own_step(_steps(request)):
            return ModelResponse([step])
        hidden = self._box.guard.tools.keys() - tools.shown(run.window)
        return request.override(tools=[tool for tool in request.tools if getattr(tool, "name", "") not in hidden])

    def _result(
        self,
        request: ToolCallRequest,
        injected: dict[str, Any],
        loop: asyncio.AbstractEventLoop | None = None,
        abandoned: Callable[[], bool] = lambda: False,
    ) -> str:
        run, tools = _turn(request)
        call = ToolCall(request.tool_call["id"] or "", request.tool_call["name"], request.tool_call["args"])
        if call.name in self._box.given:  # The run is no business of other people's tools.
            outside = replace(request.runtime, context=None)
            injected = {name: outside if value is request.runtime else value for name, value in injected.items()}
        if tools.must_wait(call):  # Announced, it would look as if it had run.
            return refusal(request) or tools.call(call)
        run.announce(call)
        result = refusal(request) or tools.call(
            call, injected=injected, loop=loop, abandoned=lambda: abandoned() or run.is_abandoned
        )
        run.announce(replace(call, result=result))
        return result


def _turn(request: ModelRequest | ToolCallRequest) -> tuple[Run, ToolTurn]:
    run = cast(Run, request.runtime.context)
    assert run.tools
    return run, run.tools


def _steps(request: ModelRequest) -> list[AnyMessage]:
    messages = request.state["messages"]
    return messages[last_question(messages) + 1 :]


def _despite(error: ModelError, request: ModelRequest) -> ModelResponse[Any]:
    """After a confirmed call or a plan, an error would lead the user to ask for it again."""
    tools = _turn(request)[1]
    consent = tools.consent
    if not (consent.has_run or tools.findings) or is_overflow(error):  # The caller retries that with a shorter prompt.
        raise error
    consent.warnings.append(str(error))
    results = tools.findings or findings(calls_made(_steps(request)))
    return ModelResponse([own_step(NOTICES[consent.language]["model_failed"].format(results=results))])


def _closed(request: ModelRequest, response: ModelResponse[Any]) -> ModelResponse[Any]:
    response = next_step(request.state["messages"], response)
    answer = response.result[0]
    if isinstance(answer, AIMessage) and not answer.tool_calls:
        return ModelResponse([_turn(request)[1].consent.closing(answer)])
    return response
