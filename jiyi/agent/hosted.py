"""Runs in someone else's graph, where other middleware may rewrite the messages and a program may do the asking."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import dropwhile

from langchain.agents.middleware import ModelRequest
from langchain_core.messages import AnyMessage, HumanMessage

from jiyi.agent import prompt
from jiyi.agent.messages import is_inserted, last_question, spoken_text
from jiyi.agent.run import Reply, Run
from jiyi.errors import StoreError
from jiyi.memory import UserMemory
from jiyi.memory.archive import is_answered
from jiyi.memory.checks import MAX_CHARACTERS
from jiyi.memory.summary import Writer
from jiyi.memory.turn import Turn
from jiyi.memory.user import handle_of


class HostedRun(Run):
    """It keeps the question and the steps that a summary replaces in the state, so that the turn is stored whole."""

    def __init__(self, turn: Turn, asked: AnyMessage, budget: int, writer: Writer | None) -> None:
        super().__init__(turn, budget, writer)
        self.asked = asked
        self.key: tuple[object, str | None] = (None, None)
        """Under which the middleware holds it."""
        self._steps: list[AnyMessage] = []

    def has_seen(self, messages: Sequence[AnyMessage]) -> bool:
        return not {message.id for message in messages}.isdisjoint(seen.id for seen in (self.asked, *self._steps))

    def see(self, messages: Sequence[AnyMessage]) -> None:
        self._steps = self._all_steps(messages)

    def begin(self, messages: Sequence[AnyMessage]) -> str | None:
        return super().begin(self._whole(messages))

    def prepare(self, request: ModelRequest) -> ModelRequest:
        """The model is shown the summary in the place of the steps, unless it may retell what has been forgotten."""
        messages = self._whole(request.messages)
        if last_question(request.messages) < 0 and not self._has_forgotten():
            messages = [self.asked, *(self._masked(one) if is_inserted(one) else one for one in request.messages)]
        return super().prepare(request.override(messages=messages))

    def finish(self, messages: Sequence[AnyMessage], error: BaseException | None = None) -> Reply:
        return super().finish(self._whole(messages), error)

    def _whole(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        """The messages as they would be with no summary, from the first question that is left."""
        if last_question(messages) < 0:
            return [self.asked, *self._all_steps(messages)]
        if is_inserted(messages[0]):  # What follows it may be the end of a round that is stored already.
            return list(dropwhile(lambda one: is_inserted(one) or not isinstance(one, HumanMessage), messages))
        return list(messages)

    def _all_steps(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        if (at := last_question(messages)) >= 0:
            return list(messages[at + 1 :])
        left = [message for message in messages if not is_inserted(message)]
        ids = {message.id for message in left}
        return [*(step for step in self._steps if step.id not in ids), *left]

    def _masked(self, summary: AnyMessage) -> AnyMessage:
        return summary.model_copy(update={"content": self.turn.masked(spoken_text(summary))})

    def _has_forgotten(self) -> bool:
        """Whether any of the user's text has ever been erased. The host's state still holds it."""
        with suppress(StoreError), handle_of(self.turn.user).read() as rows:
            return bool(rows.epoch)
        return False


class ProgramRun(HostedRun):
    """A run that no person asked for. Its messages stay as they are, and nothing is stored, erased or confirmed."""

    def __init__(self, user: UserMemory, session: str, asked: AnyMessage, budget: int, *, is_informed: bool) -> None:
        """One that `is_informed`, as a sub-agent is, works for the user, and is told what memory holds on its task."""
        turn = Turn(user, session, spoken_text(asked)[:MAX_CHARACTERS], wordless=True, incognito=True)
        super().__init__(turn, asked, budget, None)
        self._is_informed = is_informed

    def prepare(self, request: ModelRequest) -> ModelRequest:
        if not self._is_informed:
            return request
        instructions = prompt.instructions_of([request.system_message])
        context = self.recall_ahead(instructions)
        system = prompt.system_message(instructions, context)
        told = f"{system.content}\n{context.recalled_block.rstrip()}"
        return request.override(system_message=system.model_copy(update={"content": told}))

    def finish(self, messages: Sequence[AnyMessage], error: BaseException | None = None) -> Reply:
        return Reply("", warnings=self.turn.warnings if self._is_informed else [])


def open_question(user: UserMemory, name: str) -> HumanMessage | None:
    """The session's last question, if it has no answer yet. A run that another process paused goes on with it."""
    with suppress(StoreError), handle_of(user).read() as rows:
        session = rows.sessions.find(name)
        last = rows.messages.rounds(session, session.rounds, session.rounds) if session else []
        if last and not is_answered(last):
            return HumanMessage(last[0].text, name=last[0].name, id=last[0].id)
    return None
