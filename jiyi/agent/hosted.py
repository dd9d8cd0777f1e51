"""Runs in someone else's graph, where other middleware may rewrite the messages and a program may do the asking."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage

from jiyi.agent import authors, prompt
from jiyi.agent.host_messages import Parts, as_spoken, parts_of, window_with_attachments
from jiyi.agent.messages import is_inserted, last_question, spoken_text, steps_of, to_archive, with_content
from jiyi.agent.run import Run
from jiyi.agent.structured import StructuredAnswer
from jiyi.errors import StoreError
from jiyi.memory import Context, client_history
from jiyi.memory.archive import is_answered
from jiyi.memory.checks import MAX_CHARACTERS
from jiyi.memory.client_history import Place, Transcript
from jiyi.memory.notes import Note
from jiyi.memory.prompt import reworded, with_text
from jiyi.memory.question import Question
from jiyi.memory.services import Handle
from jiyi.memory.turn import Turn, TurnAnswer
from jiyi.records import Message
from jiyi.text import clean


class HostedRun(Run):
    """It keeps the question and the steps that a summary replaces in the state, so that the turn is stored whole."""

    def __init__(self, turn: Turn, asked: AnyMessage, key: tuple[object, str | None], user_id: object = None) -> None:
        """The middleware holds it under `key`."""
        super().__init__(turn)
        self.asked, self.key, self._user_id = asked, key, user_id
        self._steps: list[AnyMessage] = []
        self._structured: StructuredAnswer | None = None

    def has_seen(self, messages: Sequence[AnyMessage]) -> bool:
        return not {message.id for message in messages}.isdisjoint(seen.id for seen in (self.asked, *self._steps))

    def see(self, messages: Sequence[AnyMessage]) -> None:
        self._steps = self._all_steps(messages)

    def direct_answer(self, request: ModelRequest) -> str | None:
        """Only the model can put it into the shape that the host has asked for."""
        return None if request.response_format else self.turn.direct_answer

    def prepare(self, request: ModelRequest) -> ModelRequest:
        parts = parts_of(request.messages, request.state["messages"])
        self.turn.steps = to_archive(self._all_steps(request.state["messages"]), self.turn.question.at)
        self.turn.heed_forgetting()  # The run may have been paused for days.
        sent = self._with_memory(request, parts, self.turn.recall_for_client())
        if request.response_format:
            self._structured = self._structured or StructuredAnswer(self.turn)
        return self._structured.prepare(sent) if self._structured else sent

    def after_model_call(self, sent: ModelRequest, response: ModelResponse[Any], started: float) -> ModelResponse[Any]:
        if self._structured:
            self._structured.see(response)
        return super().after_model_call(sent, response, started)

    def noted(self, request: ModelRequest, response: ModelResponse[Any]) -> ModelResponse[Any]:
        state = request.state["messages"]
        result = [
            authors.noted(one, self._user_id, state) if isinstance(one, AIMessage) else one for one in response.result
        ]
        return replace(response, result=result)

    def finish(self, messages: Sequence[AnyMessage]) -> None:
        steps = to_archive(self._all_steps(messages), self.turn.handle.now())
        self.turn.finish(self._structured.answer(steps) if self._structured else TurnAnswer(steps))

    def fail(self, error: BaseException, messages: Sequence[AnyMessage]) -> None:
        super().fail(error, self._all_steps(messages))

    def _all_steps(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        if last_question(messages) >= 0:
            return steps_of(messages)
        left = [message for message in messages if not is_inserted(message)]
        ids = {message.id for message in left}
        return [*(step for step in self._steps if step.id not in ids), *left]

    def _closing(self) -> list[str]:
        return [] if self._structured else super()._closing()

    def _with_memory(self, request: ModelRequest, parts: Parts, context: Context) -> ModelRequest:
        """The window stands for the host's history. All else that the host has put in stays."""
        history = [] if self.turn.has_shrunk else parts.history
        earlier = window_with_attachments(self.turn.handle, context.window, history, has_forgotten=self._has_forgotten)
        own = [*parts.documents, *self._question_and_steps(parts)]
        own = self._as_accepted(context.recalled_block, own, at=len(parts.documents))
        if parts.summaries and not self._has_forgotten:  # It may tell of rounds from before there was a memory.
            summaries = (Note("summary", self._masked_text(one)) for one in parts.summaries)
            context = replace(context, notes=(*context.notes, *summaries))
        system = prompt.system_message([request.system_message, *request.messages], context)
        return request.override(system_message=system, messages=[*parts.examples, *earlier, *own])

    def _question_and_steps(self, parts: Parts) -> list[AnyMessage]:
        """A summary of the first steps joins the question, unless it may retell what has been forgotten."""
        question, steps = as_spoken(self._masked(parts.question or self.asked)), parts.steps
        if parts.question is None and steps and is_inserted(steps[0]):
            if self._has_forgotten:
                return [question, *self._all_steps(steps)]
            summary = f"\n\n{self._masked_text(steps[0])}"
            return [with_content(question, with_text(question.content, after=summary)), *steps[1:]]
        return [question, *steps]

    def _masked(self, question: AnyMessage) -> AnyMessage:
        """What middleware has added to it is searched for secrets only if the user's own words held one."""
        said, asked = spoken_text(self.asked), self.turn.question
        if question.content == said and len(said) <= MAX_CHARACTERS:
            return with_content(question, asked.text)
        is_untouched = asked.text == said or asked.handle.settings.mask_secrets == "stored"
        change = clean if is_untouched else lambda text: asked.masker.text(clean(text))
        return with_content(question, reworded(question.content, change))

    def _masked_text(self, summary: AnyMessage) -> str:
        return self.turn.question.masker.text(spoken_text(summary))

    @property
    def _has_forgotten(self) -> bool:
        """Whether any of the user's text has ever been erased. The host's state still holds it."""
        return bool(self.turn.material and self.turn.material.epoch)


class WindowlessRun(HostedRun):
    """The host's messages stay as they are. What is recalled goes ahead of the question, which spares their cache."""

    def _with_memory(self, request: ModelRequest, parts: Parts, context: Context) -> ModelRequest:
        system, messages = _system_and_rest(request)
        at = next((at for at, one in enumerate(messages) if one is parts.question), None)
        at = next((at for at, one in enumerate(messages) if is_inserted(one)), 0) if at is None else at
        own = self._as_accepted(context.recalled_block, messages[at:])
        earlier = map(prompt.without_thinking, messages[:at])  # It followed other recalled lines.
        return request.override(system_message=prompt.system_message([system], context), messages=[*earlier, *own])

    def _halve_own(self, limit: int | None) -> bool:
        """Their length is the host's affair too."""
        return False


class ProgramRun(HostedRun):
    """A run that no person asked for. Its messages stay as they are, and nothing is stored, erased or confirmed."""

    def __init__(self, turn: Turn, asked: AnyMessage, key: tuple[object, str | None], *, is_informed: bool) -> None:
        """One that `is_informed`, as a sub-agent is, works for the user, and is told what memory holds on its task."""
        super().__init__(turn, asked, key)
        self.is_informed = is_informed

    def prepare(self, request: ModelRequest) -> ModelRequest:
        if not self.is_informed:
            return request
        context = self.turn.recall_for_client()
        given, messages = _system_and_rest(request)
        system = prompt.system_message([given], context)
        told = with_text(system.content, after=f"\n{context.recalled_block.rstrip()}")
        return request.override(system_message=with_content(system, told), messages=messages)


def _system_and_rest(request: ModelRequest) -> tuple[SystemMessage | None, list[AnyMessage]]:
    """A host's system message may lead its messages. Some providers refuse a second."""
    messages = list(request.messages)
    if request.system_message is None and messages and isinstance(messages[0], SystemMessage):
        return messages[0], messages[1:]
    return request.system_message, messages


def place_of(question: Question, parts: Parts, *, has_window: bool) -> Place:
    """Where the run goes on: at the session's end, or in its last round if another agent has just answered that."""
    user, session = question.handle, question.session
    steps = [step for step in to_archive(parts.steps, question.at) if step.role != "user"]
    transcript = Transcript([*to_archive(parts.history, question.at), question.message, *steps])
    place = client_history.in_session(transcript, session, has_window=has_window)
    if answers := [step.text for step in steps if step.role == "assistant" and not step.tool_calls]:
        last = _last_round(user, session)
        if last and last[0].text == question.message.text and last[-1].text == question.masker.text(answers[-1]):
            return replace(place, asked=last[0], is_intact=True)
    if any(step.tool_calls for step in steps):  # Another process has paused this run.
        return replace(place, is_forgotten=client_history.is_forgotten(question))
    return place


def also_known_as(question: Question, text: str) -> None:
    """Middleware has rewritten the question, and a later history may bring it back as it was. That is no new round."""
    with suppress(StoreError), question.handle.store.write(create=False, durable=False) as rows:
        if question.is_saved and (session := rows.sessions.find(question.session)):
            rows.messages.add_fingerprint(session, question.handle.services.masker().text(text))


def open_question(user: Handle, name: str) -> HumanMessage | None:
    """The session's last question, if it has no answer yet. A run that another process paused goes on with it."""
    last = _last_round(user, name)
    return HumanMessage(last[0].text, name=last[0].name, id=last[0].id) if last and not is_answered(last) else None


def _last_round(user: Handle, name: str) -> list[Message]:
    with suppress(StoreError), user.read() as rows:
        if session := rows.sessions.find(name):
            return rows.messages.rounds(session, session.rounds, session.rounds)
    return []
