"""Where in the store a resent conversation goes on."""

import secrets
from dataclasses import dataclass, replace

from jiyi.memory import window
from jiyi.memory.archive import Round, in_rounds
from jiyi.memory.forgetting import requests
from jiyi.memory.resent.transcript import Sent, Transcript, answer_digest
from jiyi.memory.user import UserMemory
from jiyi.records import Message
from jiyi.store import UserRows
from jiyi.store.database import retried
from jiyi.store.exchanges import Exchange, Exchanges, Known
from jiyi.store.messages import message_number


@dataclass(frozen=True, slots=True)
class Place:
    session: str
    is_new: bool = False
    """The session was made up for this turn, so nothing else can be going on in it."""
    unheard: tuple[Round, ...] = ()
    """The rounds of the history that the store lacks."""
    asked: Message | None = None
    """The question as it is stored, if this call is a retry, a regeneration or the follow-up to a tool call."""
    is_forgotten: bool = False
    """The question was stored once and has been forgotten, so it is not stored again."""
    borrowed: tuple[str, ...] = ()
    """The ids of the questions, in other sessions, that this conversation began with."""


def new_place(session: str | None) -> Place:
    return Place(session or f"chat:{secrets.token_hex(6)}", is_new=session is None)


@retried
def place(user: UserMemory, transcript: Transcript, session: str | None) -> Place:
    """Without a `session`, a conversation keeps its own, and one that branches off from another gets a new one."""
    with user._read() as rows:
        return _Search(rows, transcript, session).place()


class _Search:
    def __init__(self, rows: UserRows, transcript: Transcript, session: str | None) -> None:
        self._rows, self._transcript, self._is_named = rows, transcript, session is not None
        self._exchanges = Exchanges(rows)
        self._fresh = new_place(session)
        self._named = rows.sessions.find(session) if session else None
        self._last = len(transcript.rounds) - 1

    def place(self) -> Place:
        position, parent = self._parent()
        if again := self._again(goes_on=bool(parent and parent.is_last and position == self._last - 1)):
            return again
        unheard = tuple(sent.messages for sent in self._transcript.rounds[position + 1 : -1])
        if parent is None and self._transcript.opening and not (self._named and self._named.rounds):
            unheard = (self._transcript.opening, *unheard)
        if parent is None or self._is_named:
            return replace(self._fresh, unheard=unheard)
        if parent.session and parent.is_last:
            return Place(parent.session, unheard=unheard, borrowed=tuple(parent.exchange.borrowed))
        return replace(self._fresh, unheard=unheard, borrowed=self._up_to(parent))

    def _parent(self) -> tuple[int, Known | None]:
        """The last round of the history that the store knows."""
        for position in reversed(range(self._last)):
            if found := self._like(position):
                return position, found[0]
        # A history that was cut short may begin with an answer.
        found = self._within(self._exchanges.answering(answer_digest(self._transcript.opening)))
        return -1, max(found, key=lambda known: known.is_last, default=None)

    def _again(self, *, goes_on: bool) -> Place | None:
        """The place of a question that has been asked before, at this very point of this conversation."""
        sent = self._transcript.current
        is_follow_up = any(message.role == "tool" for message in sent.messages)
        if not is_follow_up and requests.may_ask(sent.messages[0].text):  # Only code may answer a request to forget.
            return None
        for known in self._like(self._last):
            exchange, number = known.exchange, f"m{known.exchange.message_id}"
            asked = self._rows.messages.get([number]).get(number)
            same_point = exchange.history == sent.history
            is_unanswered = not exchange.answer and known.is_last and asked and not self._has_changed(asked)
            if exchange.question == sent.question and (
                (is_follow_up and exchange.answer == sent.answer)
                or (same_point and is_unanswered)
                # Regenerated. Opening words, though, may open any number of conversations.
                or (same_point and self._last > 0 and not goes_on)
            ):
                found = Place(asked.session, asked=asked) if asked else replace(self._fresh, is_forgotten=True)
                return replace(found, borrowed=tuple(exchange.borrowed))
        return None

    def _has_changed(self, asked: Message) -> bool:
        """Whether part of it has been forgotten, so that the same words now are said anew."""
        said = self._transcript.current.messages[0].text
        return asked.text != said and self._rows.graves.holds(said)

    def _like(self, position: int) -> list[Known]:
        """The stored rounds that this one may be, the likeliest first."""
        sent, trail = self._transcript.rounds[position], self._transcript.trail(position)
        found = self._exchanges.asking(sent.question, sent.history)
        found += self._exchanges.answering(sent.answer) if sent.is_telling else []
        scored = [(score, known) for known in self._within(found) if (score := _likeness(sent, trail, known.exchange))]
        return [known for _, known in sorted(scored, key=lambda pair: (pair[0], pair[1].is_last), reverse=True)]

    def _within(self, found: list[Known]) -> list[Known]:
        if not self._is_named:
            return found
        return [known for known in found if self._named and known.exchange.session_id == self._named.id]

    def _up_to(self, known: Known) -> tuple[str, ...]:
        exchange = known.exchange
        session = self._rows.sessions.find(known.session) if known.session else None
        said = self._rows.messages.rounds(session, exchange.round - window.ROUNDS, exchange.round) if session else []
        own = [whole[0].id for whole in in_rounds(said) if message_number(whole[0].id) <= exchange.message_id]
        return tuple([*exchange.borrowed, *own][-window.ROUNDS :])


def _likeness(sent: Sent, trail: list[list[int]], exchange: Exchange) -> tuple[bool, bool, bool, int] | None:
    """How well a round fits one that shares its question or its answer; None if it belongs to another conversation.

    Clients cut their history short, keep half of an answer that was stopped, and add to the question that they send.
    """
    same_answer, same_point = bool(sent.answer) and exchange.answer == sent.answer, exchange.history == sent.history
    agreement = [(a[0] == b[0]) + (a[1] == b[1]) for a, b in zip(trail, exchange.trail, strict=False)]
    questions = [a[0] == b[0] for a, b in zip(trail, exchange.trail, strict=False)]
    if not (
        same_point
        or (questions and all(questions))
        or (same_answer and (not trail or agreement[:1] == [2] or (sent.is_telling and any(agreement[:1]))))
    ):
        return None
    return same_answer, exchange.question == sent.question, same_point, sum(agreement)
