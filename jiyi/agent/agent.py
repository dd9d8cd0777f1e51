"""`Agent`: memory, a model and tools, as callers see them. A turn's steps are in responder.py."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool

from jiyi.agent.callbacks import checked_config
from jiyi.agent.middleware import AgentMemoryMiddleware
from jiyi.agent.models import configured_model
from jiyi.agent.responder import Responder
from jiyi.agent.run import Reply
from jiyi.agent.streaming import AsyncStream, Stream
from jiyi.memory import Memory, UserMemory
from jiyi.memory.question import Question
from jiyi.memory.services import Handle
from jiyi.memory.user import DEFAULT_SESSION, handle_of
from jiyi.plans import get_plan
from jiyi.plans.advance import Planning, checked_planning
from jiyi.settings import Mode
from jiyi.text.prompts import prompt as wording
from jiyi.tools import builtin_tools

DEFAULT_USER = "default"


class Agent:
    """One agent serves any number of users, from any number of threads or tasks.

    A turn names its `user` and its `session`. A session with no user is its own user. With neither, the turn is the
    user `default`'s. A model that fails raises a `JiyiError`; what the user said is kept, and asking again reuses it.
    A turn also recalls from the `spaces` that it names, and its `metadata` is stored with the question and the answer.
    A turn's `config` is LangChain's. Its callbacks see the turn as one run, and the background calls that follow it.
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
        """`model` is a LangChain chat model, or a name as in MODEL_NAME. `tools` replace the usual four.

        `planning` says when a request becomes a plan: `auto`, `always` or `never`. A turn may say otherwise.
        """
        middleware = AgentMemoryMiddleware(memory, budget=budget, mode=mode)
        settings = memory.settings
        self.memory = memory
        self.model = configured_model(settings, model) if isinstance(model, str | None) else model
        self.system_prompt = wording("assistant") if system_prompt is None else system_prompt
        self.planning = checked_planning(planning, settings.planning)
        given = builtin_tools(settings) if tools is None else tools
        self._responder = Responder(middleware, self.model, given, self.system_prompt)
        self.tools = list(self._responder.toolbox.given.values())

    def ask(
        self,
        text: str,
        user: str | None = None,
        session: str | None = None,
        *,
        incognito: bool = False,
        planning: Planning | None = None,
        spaces: Iterable[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        config: RunnableConfig | None = None,
    ) -> Reply:
        return self._responder.reply(*self._asking(text, user, session, incognito, planning, spaces, metadata, config))

    async def aask(
        self,
        text: str,
        user: str | None = None,
        session: str | None = None,
        *,
        incognito: bool = False,
        planning: Planning | None = None,
        spaces: Iterable[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        config: RunnableConfig | None = None,
    ) -> Reply:
        return await self._responder.areply(
            *self._asking(text, user, session, incognito, planning, spaces, metadata, config)
        )

    def stream(
        self,
        text: str,
        user: str | None = None,
        session: str | None = None,
        *,
        incognito: bool = False,
        planning: Planning | None = None,
        spaces: Iterable[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        config: RunnableConfig | None = None,
    ) -> Stream:
        return Stream(
            partial(
                self._responder.reply, *self._asking(text, user, session, incognito, planning, spaces, metadata, config)
            )
        )

    def astream(
        self,
        text: str,
        user: str | None = None,
        session: str | None = None,
        *,
        incognito: bool = False,
        planning: Planning | None = None,
        spaces: Iterable[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        config: RunnableConfig | None = None,
    ) -> AsyncStream:
        return AsyncStream(
            partial(
                self._responder.areply,
                *self._asking(text, user, session, incognito, planning, spaces, metadata, config),
            )
        )

    def resume(
        self, plan: str, user: str | None = None, session: str | None = None, *, config: RunnableConfig | None = None
    ) -> Reply:
        """Go on with the plan that has this id. It is a turn: in `session`, or else in the one that made the plan."""
        return self._responder.reply(self._resuming(plan, user, session), self.planning, checked_config(config))

    async def aresume(
        self, plan: str, user: str | None = None, session: str | None = None, *, config: RunnableConfig | None = None
    ) -> Reply:
        return await self._responder.areply(
            await asyncio.to_thread(self._resuming, plan, user, session), self.planning, checked_config(config)
        )

    def confirm(
        self,
        approve: bool,
        user: str | None = None,
        session: str | None = None,
        *,
        calls: Iterable[str] | None = None,
        config: RunnableConfig | None = None,
    ) -> Reply:
        """Answer for the user the question about `reply.pending`. It is a turn, as if they had said yes or no.

        `calls` are the ids of what the user was shown. If those are not what waits, it is refused and nothing changes.
        """
        return self._responder.reply(
            self._confirming(approve, user, session, calls), self.planning, checked_config(config)
        )

    async def aconfirm(
        self,
        approve: bool,
        user: str | None = None,
        session: str | None = None,
        *,
        calls: Iterable[str] | None = None,
        config: RunnableConfig | None = None,
    ) -> Reply:
        question = await asyncio.to_thread(self._confirming, approve, user, session, calls)
        return await self._responder.areply(question, self.planning, checked_config(config))

    def _asking(
        self,
        text: str,
        user: str | None,
        session: str | None,
        incognito: bool,
        planning: Planning | None,
        spaces: Iterable[str] | None,
        metadata: Mapping[str, Any] | None,
        config: RunnableConfig | None,
    ) -> tuple[Question, Planning, RunnableConfig | None]:
        question = self._responder.question(
            *self._where(user, session), text, incognito=incognito, spaces=spaces, metadata=metadata
        )
        return question, checked_planning(planning, self.planning), checked_config(config)

    def _confirming(
        self, approve: bool, user: str | None, session: str | None, calls: Iterable[str] | None
    ) -> Question:
        return self._responder.confirmation(*self._where(user, session), approve, calls)

    def _where(self, user: str | None, session: str | None) -> tuple[Handle, str]:
        return handle_of(memory_for(self.memory, user, session)), DEFAULT_SESSION if session is None else session

    def _resuming(self, id: str, user: str | None, session: str | None) -> Question:
        owner = memory_for(self.memory, user, session)
        return self._responder.resumption(handle_of(owner), get_plan(owner, id), session)


def responder_of(agent: Agent) -> Responder:
    """For jiyi's own ways in, which are given the public object by their callers."""
    return agent._responder  # noqa: SLF001


def memory_for(memory: Memory, user: str | None, session: str | None) -> UserMemory:
    """Whose turn it is."""
    if user is None and session is not None:
        return memory.guest(session)
    return memory.user(DEFAULT_USER if user is None else user)
