"""One call, start to end: place it, add the memory, pass the answer on, and save it."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import quote

from langchain_core.messages import AIMessage
from starlette.exceptions import HTTPException
from starlette.responses import Response

from jiyi.errors import StoreError
from jiyi.memory import UserMemory, traces
from jiyi.memory.client_history import Place, is_about_a_chat, new_place, place
from jiyi.memory.client_history.transcript import Transcript
from jiyi.memory.client_history.turn import ResentTurn
from jiyi.memory.context import SMALLEST_BUDGET
from jiyi.memory.secrets import holds_mask
from jiyi.memory.user import handle_of
from jiyi.server.compatible.local import local_reply, offline_answer
from jiyi.server.compatible.messages import Completion, Overheard, with_memory
from jiyi.server.detached import drained
from jiyi.server.state import State
from jiyi.server.upstream import Reply, data_of
from jiyi.server.wire import Events, error_response, event, explained
from jiyi.text.notices import notice
from jiyi.text.prompts import prompt as wording
from jiyi.text.tokens import count_tokens


class Relay:
    """`response` is set as soon as its status is known. The call then runs on, whether or not anyone reads it."""

    def __init__(self, state: State, user: UserMemory, body: Completion) -> None:
        self._state, self._upstream, self._user, self._body = state, state.upstream, user, body
        self.response: asyncio.Future[Response] = asyncio.get_running_loop().create_future()
        self._sent = body.model_dump(exclude_unset=True)
        if body.model in (None, "", "jiyi"):
            self._sent["model"] = state.settings.model_name
        self._events: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._heard = Overheard()
        self._turn: ResentTurn | None = None
        self._has_masks = False
        """Whether the model has tools and was shown a mask, which it may put in a call."""
        self._trace: dict[str, Any] = {"recalled": [], "steps": []}
        self._started = self._asked = time.perf_counter()

    async def run(self, session: str | None) -> None:
        try:
            if not (read := await asyncio.to_thread(self._read, session)):  # There is no turn to remember.
                await self._answer()
                return
            async with self._placed(*read, session) as where:
                await asyncio.to_thread(self._begin, read[0], where, session)
                await self._answer()
        except Exception as error:
            if self.response.done():
                self._events.put_nowait(event(explained(error)[1]))
            else:
                self.response.set_result(error_response(error))
        finally:
            self._events.put_nowait(None)

    @asynccontextmanager
    async def _placed(self, transcript: Transcript, where: Place, session: str | None) -> AsyncIterator[Place]:
        """Wait for the session's turn. A turn ahead of this one may have moved the conversation, so look again."""
        while True:
            async with self._state.session_queue.turn(handle_of(self._user).owner, where.session):
                found = where if where.is_new else await asyncio.to_thread(self._place, transcript, session)
                if found.session == where.session:
                    yield found
                    return
            where = found

    def _read(self, session: str | None) -> tuple[Transcript, Place] | None:
        """None for a program's own call, which is passed on as it came."""
        if self._body.is_programs:
            return None
        now = handle_of(self._user).now()
        transcript = Transcript([message.record(now) for message in self._body.said])
        with suppress(StoreError):
            if not self._body.tools and is_about_a_chat(self._user, transcript, self._body.instructions):
                return None
        return transcript, new_place(session) if session else self._place(transcript, None)

    def _place(self, transcript: Transcript, session: str | None) -> Place:
        try:
            return place(self._user, transcript, session)
        except StoreError:
            return new_place(session)

    def _begin(self, transcript: Transcript, where: Place, session: str | None) -> None:
        turn = self._turn = ResentTurn(self._user, transcript, where, session)
        turn.begin()
        if turn.answer is None:
            # The client's own instructions and question are never cut, and never crowd the memory out.
            own = min(count_tokens(turn.asking), self._state.settings.budget)
            started = time.perf_counter()
            context = turn.recall(
                max(self._state.settings.budget - count_tokens(wording("memory")), SMALLEST_BUDGET) + own
            )
            self._sent["messages"] = with_memory(self._body, context, turn.asking)
            self._has_masks = bool(self._body.tools) and holds_mask(self._sent["messages"])
            self._trace["recalled"] = traces.named(context.recalled)
            self._trace["context"] = traces.measured(context, _ms_since(started))

    async def _answer(self) -> None:
        self._asked = time.perf_counter()
        try:
            async with self._reply() as reply:
                held = await self._pass_on(reply)
        except HTTPException as error:
            await self._save(error.detail)
            raise
        await self._save(f"The model gave no answer ({reply.status}).")
        if not reply.is_stream:
            self.response.set_result(Response(held, reply.status, self._headers(reply), "application/json"))
        elif held:
            self._events.put_nowait(held)

    @asynccontextmanager
    async def _reply(self) -> AsyncIterator[Reply]:
        if self._turn and self._turn.answer is not None:
            yield local_reply(self._body, AIMessage(self._turn.answer), self._sent["model"])
        elif self._upstream is None:
            body, self._sent["model"] = Completion.model_validate(self._sent), "offline"
            yield local_reply(
                body, await asyncio.to_thread(offline_answer, body, handle_of(self._user).now()), "offline"
            )
        else:
            async with self._upstream.complete(self._sent) as reply:
                yield reply

    async def _pass_on(self, reply: Reply) -> bytes:
        """Return the end, which is held back until the answer is saved: a client that has it has been remembered.

        Tool calls that may hold a mask are held back too, until they can be read whole.
        """
        heard, held, passed = self._heard, b"", []
        if reply.is_stream:
            self.response.set_result(Events(drained(self._events), self._headers(reply)))
        try:
            async for part in reply.parts:
                heard.hear(data_of(part) if reply.is_stream else part)
                heard.has_failed |= reply.status >= 300
                if heard.has_failed and self._upstream:
                    part = self._upstream.without_key(part)
                if heard.has_ended or not reply.is_stream or (self._has_masks and heard.has_calls):
                    held += part
                else:
                    self._events.put_nowait(part)
                    passed.append(part)
        except HTTPException:
            if not heard.has_ended:
                raise
        if reply.is_stream and not (heard.has_ended or heard.has_failed):
            raise HTTPException(502, "The model broke off before its answer ended. Ask again.")
        if self._turn and self._has_masks:
            answer = heard.answer(self._turn.now())
            if answer and holds_mask([call.args for call in answer.tool_calls]):
                return await self._withheld(notice("call_withheld", self._turn.language), reply, passed)
        return held

    async def _withheld(self, why: str, reply: Reply, passed: list[bytes]) -> bytes:
        """The end of the answer in the place of its calls, whose masks the client's tools would take for values."""
        body = self._body.model_copy(update={"stream": reply.is_stream})
        self._heard = Overheard()
        for part in passed:
            self._heard.hear(data_of(part))
        text = f"\n\n{why}" if self._heard.text else why
        parts = [part async for part in local_reply(body, AIMessage(text), self._sent["model"]).parts]
        for part in parts:
            self._heard.hear(data_of(part) if reply.is_stream else part)
        return b"".join(parts)

    async def _save(self, failure: str) -> None:
        """`failure` goes into the trace if there is no answer."""
        if not (turn := self._turn):
            return
        answer = self._heard.answer(turn.now())
        if answer is None:
            self._trace["error"] = failure
        elif turn.answer is None:
            estimate = self._trace["context"]["tokens"], count_tokens(answer.text)
            tokens_in, tokens_out = self._heard.usage or estimate
            calls = [
                {"id": c.id, "name": c.name, "args": c.args, "ms": None, "result": None} for c in answer.tool_calls
            ]
            step = {"model": self._sent["model"], "ms": _ms_since(self._asked), "estimated": not self._heard.usage}
            self._trace["steps"] = [step | {"tokens_in": tokens_in, "tokens_out": tokens_out, "calls": calls}]
        trace = self._trace | {"ms": _ms_since(self._started)}
        await asyncio.to_thread(turn.finish, answer, trace, self._state.agent._guard.writer)

    def _headers(self, reply: Reply) -> dict[str, str]:
        headers = dict(reply.headers)
        if self._turn:
            headers["X-Jiyi-Session"] = quote(self._turn.session, ":", errors="surrogatepass")
            if warnings := [*self._turn.warnings, *filter(None, [self._turn.forgetting.remark])]:
                headers["X-Jiyi-Warning"] = quote(" ".join(warnings)[:500], " ,:()")
        return headers


def _ms_since(started: float) -> float:
    return round((time.perf_counter() - started) * 1000, 1)
