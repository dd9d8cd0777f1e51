"""The agent: `create_agent` with memory, a model and tools."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool

from jiyi.agent.agent_tools import AgentTools
from jiyi.agent.failures import name_of
from jiyi.agent.middleware import AgentMemory
from jiyi.agent.models import ModelGuard, configured_model
from jiyi.agent.plan_turn import PlanTurn
from jiyi.agent.planning import PlanKit, Planning, checked_planning
from jiyi.agent.run import Reply, Run
from jiyi.agent.streaming import AsyncStream, Listener, Stream
from jiyi.agent.tool_turn import ToolTurn
from jiyi.agent.toolbox import Toolbox
from jiyi.errors import InputError
from jiyi.memory import Memory, UserMemory, confirmations
from jiyi.memory.checks import checked_id
from jiyi.memory.confirmations import checked_calls
from jiyi.memory.turn import Turn
from jiyi.memory.user import DEFAULT_SESSION, handle_of
from jiyi.plans import get_plan
from jiyi.settings import Mode
from jiyi.text.plan_notices import NOTICES as PLAN_NOTICES
from jiyi.text.prompts import prompt as wording
from jiyi.text.tool_notices import NOTICES
from jiyi.tools import builtin_tools

DEFAULT_USER = "default"

_MOST_PARALLEL_CALLS = 32


class Agent:
    """One agent serves any number of users, from any number of threads or tasks.

    A turn names its `user` and its `session`. A session with no user is its own user. With neither, the turn is the
    user `default`'s. A model that fails raises a `JiyiError`; what the user said is kept, and asking again reuses it.
    """

    def __init__(
        self,
        memory: Memory,
        *,
        model: BaseChatModel | str | None = None,
        tools: Sequence[BaseTool | Callable[..., Any]] | None = None,
        system_prompt: str | None = None,
        budget: int | None = None,
        mode: Mode | None = None,
        planning: Planning | None = None,
    ) -> None:
        """`model` is a LangChain chat model, or a name at the configured endpoint. `tools` replace the usual four.

        `planning` says when a request becomes a plan: `auto`, `always` or `never`. A turn may say otherwise.
        """
        self._remembering = AgentMemory(memory, budget=budget, mode=mode)
        settings = memory.settings
        if isinstance(model, str):
            if settings.offline:
                raise InputError(f"The model {model} needs an endpoint. Set OPENAI_API_KEY or MODEL_BASE_URL.")
            settings, model = settings.model_copy(update={"model_name": model}), None
        self.memory = memory
        self.model = configured_model(settings) if model is None else model
        given = builtin_tools(settings) if tools is None else tools
        self._toolbox = Toolbox(memory, given, self._remembering.tools, self._remembering.budget)
        self.tools = list(self._toolbox.given.values())
        self.system_prompt = wording("assistant") if system_prompt is None else system_prompt
        runnable = self._toolbox.for_graph()
        self._guard = ModelGuard(self.model, runnable)
        self.planning = checked_planning(planning, settings.planning)
        self._plans = PlanKit(self._toolbox, settings, self._guard.writer, name_of(self.model))
        middleware = [self._remembering, AgentTools(self._toolbox, self._guard)]
        self._graph = create_agent(self.model, runnable, system_prompt=self.system_prompt, middleware=middleware)

    def ask(
        self,
        text: str,
        user: str | None = None,
        session: str | None = None,
        *,
        incognito: bool = False,
        planning: Planning | None = None,
    ) -> Reply:
        return self._answer(self._start(text, speaker(self.memory, user, session), session, incognito, planning))

    async def aask(
        self,
        text: str,
        user: str | None = None,
        session: str | None = None,
        *,
        incognito: bool = False,
        planning: Planning | None = None,
    ) -> Reply:
        return await self._aanswer(self._start(text, speaker(self.memory, user, session), session, incognito, planning))

    def stream(
        self,
        text: str,
        user: str | None = None,
        session: str | None = None,
        *,
        incognito: bool = False,
        planning: Planning | None = None,
    ) -> Stream:
        return Stream(
            partial(self._answer, self._start(text, speaker(self.memory, user, session), session, incognito, planning))
        )

    def astream(
        self,
        text: str,
        user: str | None = None,
        session: str | None = None,
        *,
        incognito: bool = False,
        planning: Planning | None = None,
    ) -> AsyncStream:
        return AsyncStream(
            partial(self._aanswer, self._start(text, speaker(self.memory, user, session), session, incognito, planning))
        )

    def resume(self, plan: str, user: str | None = None, session: str | None = None) -> Reply:
        """Go on with the plan that has this id. It is a turn: in `session`, or else in the one that made the plan."""
        return self._answer(self._resuming(plan, user, session))

    async def aresume(self, plan: str, user: str | None = None, session: str | None = None) -> Reply:
        return await self._aanswer(await asyncio.to_thread(self._resuming, plan, user, session))

    def confirm(
        self, approve: bool, user: str | None = None, session: str | None = None, *, calls: Iterable[str] | None = None
    ) -> Reply:
        """Answer for the user the question about `reply.pending`. It is a turn, as if they had said yes or no.

        `calls` are the ids of what the user was shown. If those are not what waits, it is refused and nothing changes.
        """
        return self._answer(self._confirming(approve, speaker(self.memory, user, session), session, calls))

    async def aconfirm(
        self, approve: bool, user: str | None = None, session: str | None = None, *, calls: Iterable[str] | None = None
    ) -> Reply:
        owner = speaker(self.memory, user, session)
        return await self._aanswer(await asyncio.to_thread(self._confirming, approve, owner, session, calls))

    def _confirming(
        self, approve: bool, user: UserMemory, session: str | None, calls: Iterable[str] | None
    ) -> PlanTurn:
        if not isinstance(approve, bool):
            raise InputError(f"approve must be True or False, not {approve!r:.40}.")
        name, shown = checked_id(DEFAULT_SESSION if session is None else session, "session"), checked_calls(calls)
        held, found = handle_of(user).store.look(
            lambda rows: (confirmations.in_session(rows, name), confirmations.waiting(rows, name))
        )
        if not held:  # One that has been started is no longer waiting, but the turn tells what became of it.
            raise InputError("No call is waiting for a yes in this session. Nothing was run.")
        ids = frozenset(str(call.id) for call in found)
        if shown not in (None, ids):
            raise InputError(
                "Those are not the calls that wait for a yes now. Nothing was run; show the user those that do."
            )
        return self._start(NOTICES[held[-1].language]["yes" if approve else "no"], user, name, False, None, ids)

    def _resuming(self, id: str, user: str | None, session: str | None) -> PlanTurn:
        plan = get_plan(owner := speaker(self.memory, user, session), id)
        text = PLAN_NOTICES[plan.language]["resume"].format(id=plan.id)
        return self._start(text, owner, plan.session if session is None else session, False, None)

    def _start(
        self,
        text: str,
        user: UserMemory,
        session: str | None,
        incognito: bool,
        planning: Planning | None,
        approves: frozenset[str] | None = None,
    ) -> PlanTurn:
        name = DEFAULT_SESSION if session is None else session
        turn = Turn(user, name, text, mode=self._remembering.mode, incognito=incognito, approves=approves)
        run = Run(turn, self._remembering.budget, self._guard.writer, ToolTurn(self._toolbox, turn))
        return PlanTurn(self._plans, run, checked_planning(planning, self.planning), self.system_prompt)

    def _answer(self, turn: PlanTurn, listener: Listener | None = None) -> Reply:
        turn.run.listener = listener
        if work := turn.route():
            work()
        return turn.run.finish(self._graph.invoke(**_call(turn))["messages"])

    async def _aanswer(self, turn: PlanTurn, listener: Listener | None = None) -> Reply:
        turn.run.listener = listener
        if work := await asyncio.to_thread(turn.route):
            await turn.awaited(work)
        state = await self._graph.ainvoke(**_call(turn))
        return await asyncio.to_thread(turn.run.finish, state["messages"])


def _call(turn: PlanTurn) -> dict[str, Any]:
    listener = turn.run.listener
    config = {"max_concurrency": _MOST_PARALLEL_CALLS} | ({"callbacks": [listener]} if listener else {})
    return {"input": {"messages": turn.messages()}, "config": config, "context": turn.run}


def speaker(memory: Memory, user: str | None, session: str | None) -> UserMemory:
    """Whose turn it is."""
    if user is None and session is not None:
        return memory.guest(session)
    return memory.user(DEFAULT_USER if user is None else user)
