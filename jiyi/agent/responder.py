"""An agent's turn, start to end. `Agent`, the server and `ask_agent` all answer through this."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool

from jiyi.agent.callbacks import as_one_async_run, as_one_run, for_background
from jiyi.agent.middleware import AgentMemoryMiddleware
from jiyi.agent.models import ModelGuard, name_of
from jiyi.agent.run import AgentAnswer, AgentRun, Reply
from jiyi.agent.streaming import Listener
from jiyi.agent.tool_loop import AgentTools, OneLayer
from jiyi.errors import InputError
from jiyi.memory import confirmations
from jiyi.memory.checks import checked_id
from jiyi.memory.memory import services_of
from jiyi.memory.question import Question, read_question
from jiyi.memory.services import Handle
from jiyi.memory.turn import Turn
from jiyi.plans import Plan
from jiyi.plans.advance import PlanKit, Planning, advance
from jiyi.records import Message
from jiyi.text.catalogue import Phrase
from jiyi.tools.consent import Consent, settle
from jiyi.tools.guard import awaited
from jiyi.tools.toolbox import Caller, Toolbox, ToolUse

_MOST_PARALLEL_CALLS = 32


class Responder:
    def __init__(
        self,
        middleware: AgentMemoryMiddleware,
        model: BaseChatModel,
        tools: Sequence[BaseTool | Callable[..., Any]],
        system_prompt: str,
    ) -> None:
        self._mode, self._budget = middleware.mode, middleware.budget
        self.toolbox = Toolbox(middleware.memory, tools, middleware.tools, middleware.budget)
        runnable = self.toolbox.for_graph()
        guard = ModelGuard(model, runnable)
        self.writer = services_of(middleware.memory).writer or guard.writer
        """For background work."""
        self.plans = PlanKit(self.toolbox, middleware.memory.settings, guard.writer, name_of(model), system_prompt)
        layers = [OneLayer(middleware, AgentTools(guard))]
        self._graph = create_agent(model, runnable, system_prompt=system_prompt, middleware=layers)

    # One turn.

    def reply(
        self,
        question: Question,
        planning: Planning,
        config: RunnableConfig | None = None,
        listener: Listener | None = None,
    ) -> Reply:
        def steps() -> Reply:
            turn = self.begin(question)
            answer = self.answer(turn, planning, listener)
            return _finish(turn, answer)

        return as_one_run(steps, question.message.text, config)

    def begin(self, question: Question) -> Turn:
        """Meet a request to forget, and save the question."""
        return Turn.begin(question, budget=self._budget, writer=for_background(self.writer))

    def answer(
        self, turn: Turn, planning: Planning, listener: Listener | None = None, instructions: str = ""
    ) -> AgentAnswer:
        """Memory may have answered. Else confirmations and plans have their say, and then the model with its tools."""
        if turn.direct_answer is not None:
            return _memorys_own(turn, turn.direct_answer)
        run = self._before_the_model(turn, planning, listener)
        if answer := run.answer_without_model():
            return answer
        state = self._graph.invoke(**_call(run, listener, instructions))
        return run.to_answer(state["messages"])

    async def areply(
        self,
        question: Question,
        planning: Planning,
        config: RunnableConfig | None = None,
        listener: Listener | None = None,
    ) -> Reply:
        """The same steps. A caller who stops waiting pauses a plan."""
        steps = partial(self._async_steps, question, planning, listener)
        return await as_one_async_run(steps, question.message.text, config)

    async def _async_steps(self, question: Question, planning: Planning, listener: Listener | None) -> Reply:
        turn = await asyncio.to_thread(self.begin, question)
        if turn.direct_answer is not None:
            return await asyncio.to_thread(_finish, turn, _memorys_own(turn, turn.direct_answer))
        run = await awaited(partial(self._before_the_model, turn, planning, listener))
        if not (answer := run.answer_without_model()):
            state = await self._graph.ainvoke(**_call(run, listener))
            answer = run.to_answer(state["messages"])
        return await asyncio.to_thread(_finish, turn, answer)

    def _before_the_model(
        self,
        turn: Turn,
        planning: Planning,
        listener: Listener | None,
        loop: asyncio.AbstractEventLoop | None = None,
        abandoned: Callable[[], bool] = lambda: False,
    ) -> AgentRun:
        """Settle the calls that waited for a yes, and do any work on a plan."""
        # Even an agent with no tool that needs a yes must not let a model pretend to act on one.
        may_be_waiting = self.toolbox.confirms or turn.question.consent is not None
        may_be_waiting &= turn.opened is None or bool(turn.opened.waiting)
        consent = settle(self.toolbox.confirmations, turn.question) if may_be_waiting else Consent(turn.language)
        if consent.warning:
            turn.warn(consent.warning)
        caller = Caller(listener.event, lambda: listener.abandoned, stop=listener.stop) if listener else Caller()
        tools = ToolUse(self.toolbox, turn, consent, caller)
        awaiting = Caller(caller.announce, lambda: caller.has_left() or abandoned(), loop, caller.stop)
        return AgentRun(turn, tools, advance(self.plans, turn, tools, awaiting, planning))

    # The three kinds of message that begin one.

    def question(
        self,
        user: Handle,
        session: str,
        text: str,
        *,
        incognito: bool = False,
        approves: frozenset[str] | None = None,
        spaces: Iterable[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Question:
        return read_question(
            user,
            session,
            text,
            mode=self._mode,
            incognito=incognito,
            approves=approves,
            spaces=spaces,
            metadata=metadata,
        )

    def resumption(self, user: Handle, plan: Plan, session: str | None) -> Question:
        """As if the user had asked to go on with the plan."""
        text = Phrase("Continue plan {id}", id=plan.id).into(plan.language)
        return self.question(user, plan.session if session is None else session, text)

    def confirmation(self, user: Handle, session: str, approve: bool, calls: Iterable[str] | None) -> Question:
        """As if the user had said yes or no. It is refused unless `calls` are the ones that wait."""
        if not isinstance(approve, bool):
            raise InputError(Phrase("approve must be True or False, not {approve!r:.40}.", approve=approve))
        session, shown = checked_id(session, "session"), confirmations.checked_calls(calls)
        held, found = user.store.read_retrying(
            lambda rows: (confirmations.in_session(rows, session), confirmations.waiting(rows, session))
        )
        if not held:  # One that has been started is no longer waiting, but the turn tells what became of it.
            raise InputError(Phrase("No call is waiting for a yes in this session. Nothing was run."))
        ids = frozenset(str(call.id) for call in found)
        if shown not in (None, ids):
            raise InputError(
                Phrase("Those are not the calls that wait for a yes now. Nothing was run; show the user those that do.")
            )
        reply = Phrase("yes", "a reply") if approve else Phrase("no", "a reply")
        return self.question(user, session, reply.into(held[-1].language), approves=ids)


def _memorys_own(turn: Turn, text: str) -> AgentAnswer:
    return AgentAnswer([Message("assistant", text, turn.handle.now())])


def _call(run: AgentRun, listener: Listener | None, instructions: str = "") -> dict[str, Any]:
    config = {"max_concurrency": _MOST_PARALLEL_CALLS} | ({"callbacks": [listener]} if listener else {})
    return {"input": {"messages": run.first_messages(instructions)}, "config": config, "context": run}


def _finish(turn: Turn, answer: AgentAnswer) -> Reply:
    result = turn.finish(answer)
    return Reply(result.text, result.recalled, result.tool_calls, answer.plan, result.warnings, result.pending)
