"""One call, start to end: place it, add the memory, pass the answer on, and save it."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from urllib.parse import quote

from langchain_core.messages import AIMessage
from starlette.exceptions import HTTPException
from starlette.responses import Response

from jiyi.agent.dialects import Fields
from jiyi.agent.models import configured_model
from jiyi.agent.structured import check_passed_on, passing_on
from jiyi.errors import StoreError
from jiyi.memory import UserMemory, client_history
from jiyi.memory.client_history import Place, Transcript
from jiyi.memory.client_history.placing import is_about_a_chat, new_place
from jiyi.memory.question import read_question
from jiyi.memory.secrets import holds_mask
from jiyi.memory.services import Handle
from jiyi.memory.turn import Turn, TurnAnswer
from jiyi.memory.user import handle_of
from jiyi.records import Message
from jiyi.server.compatible.local import local_reply, offline_answer
from jiyi.server.compatible.messages import Completion, Overheard, with_memory
from jiyi.server.state import State, drained
from jiyi.server.upstream import CHAT, Received, data_of
from jiyi.server.wire import Events, error_response, event, explained
from jiyi.text.catalogue import Phrase
from jiyi.text.tokens import count_tokens


class Api:
    """Chat completions, in whose terms the relay works. Another API translates on the way out and on the way back."""

    def request(self, sent: Fields) -> tuple[Fields, str]:
        """The body and the path for the endpoint."""
        return sent, CHAT

    def listener(self) -> Overheard:
        return Overheard()

    def begin(self, session: str | None, model: str) -> None:
        """The answer is about to come."""

    def whole(self, body: bytes) -> bytes:
        return body

    def event(self, part: bytes) -> bytes:
        return part

    def end(self) -> bytes:
        """What follows the last event of a stream that has not failed."""
        return b""


@dataclass(frozen=True, slots=True)
class Chosen:
    """What a call's headers choose."""

    session: str | None
    spaces: list[str]
    metadata: Fields


class Relay:
    """`response` is set as soon as its status is known. The call then runs on, whether or not anyone reads it."""

    def __init__(self, state: State, user: UserMemory, body: Completion, chosen: Chosen, api: Api) -> None:
        self._state, self._upstream, self._user, self._body = state, state.upstream, handle_of(user), body
        self._chosen = chosen
        self.response: asyncio.Future[Response] = asyncio.get_running_loop().create_future()
        self._sent = body.model_dump(exclude_unset=True)
        if body.model in (None, "", "jiyi", state.settings.model_name):
            self._sent["model"] = state.upstream.endpoint.model if state.upstream else state.settings.model_name
        self._events: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._api, self._heard = api, api.listener()
        self._turn: Turn | None = None
        self._steps: list[Message] = []
        """The tool calls and results that have followed the question so far."""
        self._has_masks = False
        """Whether the model has tools and was shown a mask, which it may put in a call."""
        self._to_shape: str | None = None
        """Memory's own answer, where the client wants JSON. Only the model can put it into that shape."""
        self._asked = time.perf_counter()

    async def run(self) -> None:
        session = self._chosen.session
        try:
            if not (guess := await asyncio.to_thread(self._read, session)):  # There is no turn to remember.
                await self._answer(session)
                return
            async with self._placed(guess) as place:
                await asyncio.to_thread(self._begin, place)
                await self._answer(place.session)
        except Exception as error:
            if self.response.done():
                self._events.put_nowait(self._api.event(event(explained(error)[1])))
            else:
                self.response.set_result(error_response(error))
        finally:
            self._events.put_nowait(None)

    @asynccontextmanager
    async def _placed(self, place: Place) -> AsyncIterator[Place]:
        """Wait for the session's turn. A turn ahead of this one may have moved the conversation, so look again."""
        while True:
            async with self._state.session_queue.turn(self._user.owner, place.session):
                found = place if place.is_new else await asyncio.to_thread(client_history.find, self._user, place)
                if found.session == place.session:
                    yield found
                    return
            place = found

    def _read(self, session: str | None) -> Place | None:
        """None for a program's own call, which is passed on as it came."""
        if self._body.is_programs:
            return None
        now = self._user.now()
        transcript = Transcript([message.record(now) for message in self._body.said])
        with suppress(StoreError):
            if not self._body.tools and is_about_a_chat(self._user, transcript, self._body.instructions):
                return None
        guess = new_place(transcript, session)
        return guess if session else client_history.find(self._user, guess, roughly=True)

    def _begin(self, place: Place) -> None:
        said, *self._steps = place.transcript.current.messages
        # The client's tools take the place of memory's own, so what to keep and recall is never left to the model.
        question = read_question(
            self._user,
            place.session,
            said.text,
            name=said.name,
            mode="auto",
            wordless=True,
            spaces=self._chosen.spaces,
            metadata=self._chosen.metadata,
        )
        turn = self._turn = Turn.begin(question, place, writer=self._state.responder.writer)
        if self._body.wants_json and self._upstream:
            self._to_shape = turn.direct_answer
        if turn.direct_answer is None or self._to_shape:
            is_intact = partial(_is_intact_since, [self._user, *question.spaces])
            self._sent["messages"] = with_memory(self._body, turn.recall_for_client(), turn.question.text, is_intact)
            self._has_masks = bool(self._body.tools) and holds_mask(self._sent["messages"])
        if self._to_shape:
            last = self._sent["messages"][-1]
            last["content"] = passing_on(last.get("content") or "", self._to_shape)
            self._sent |= {"tool_choice": "none"} if self._body.tools else {}

    async def _answer(self, session: str | None) -> None:
        self._asked = time.perf_counter()
        try:
            async with self._reply() as reply:
                self._api.begin(session, self._sent["model"])
                held = await self._pass_on(reply)
        except HTTPException as error:
            await self._save(error.detail)
            raise
        await self._save(Phrase("The model gave no answer ({status}).", status=reply.status))
        if not reply.is_stream:
            body = held[0] if self._heard.has_failed else self._api.whole(held[0])
            self.response.set_result(Response(body, reply.status, self._headers(reply), "application/json"))
        else:
            self._events.put_nowait(b"".join(map(self._api.event, held)) + self._api.end())

    @asynccontextmanager
    async def _reply(self) -> AsyncIterator[Received]:
        if self._turn and self._turn.direct_answer is not None and not self._to_shape:
            yield local_reply(self._body, AIMessage(self._turn.direct_answer), self._sent["model"])
        elif self._upstream is None:
            body, self._sent["model"] = Completion.model_validate(self._sent), "offline"
            yield local_reply(
                body,
                await asyncio.to_thread(offline_answer, configured_model(self._state.settings), body, self._user.now()),
                "offline",
            )
        else:
            async with self._upstream.complete(*self._api.request(self._sent)) as reply:
                yield reply

    async def _pass_on(self, reply: Received) -> list[bytes]:
        """Return the end, which is held back until the answer is saved: a client that has it has been remembered.

        Tool calls that may hold a mask are held back too, until they can be read whole.
        """
        heard, held, passed = self._heard, [], []
        if reply.is_stream:
            self.response.set_result(Events(drained(self._events), self._headers(reply)))
        try:
            async for part in reply.parts:
                heard.hear(data_of(part) if reply.is_stream else part)
                heard.has_failed |= reply.status >= 300
                if heard.has_failed and self._upstream:
                    part = self._upstream.without_key(part)
                if heard.has_ended or not reply.is_stream or (self._has_masks and heard.has_calls):
                    held.append(part)
                else:
                    self._events.put_nowait(self._api.event(part))
                    passed.append(part)
        except HTTPException:
            if not heard.has_ended:
                raise
        if reply.is_stream and not (heard.has_ended or heard.has_failed):
            raise HTTPException(502, Phrase("The model broke off before its answer ended. Ask again."))
        if self._turn and self._has_masks:
            answer = heard.answer(self._user.now())
            if answer and holds_mask([call.args for call in answer.tool_calls]):
                notice = Phrase("No tool was run, since a call needed a value that is masked or forgotten.")
                return await self._withheld(notice.into(self._turn.language), reply, passed)
        return held

    async def _withheld(self, why: str, reply: Received, passed: list[bytes]) -> list[bytes]:
        """The end of the answer in the place of its calls, whose masks the client's tools would take for values."""
        body = self._body.model_copy(update={"stream": reply.is_stream})
        self._heard = self._api.listener()
        for part in passed:
            self._heard.hear(data_of(part))
        text = f"\n\n{why}" if self._heard.text else why
        parts = [part async for part in local_reply(body, AIMessage(text), self._sent["model"]).parts]
        for part in parts:
            self._heard.hear(data_of(part) if reply.is_stream else part)
        return parts

    async def _save(self, failure: str) -> None:
        """`failure` goes into the trace if there is no answer."""
        if not (turn := self._turn):
            return
        if (answer := self._heard.answer(self._user.now())) is None:
            await asyncio.to_thread(turn.fail, failure)
            return
        if turn.context:
            tokens, estimated = (
                self._heard.usage or (turn.context.tokens, count_tokens(answer.text)),
                not self._heard.usage,
            )
            turn.trace.model_call(self._sent["model"], self._asked, tokens, answer.tool_calls, estimated=estimated)
        if self._to_shape:
            check_passed_on(turn, [self._to_shape], answer.text)
        await asyncio.to_thread(turn.finish, TurnAnswer([*self._steps, answer], self._to_shape))

    def _headers(self, reply: Received) -> dict[str, str]:
        headers = dict(reply.headers)
        if self._turn:
            headers["X-Jiyi-Session"] = quote(self._turn.question.session, ":", errors="surrogatepass")
            if warnings := [*self._turn.warnings, *filter(None, [self._turn.closing()])]:
                headers["X-Jiyi-Warning"] = quote(" ".join(warnings)[:500], " ,:()")
        return headers


def _is_intact_since(owners: list[Handle], at: datetime) -> bool:
    """Whether none of them has had anything forgotten since then."""
    try:
        return not any(owner.store.read_retrying(lambda rows: rows.tombstones.since(at)) for owner in owners)
    except StoreError:
        return False
