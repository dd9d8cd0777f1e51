"""Memory for any agent made with `create_agent`."""

import asyncio
import logging
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, cast, get_args

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, ToolMessage
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.runtime import Runtime, get_runtime

from jiyi import forks
from jiyi.agent.hosted import HostedRun, ProgramRun, open_question
from jiyi.agent.memory_tools import memory_tools
from jiyi.agent.messages import is_inserted, last_question, spoken_text
from jiyi.agent.models import ModelGuard
from jiyi.agent.run import Run
from jiyi.agent.tool_loop import Outcome
from jiyi.errors import InputError
from jiyi.memory import Memory
from jiyi.memory.checks import checked_count
from jiyi.memory.context import SMALLEST_BUDGET
from jiyi.memory.turn import Turn
from jiyi.memory.user import DEFAULT_SESSION
from jiyi.settings import Mode
from jiyi.text import clean
from jiyi.text.own_words import split_words
from jiyi.tools.guard import mask_refusal

log = logging.getLogger("jiyi")

_MOST_RUNS = 4096
"""A run that is paused and never resumed would otherwise be held for good. A dropped one is rebuilt from the store."""

_calling: ContextVar[Turn] = ContextVar("calling")
"""The turn whose tool is running."""


class MemoryMiddleware(AgentMiddleware):
    """Saves each turn, and gives the model the profile, the summary, the window and what is recalled.

    The run's `configurable` names the user (`user_id`) and the session (`thread_id`). With no `user_id`, the session
    is its own user. With `incognito`, the turn is not stored. The graph's state is never changed, so a checkpointer
    holds nothing that was recalled. What a program wrote in the user's role, such as another middleware's summary or
    a sub-agent's task, is not stored.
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
        self._runs: OrderedDict[tuple[object, str | None], HostedRun] = OrderedDict()
        self._lock = forks.Lock()

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        run = self._run(request.state["messages"], request.model)
        if isinstance(run, ProgramRun):
            return handler(self._without_own_tools(run.prepare(request)))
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
        run = await self._arun(request.state["messages"], request.model)
        if isinstance(run, ProgramRun):
            return await handler(self._without_own_tools(await asyncio.to_thread(run.prepare, request)))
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
            return self._refusal(request) or handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Outcome]]
    ) -> Outcome:
        with self._timing(request):
            return self._refusal(request) or await handler(request)

    def after_agent(self, state: AgentState[Any], runtime: Runtime[None]) -> None:
        self._finish(self._run(state["messages"], None), state["messages"])

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[None]) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    async def _arun(self, messages: Sequence[AnyMessage], model: BaseChatModel | None) -> Run:
        """Only a run whose question has been summarised away may have to read the store."""
        if last_question(messages) < 0:
            return await asyncio.to_thread(self._run, messages, model)
        return self._run(messages, model)

    def _run(self, messages: Sequence[AnyMessage], model: BaseChatModel | None) -> Run:
        """The run that the state's messages belong to. It takes note of them, since they may be rewritten later."""
        configurable, at = get_config().get("configurable", {}), last_question(messages)
        # A sub-agent inherits its caller's user and thread, and may be handed the very same question.
        place = configurable.get("user_id"), configurable.get("thread_id"), _is_sub_agent(configurable)
        with self._lock:
            if at >= 0:
                run = self._runs.get((place, messages[at].id))
            else:
                run = next((run for key, run in self._runs.items() if key[0] == place and run.has_seen(messages)), None)
        if run is None:
            run = self._start(messages, model, configurable)
            with self._lock:
                run = self._runs.setdefault((place, run.asked.id), run)
                run.key = place, run.asked.id
                if len(self._runs) > _MOST_RUNS:
                    self._runs.popitem(last=False)
        run.see(messages)
        return run

    def _start(
        self, messages: Sequence[AnyMessage], model: BaseChatModel | None, configurable: dict[str, Any]
    ) -> HostedRun:
        at, summary = last_question(messages), next(filter(is_inserted, messages), None)
        if at < 0 and summary is None:
            raise InputError("MemoryMiddleware needs a user message among the run's messages.")
        user_id, session = configurable.get("user_id"), configurable.get("thread_id")
        if user_id is None and session is None:
            raise InputError(
                "MemoryMiddleware needs to know who is speaking. Pass"
                " {'configurable': {'user_id': ..., 'thread_id': ...}} as the run's config."
            )
        session = DEFAULT_SESSION if session is None else str(session)
        user = self.memory.guest(session) if user_id is None else self.memory.user(str(user_id))
        incognito, is_delegated = bool(configurable.get("incognito")), _is_sub_agent(configurable)
        question = messages[at] if at >= 0 else None if incognito or is_delegated else open_question(user, session)
        if question is None or is_delegated or split_words(spoken_text(question)).by_program:
            return ProgramRun(user, session, question or messages[0], self.budget, is_informed=is_delegated)
        turn = Turn(
            user,
            session,
            spoken_text(question),
            wordless=at < 0 or (not isinstance(question.content, str) and bool(question.content)),
            mode=self.mode,
            incognito=incognito,
            resent=True,
            name=question.name and clean(question.name),
        )
        return HostedRun(turn, question, self.budget, ModelGuard(model).writer if model else None)

    def _fitted(self, request: ModelRequest) -> ModelRequest:
        """A model that cannot call tools still gets the rest of the memory."""
        can_call = type(request.model).bind_tools is not BaseChatModel.bind_tools
        return request if can_call else self._without_own_tools(request)

    def _without_own_tools(self, request: ModelRequest) -> ModelRequest:
        return request.override(tools=[tool for tool in request.tools if not any(tool is own for own in self.tools)])

    def _refusal(self, request: ToolCallRequest) -> ToolMessage | None:
        """A host's tool would take a mask for the value. Memory's own reach only stored text, which has masks."""
        call = request.tool_call
        if any(request.tool is own for own in self.tools) or not (refusal := mask_refusal(call["args"])):
            return None
        return ToolMessage(refusal, name=call["name"], tool_call_id=call["id"], status="error")

    def _shrink_or_raise(self, run: Run, error: Exception, request: ModelRequest, sent: ModelRequest) -> None:
        if isinstance(error, GraphBubbleUp):
            raise error
        if not run.shrink(error, sent):
            self._finish(run, request.state["messages"], error)
            raise error

    def _finish(self, run: Run, messages: Sequence[AnyMessage], error: Exception | None = None) -> None:
        with self._lock:
            self._runs.pop(cast(HostedRun, run).key, None)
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

    def _refusal(self, request: ToolCallRequest) -> None:
        """The agent's guard makes this check."""

    def _finish(self, run: Run, messages: Sequence[AnyMessage], error: Exception | None = None) -> None:
        run.finish(messages, error)


def _is_sub_agent(configurable: dict[str, Any]) -> bool:
    """Whether a tool started this run, so that its "user" is the model which called that tool."""
    *callers, _ = str(configurable.get("checkpoint_ns", "")).split("|")
    return any(caller.startswith("tools:") for caller in callers)
