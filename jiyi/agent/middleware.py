"""Memory for any agent made with `create_agent`."""

import asyncio
import logging
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, cast, get_args

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.runtime import Runtime, get_runtime

from jiyi import forks
from jiyi.agent import authors
from jiyi.agent.callbacks import for_background
from jiyi.agent.host_messages import parts_of
from jiyi.agent.hosted import HostedRun, ProgramRun, WindowlessRun, also_known_as, open_question, place_of
from jiyi.agent.memory_tools import memory_tools
from jiyi.agent.messages import is_inserted, last_question, spoken_text
from jiyi.agent.models import ModelGuard
from jiyi.agent.run import Run
from jiyi.agent.tool_loop import Outcome
from jiyi.agent.wrapped import can_call_tools, with_tools_inside
from jiyi.errors import InputError
from jiyi.memory import Memory
from jiyi.memory.checks import MAX_CHARACTERS, checked_count
from jiyi.memory.context import SMALLEST_BUDGET
from jiyi.memory.question import read_question
from jiyi.memory.services import Handle
from jiyi.memory.turn import Turn
from jiyi.memory.user import DEFAULT_SESSION, handle_of
from jiyi.settings import Mode
from jiyi.text import clean
from jiyi.text.catalogue import Phrase
from jiyi.text.own_words import split_words
from jiyi.tools.builtin import local_time_in
from jiyi.tools.guard import mask_refusal

log = logging.getLogger("jiyi")

_MOST_RUNS = 4096
"""A run that is paused and never resumed would otherwise be held for good. A dropped one is rebuilt from the store."""

_NO_USER = Phrase(
    "A run named no user, so each thread has a memory of its own, and a run with no thread has none. Pass user_id in"
    " the run's configurable or context."
)
_PARTLY_STORED = Phrase("Only the first {most:,} characters of the message were stored.", most=MAX_CHARACTERS)

_calling: ContextVar[Turn] = ContextVar("calling")
"""The turn whose tool is running."""


class MemoryMiddleware(AgentMiddleware):
    """Saves each turn, and gives the model the profile, the summary, the window and what is recalled.

    The run's `configurable` or its context names the user (`user_id`), and `thread_id` the session. With no `user_id`,
    the session is its own user. With `incognito`, the turn is not stored. No text of the graph's state is changed,
    so a checkpointer holds nothing that was recalled. What a program wrote in the user's role, such as another
    middleware's summary or a sub-agent's task, is not stored. `spaces` are recalled from too, and `message_metadata` is
    stored with the turn.
    """

    def __init__(
        self, memory: Memory, *, budget: int | None = None, mode: Mode | None = None, window: bool = True
    ) -> None:
        """With `window=False` the model gets the host's own history, and only long-term memory is added."""
        if not isinstance(memory, Memory):
            raise InputError(
                Phrase("Expected a Memory, such as Memory('agent_memory'), not {kind}.", kind=type(memory).__name__)
            )
        self.memory = memory
        self.budget = memory.settings.budget if budget is None else checked_count(budget, "budget", SMALLEST_BUDGET)
        if mode is not None and mode not in get_args(Mode):
            raise InputError(Phrase("mode must be 'auto', 'agent' or 'both', not {mode!r:.40}.", mode=mode))
        if not isinstance(window, bool):
            raise InputError(Phrase("window must be True or False, not {window!r:.40}.", window=window))
        self.window, self._has_warned = window, False
        self.mode = mode or memory.settings.mode
        self.tools = [] if self.mode == "auto" else [*memory_tools(_calling.get, alone=self.mode == "agent")]
        self._runs: OrderedDict[tuple[object, str | None], HostedRun] = OrderedDict()
        self._inputs, self._lock = authors.Inputs(), forks.Lock()

    def before_agent(self, state: AgentState[Any], runtime: Runtime[None]) -> None:
        """The turn begins only later, since other middleware may yet redact the question."""
        self._inputs.begin(_thread(), state["messages"])

    async def abefore_agent(self, state: AgentState[Any], runtime: Runtime[None]) -> None:
        self.before_agent(state, runtime)

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        request = self._marked_request(request)
        run = self._run(request.state["messages"], request)
        if isinstance(run, ProgramRun):
            return handler(self._without_own_tools(run.prepare(request)))
        if (answer := run.direct_answer(request)) is not None:
            return run.noted(request, ModelResponse([AIMessage(answer)]))
        while True:
            sent, started = self._fitted(run.prepare(request)), time.perf_counter()
            try:
                response = handler(sent)
            except Exception as error:
                self._adapt_or_raise(run, error, request, sent)
            else:
                return run.noted(request, run.after_model_call(sent, response, started))

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        request = self._marked_request(request)
        run = await self._arun(request.state["messages"], request)
        if isinstance(run, ProgramRun):
            return await handler(self._without_own_tools(await asyncio.to_thread(run.prepare, request)))
        if (answer := run.direct_answer(request)) is not None:
            return run.noted(request, ModelResponse([AIMessage(answer)]))
        while True:
            sent, started = self._fitted(await asyncio.to_thread(run.prepare, request)), time.perf_counter()
            try:
                response = await handler(sent)
            except Exception as error:
                await asyncio.to_thread(self._adapt_or_raise, run, error, request, sent)
            else:
                return run.noted(request, run.after_model_call(sent, response, started))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Outcome]) -> Outcome:
        with _calling_for(self._run(self._marked(request.state["messages"]), None).turn, request):
            return self._refusal(request) or handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Outcome]]
    ) -> Outcome:
        with _calling_for((await self._arun(self._marked(request.state["messages"]), None)).turn, request):
            return self._refusal(request) or await handler(request)

    def after_agent(self, state: AgentState[Any], runtime: Runtime[None]) -> None:
        messages = self._marked(state["messages"])
        run = cast(HostedRun, self._run(messages, None))
        run.finish(messages)
        self._inputs.end(_thread(), run.asked)
        self._let_go(run)

    async def aafter_agent(self, state: AgentState[Any], runtime: Runtime[None]) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    def _marked(self, state: Sequence[AnyMessage]) -> Sequence[AnyMessage]:
        """The state's messages, with a mark on those that the graph has written in the user's role."""
        return authors.marked(state, added) if (added := self._inputs.added(_thread(), state)) else state

    def _marked_request(self, request: ModelRequest) -> ModelRequest:
        if not (added := self._inputs.added(_thread(), request.state["messages"])):
            return request
        state = request.state | {"messages": authors.marked(request.state["messages"], added)}
        return request.override(messages=authors.marked(request.messages, added), state=state)

    async def _arun(self, messages: Sequence[AnyMessage], request: ModelRequest | None) -> Run:
        return self._under_way(messages) or await asyncio.to_thread(self._run, messages, request)

    def _run(self, messages: Sequence[AnyMessage], request: ModelRequest | None) -> Run:
        """The run that the state's messages belong to. The first hook that is called begins its turn."""
        if run := self._under_way(messages):
            return run
        begun = self._begin(messages, request)
        with self._lock:
            begun = self._runs.setdefault(begun.key, begun)
            if len(self._runs) > _MOST_RUNS:
                self._runs.popitem(last=False)
        begun.see(messages)
        return begun

    def _under_way(self, messages: Sequence[AnyMessage]) -> Run | None:
        """It takes note of the messages, since they may be rewritten later."""
        thread, at = _thread(), last_question(messages)
        with self._lock:
            if at >= 0:
                run = self._runs.get((thread, messages[at].id))
            else:
                run = next(
                    (run for key, run in self._runs.items() if key[0] == thread and run.has_seen(messages)), None
                )
        if run:
            run.see(messages)
        return run

    def _begin(self, messages: Sequence[AnyMessage], request: ModelRequest | None) -> HostedRun:
        at = last_question(messages)
        user_id, thread_id, is_delegated = thread = _thread()
        user, session = self._where(user_id, thread_id)
        incognito = bool(_given("incognito"))
        others, is_nobodys = self._inputs.of_others(thread, messages), user_id is None and thread_id is None
        is_unasked = at < 0 and not any(map(is_inserted, messages))  # As when the agent is to greet the user.
        is_passed_on = is_nobodys or is_unasked or is_delegated or messages[at].id in others
        asked = messages[at] if at >= 0 else None if incognito or is_passed_on else open_question(user, session)
        if asked is None or is_passed_on or split_words(spoken_text(asked)[:MAX_CHARACTERS]).by_program:
            asked = asked or next(iter(messages), HumanMessage(""))
            text = spoken_text(asked)[:MAX_CHARACTERS]
            task = read_question(user, session, text, wordless=True, by_program=True, spaces=_given("spaces"))
            is_informed = (is_delegated or is_unasked) and not is_nobodys
            return ProgramRun(Turn.begin(task, budget=self.budget), asked, (thread, asked.id), is_informed=is_informed)

        # What outer middleware adds to a message is not the user's. What it takes out, as a redactor does, stays out.
        parts = parts_of(request.messages if request else messages, messages)
        said = spoken_text(asked)
        shown = spoken_text(parts.question or asked)
        text = said if said.strip() in shown else shown
        question = read_question(
            user,
            session,
            text[:MAX_CHARACTERS],
            name=asked.name and clean(asked.name),
            mode=self.mode,
            incognito=incognito,
            wordless=True,
            spaces=_given("spaces"),
            metadata=_given("message_metadata"),
        )
        writer = for_background(user.services.writer or (ModelGuard(request.model).writer if request else None))
        has_window = self.window and not others  # Their turns are in no window of this user's, and must not get there.
        own = replace(parts, history=[one for one in parts.history if one.id not in others])
        turn = Turn.begin(question, place_of(question, own, has_window=has_window), budget=self.budget, writer=writer)
        if text != said:
            also_known_as(turn.question, said)
        if len(text) > MAX_CHARACTERS:
            turn.warn(_PARTLY_STORED)
        return (HostedRun if has_window else WindowlessRun)(turn, asked, (thread, asked.id), user_id)

    def _where(self, user_id: object, thread_id: object) -> tuple[Handle, str]:
        session = DEFAULT_SESSION if thread_id is None else str(thread_id)
        if user_id is not None:
            return handle_of(self.memory.user(str(user_id))), session
        if not self._has_warned:
            self._has_warned = True
            log.warning(_NO_USER)
        return handle_of(self.memory.guest(session)), session

    def _fitted(self, request: ModelRequest) -> ModelRequest:
        """A model that cannot call tools still gets the rest of the memory."""
        if isinstance(request.model, BaseChatModel):
            return request if can_call_tools(request.model) else self._without_own_tools(request)
        hosts = self._without_own_tools(request)
        if not (request.tools and can_call_tools(request.model)):
            return hosts
        if hosts.tools or request.response_format:
            return request
        return hosts.override(model=with_tools_inside(request.model, request.tools))

    def _without_own_tools(self, request: ModelRequest) -> ModelRequest:
        return request.override(tools=[tool for tool in request.tools if not any(tool is own for own in self.tools)])

    def _refusal(self, request: ToolCallRequest) -> ToolMessage | None:
        """A host's tool would take a mask for the value. Memory's own reach only stored text, which has masks."""
        call = request.tool_call
        if any(request.tool is own for own in self.tools) or not (refusal := mask_refusal(call["args"])):
            return None
        return ToolMessage(refusal, name=call["name"], tool_call_id=call["id"], status="error")

    def _adapt_or_raise(self, run: Run, error: Exception, request: ModelRequest, sent: ModelRequest) -> None:
        if isinstance(error, GraphBubbleUp):
            raise error
        if not run.adapt(error, sent):
            run.fail(error, request.state["messages"])
            self._let_go(run)
            raise error

    def _let_go(self, run: Run) -> None:
        with self._lock:
            self._runs.pop(cast(HostedRun, run).key, None)
        if not isinstance(run, ProgramRun) or run.is_informed:
            for warning in run.turn.warnings:
                log.warning("%s", warning)


class AgentMemoryMiddleware(MemoryMiddleware):
    """The middleware as `Agent` uses it: the run comes as the graph's context, and `Agent` finishes it.

    That spares the graph its opening and closing nodes, and leaves the warnings for the reply.
    """

    before_agent = AgentMiddleware.before_agent  # type: ignore[assignment]
    abefore_agent = AgentMiddleware.abefore_agent  # type: ignore[assignment]
    after_agent = AgentMiddleware.after_agent  # type: ignore[assignment]
    aafter_agent = AgentMiddleware.aafter_agent  # type: ignore[assignment]

    def _marked(self, state: Sequence[AnyMessage]) -> Sequence[AnyMessage]:
        return state

    def _marked_request(self, request: ModelRequest) -> ModelRequest:
        return request

    def _under_way(self, messages: Sequence[AnyMessage]) -> Run:
        return cast(Run, get_runtime().context)

    def _fitted(self, request: ModelRequest) -> ModelRequest:
        """The agent's guard binds the tools."""
        return request if can_call_tools(request.model) else self._without_own_tools(request)

    def _refusal(self, request: ToolCallRequest) -> None:
        """The agent's guard makes this check."""

    def _let_go(self, run: Run) -> None:
        """It holds no run."""


@contextmanager
def _calling_for(turn: Turn, request: ToolCallRequest) -> Iterator[None]:
    """Time a tool call, and let memory's own tools know whose turn it is."""
    started, token = time.perf_counter(), _calling.set(turn)
    try:
        with local_time_in(turn.handle.store.zone):
            yield
    finally:
        _calling.reset(token)
    turn.trace.tool_call(request.tool_call["id"], started)


def _given(name: str) -> Any:
    """A value from the run's `configurable`, or else from its context. An empty text counts as none."""
    if (value := get_config().get("configurable", {}).get(name)) not in (None, ""):
        return value
    context = get_runtime().context
    value = context.get(name) if isinstance(context, Mapping) else getattr(context, name, None)
    return None if value == "" else value


def _thread() -> authors.Thread:
    """The user, the thread, and whether a tool started this run, so that its "user" is the model which called it.

    Such a sub-agent inherits its caller's user and thread, and may be handed the very same question.
    """
    *callers, _ = str(_given("checkpoint_ns") or "").split("|")
    return _given("user_id"), _given("thread_id"), any(caller.startswith("tools:") for caller in callers)
