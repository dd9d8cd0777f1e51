"""Runs in someone else's graph, where other middleware may rewrite the messages and a program may do the asking."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import dropwhile

from langchain.agents.middleware import ModelRequest
from langchain_core.messages import AnyMessage, HumanMessage

from jiyi.agent import prompt
from jiyi.agent.messages import is_inserted, last_question, spoken_text, steps_of, to_archive
from jiyi.agent.run import Run
from jiyi.errors import StoreError
from jiyi.memory.archive import is_answered
from jiyi.memory.client_history import Transcript
from jiyi.memory.services import Handle
from jiyi.memory.turn import Turn, TurnAnswer


class HostedRun(Run):
    """It keeps the question and the steps that a summary replaces in the state, so that the turn is stored whole."""

    def __init__(self, turn: Turn, asked: AnyMessage, key: tuple[object, str | None]) -> None:
        """The middleware holds it under `key`."""
        super().__init__(turn)
        self.asked, self.key = asked, key
        self._steps: list[AnyMessage] = []

    def has_seen(self, messages: Sequence[AnyMessage]) -> bool:
        return not {message.id for message in messages}.isdisjoint(seen.id for seen in (self.asked, *self._steps))

    def see(self, messages: Sequence[AnyMessage]) -> None:
        self._steps = self._all_steps(messages)

    def prepare(self, request: ModelRequest) -> ModelRequest:
        """The model is shown the summary in the place of the steps, unless it may retell what has been forgotten."""
        messages = request.messages
        if last_question(messages) < 0:
            summarised = (self._masked(one) if is_inserted(one) else one for one in messages)
            messages = [self.asked, *(self._all_steps(messages) if self._has_forgotten() else summarised)]
        return super().prepare(request.override(messages=messages))

    def finish(self, messages: Sequence[AnyMessage]) -> None:
        self.turn.finish(TurnAnswer(to_archive(self._all_steps(messages), self.turn.handle.now())))

    def fail(self, error: BaseException, messages: Sequence[AnyMessage]) -> None:
        super().fail(error, self._all_steps(messages))

    def _all_steps(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        if last_question(messages) >= 0:
            return steps_of(messages)
        left = [message for message in messages if not is_inserted(message)]
        ids = {message.id for message in left}
        return [*(step for step in self._steps if step.id not in ids), *left]

    def _masked(self, summary: AnyMessage) -> AnyMessage:
        return summary.model_copy(update={"content": self.turn.question.masker.text(spoken_text(summary))})

    def _has_forgotten(self) -> bool:
        """Whether any of the user's text has ever been erased. The host's state still holds it."""
        with suppress(StoreError), self.turn.handle.read() as rows:
            return bool(rows.epoch)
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
        instructions = prompt.instructions_of([request.system_message])
        context = self.turn.recall(self.turn.room(instructions) * 3 // 4)
        system = prompt.system_message(instructions, context)
        told = f"{system.content}\n{context.recalled_block.rstrip()}"
        return request.override(system_message=system.model_copy(update={"content": told}))


def transcript_of(user: Handle, asked: AnyMessage, messages: Sequence[AnyMessage]) -> Transcript:
    """The host's history. What follows a summary in it may be the end of a round that is stored already."""
    if last_question(messages) < 0:
        messages = [asked]
    elif is_inserted(messages[0]):
        messages = list(dropwhile(lambda one: is_inserted(one) or not isinstance(one, HumanMessage), messages))
    return Transcript(to_archive(messages[: last_question(messages) + 1], user.now()))


def open_question(user: Handle, name: str) -> HumanMessage | None:
    """The session's last question, if it has no answer yet. A run that another process paused goes on with it."""
    with suppress(StoreError), user.read() as rows:
        session = rows.sessions.find(name)
        last = rows.messages.rounds(session, session.rounds, session.rounds) if session else []
        if last and not is_answered(last):
            return HumanMessage(last[0].text, name=last[0].name, id=last[0].id)
    return None
