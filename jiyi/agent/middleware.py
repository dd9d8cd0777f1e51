"""Memory for any agent made with `create_agent`."""

import asyncio
import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, cast, get_args

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.runtime import Runtime, get_runtime

from jiyi.agent.memory_tools import memory_tools
from jiyi.agent.messages import last_question, spoken_text
from jiyi.agent.models import ModelGuard
from jiyi.agent.run import Run
from jiyi.agent.tool_loop import Outcome
from jiyi.errors import InputError
from jiyi.memory import Memory
from jiyi.memory.context import SMALLEST_BUDGET
from jiyi.memory.intake import checked_count
from jiyi.memory.turn import Turn
from jiyi.memory.user import DEFAULT_SESSION
from jiyi.settings import Mode

log = logging.getLogger("jiyi")

_MOST_RUNS = 4096
"""A run that is paused and never resumed would otherwise be held for good. A dropped one is rebuilt from the store."""

_calling: ContextVar[Turn] = ContextVar("calling")
"""The turn whose tool is running."""

_Key = tuple[object, object, str | None]


class MemoryMiddleware(AgentMiddleware):
    """Saves each turn, and gives the model the profile, the summary, the window and what is recalled.

    The run's `configurable` names the user (`user_id`) and the session (`thread_id`). With no `user_id`, the session
    is its own user. With `incognito`, the turn is not stored. The graph's state is never changed, so a checkpointer
    holds nothing that was recalled.
    """

    def __init__(self, memory: Memory, *, budget: int | None = None, mode: Mode | None = None) -> None:
        if not isinstance(memory, Memory):
            raise InputError(f"Expected a Memory, such as Memory('agent_memory'), not {type(memory).__name__}.")
        self.memory = memory
        self.budget = memory.settings.budget if budget is None else checked_count(budget, "budget", SMALLEST_BUDGET)
        if mode is not None and mode not in get_args(Mode):
            raise InputError(f"mode must be 'auto', 'agent' or 'both', not {mode!r:.40}.")
        self.mode = mode or memory.settings.mode
        self.tools = [] if self.mode == "auto" else [*memory_tools(_calling.get, alone=self.mode == "agent")]
        self._runs: OrderedDict[_Key, Run] = OrderedDict()
        self._lock = threading.Lock()

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        run = self._run(request.state["messages"], request.model)
        if answer := run.begin(request.messages):
            return ModelResponse([AIMessage(answer)])
        while True:
            sent = self._fitted(run.prepare(request))
            try:
                response = handler(sent)
            except Exception as error:
                self._shrink_or_raise(run, error, request, sent)
            else:
                run.record_step(sent, response.result[0])
                return run.closed(response)

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        run = self._run(request.state["messages"], request.model)
        if answer := await asyncio.to_thread(run.begin, request.messages):
            return ModelResponse([AIMessage(answer)])
        while True:
            sent = self._fitted(await asyncio.to_thread(run.prepare, request))
            try:
                response = await handler(sent)
            except Exception as error:
                await asyncio.to_thread(self._shrink_or_raise, run, error, request, sent)
            else:
                run.record_step(sent, response.result[0])
                return run.closed(response)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Outcome]) -> Outcome:
        with self._timing(request):
            return handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Outcome]]
    ) -> Outcome:
        with self._timing(request):
            return await handler(request)

    def after_agent(self, state: AgentState[Any], runtime: Runtime[None]) -> None:
        self._finish(self._run(state["messages"], None), state["messages"])

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[None]) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    def _run(self, messages: Sequence[AnyMessage], model: BaseChatModel | None) -> Run:
        key = _key(messages)
        with self._lock:
            if run := self._runs.get(key):
                return run
            user_id, session, _ = key
            incognito = bool(get_config().get("configurable", {}).get("incognito"))
            if user_id is None and session is None:
                raise InputError(
                    "MemoryMiddleware needs to know who is speaking. Pass"
                    " {'configurable': {'user_id': ..., 'thread_id': ...}} as the run's config."
                )
            session = DEFAULT_SESSION if session is None else str(session)
            user = self.memory.guest(session) if user_id is None else self.memory.user(str(user_id))
            question = messages[last_question(messages)]
            attached = not isinstance(question.content, str) and bool(question.content)
            turn = Turn(
                user,
                session,
                spoken_text(question),
                wordless=attached,
                mode=self.mode,
                incognito=incognito,
                resent=True,
            )
            run = self._runs[key] = Run(turn, self.budget, ModelGuard(model).writer if model else None)
            if len(self._runs) > _MOST_RUNS:
                self._runs.popitem(last=False)
            return run

    def _fitted(self, request: ModelRequest) -> ModelRequest:
        """A model that cannot call tools still gets the rest of the memory."""
        if type(request.model).bind_tools is not BaseChatModel.bind_tools:
            return request
        return request.override(tools=[tool for tool in request.tools if not any(tool is own for own in self.tools)])

    def _shrink_or_raise(self, run: Run, error: Exception, request: ModelRequest, sent: ModelRequest) -> None:
        if isinstance(error, GraphBubbleUp):
            raise error
        if not run.shrink(error, sent):
            self._finish(run, request.state["messages"], error)
            raise error

    def _finish(self, run: Run, messages: Sequence[AnyMessage], error: Exception | None = None) -> None:
        with self._lock:
            self._runs.pop(_key(messages), None)
        for warning in run.finish(messages, error).warnings:
            log.warning("%s", warning)

    @contextmanager
    def _timing(self, request: ToolCallRequest) -> Iterator[None]:
        run, started = self._run(request.state["messages"], None), time.perf_counter()
        token = _calling.set(run.turn)
        try:
            yield
        finally:
            _calling.reset(token)
        run.record_tool(request.tool_call["id"], started)


class AgentMemory(MemoryMiddleware):
    """The middleware as `Agent` uses it: the run comes as the graph's context, and `Agent` finishes it.

    That spares the graph its closing node, and leaves the warnings for the reply.
    """

    after_agent = AgentMiddleware.after_agent  # type: ignore[assignment]
    aafter_agent = AgentMiddleware.aafter_agent  # type: ignore[assignment]

    def _run(self, messages: Sequence[AnyMessage], model: BaseChatModel | None) -> Run:
        return cast(Run, get_runtime().context)

    def _finish(self, run: Run, messages: Sequence[AnyMessage], error: Exception | None = None) -> None:
        run.finish(messages, error)


def _key(messages: Sequence[AnyMessage]) -> _Key:
    at = last_question(messages)
    if at < 0:
        raise InputError("MemoryMiddleware needs a user message among the run's messages.")
    configurable = get_config().get("configurable", {})
    return configurable.get("user_id"), configurable.get("thread_id"), messages[at].id
