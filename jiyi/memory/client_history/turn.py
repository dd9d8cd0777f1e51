"""A turn at its place in a resent conversation."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from jiyi.errors import StoreError
from jiyi.memory import summary, window
from jiyi.memory.archive import Round, in_rounds, standing
from jiyi.memory.client_history import Place, attempts, stored_place
from jiyi.memory.client_history.transcript import Transcript, answer_digest
from jiyi.memory.context import Context
from jiyi.memory.turn import Turn
from jiyi.memory.user import UserMemory, handle_of
from jiyi.records import Message
from jiyi.settings import Mode
from jiyi.store import UserRows
from jiyi.store.exchanges import Exchange
from jiyi.store.messages import message_number
from jiyi.text.notices import notice


class ResentTurn(Turn):
    def __init__(self, user: UserMemory, transcript: Transcript, place: Place, named: str | None = None) -> None:
        """`named` is the session that the client asked for, if any."""
        said = transcript.current.messages[0]
        # The client's tools take the place of memory's own, so what to keep and recall is never left to the model.
        mode: Mode | None = "auto" if handle_of(user).services.settings.mode == "agent" else None
        unkept = place.is_forgotten or place.quotes_forgotten
        super().__init__(
            user,
            place.session,
            said.text,
            wordless=True,
            mode=mode,
            incognito=unkept,
            resent=True,
            name=said.name,
            approves=frozenset() if place.is_behind else None,
        )
        self._transcript, self._place, self._named = transcript, place, named
        self._exchange = self._answer_digest = 0
        if unkept:
            self._problems["save"] = notice("repeats_forgotten", self.language)

    @property
    def asking(self) -> str:
        """What the model is to answer: no secret, and no request to forget that has been carried out."""
        return self._query or self.question.text

    def begin(self) -> None:
        """Save the question, unless it was saved by an earlier call."""
        self._mark(self._place.marks | self._place.replaced)
        if self._place.asked:
            # The client's copy has its latest additions, such as the time, but also whatever has been forgotten.
            copy = self._query or self._masker.text(self.question.text, self._transcript.prompting)
            self._query = copy if self._place.is_intact else None
            self.resume(self._place.asked)
        elif not self._place.is_forgotten:
            self.save_question(self._place.unheard)
            if self.is_saved:
                with suppress(StoreError):
                    self._exchange = self._store.change(self._record, create=False, durable=False)

    def recall(self, budget: int) -> Context:
        """The window is this branch of the conversation, up to the question."""
        context = super().recall(budget)
        rounds = in_rounds(context.window)
        if self._place.asked:
            rounds = [whole for whole in rounds if whole[0].round < self.question.round]
        if "recall" in self._problems:  # The store is down; the client's history is not.
            earlier = self._transcript.rounds[-window.ROUNDS - 1 : -1]
            rounds = [tuple(self._masker.messages(sent.messages)) for sent in earlier]
        elif self.question.round <= window.ROUNDS:
            rounds = self._borrowed() + rounds
        room = budget - context.tokens + sum(map(window.tokens_of, context.window))
        kept = [message for whole in window.fit(rounds, room, budget) for message in whole]
        shown = {message.id for message in kept} - {message.id for message in context.window}
        recalled = [hit for hit in context.recalled if hit.id not in shown and not self._is_later(hit.id, hit.session)]
        if self._context is not None:
            self._context = replace(self._context, window=tuple(kept), recalled=tuple(recalled))
        return replace(context, window=tuple(kept), recalled=tuple(recalled))

    def finish(self, answer: Message | None, trace: dict[str, Any], writer: summary.Writer | None) -> None:
        """Save the answer, after the tool results that led to it. A turn that failed has none."""
        self._answer_digest = answer_digest([answer] if answer else [])
        if not self.incognito:
            self.save_answer([*self._transcript.current.messages[1:], answer] if answer else [], trace, writer)
        if answer is None:
            self._mark({number: not is_discarded for number, is_discarded in self._place.replaced.items()})

    def _save_late(self, replies: Sequence[Message], trace: dict[str, Any], writer: summary.Writer | None) -> None:
        """Its place could only be guessed while the rounds before it were not stored."""
        if not self.is_saved:
            self._place = place = stored_place(self.user, self._transcript, self._named)
            if place.is_forgotten or place.quotes_forgotten:
                return
            self.session, self._earlier = place.session, place.unheard
            self._mark(place.marks | place.replaced)
            if place.asked:
                self.resume(place.asked)
        super()._save_late(replies, trace, writer)

    def _mark(self, marks: attempts.Marks) -> None:
        if marks:
            with suppress(StoreError):  # The next call's history says the same again.
                self._store.change(lambda rows: attempts.apply(rows, marks), create=False, durable=False)
                self._services.changed(self._store.owner)

    def _close(
        self, rows: UserRows, replies: Sequence[Message], trace: dict[str, Any], writer: summary.Writer | None
    ) -> bool:
        is_due = super()._close(rows, self._unsaved(rows, replies), trace, writer)
        if replies and self._exchange:
            rows.exchanges.answered(self._exchange, self._answer_digest)
        elif replies:
            self._record(rows)
        return is_due

    def _unsaved(self, rows: UserRows, replies: Sequence[Message]) -> Sequence[Message]:
        """Each follow-up resends the calls and results that earlier ones have stored."""
        session = rows.sessions.find(self.session) if self._place.asked else None
        stored = rows.messages.rounds(session, self.question.round, self.question.round) if session else []
        steps = [_step(message) for message in standing(stored)[1:]]
        start = 0
        while start < len(replies) - 1 and (step := _step(replies[start])) in steps:
            steps.remove(step)  # Some providers use the same call id in every step.
            start += 1
        return replies[start:]

    def _record(self, rows: UserRows) -> int:
        if not (session := rows.sessions.find(self.session)):
            return 0
        sent, trail = self._transcript.current, self._transcript.trail(len(self._transcript.rounds) - 1)
        exchange = Exchange(
            session_id=session.id,
            round=self.question.round,
            message_id=message_number(self.question.id),
            question=sent.question,
            answer=self._answer_digest,
            history=sent.history,
            trail=trail,
            borrowed=list(self._place.borrowed),
        )
        return rows.exchanges.add(exchange)

    def _borrowed(self) -> list[Round]:
        """Those of the rounds that have not been forgotten, as they are now."""
        if self._place.borrowed:
            with suppress(StoreError), self._store.read() as rows:
                found = rows.messages.get(self._place.borrowed)
                asked = [found[number] for number in self._place.borrowed if number in found]
                homes = ((rows.sessions.find(question.session), question.round) for question in asked)
                rounds = (standing(rows.messages.rounds(home, number, number)) for home, number in homes if home)
                return [tuple(whole) for whole in rounds if whole]
        return []

    def _is_later(self, number: str, session: str | None) -> bool:
        """Whether it followed the question that is being asked again, as the answer to be replaced did."""
        return session == self.session and 0 < message_number(self.question.id) < message_number(number)


def _step(message: Message) -> tuple[str | None, ...]:
    return (message.tool_call_id,) if message.role == "tool" else tuple(f"> {call.id}" for call in message.tool_calls)
