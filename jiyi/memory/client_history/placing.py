"""Where in the store a client's history goes on, and which of its rounds are new."""

import re
import secrets
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

from jiyi.memory import window
from jiyi.memory.archive import Round, gist, in_rounds
from jiyi.memory.client_history import attempts
from jiyi.memory.client_history.attempts import Marks
from jiyi.memory.client_history.transcript import Sent, Transcript, answer_digest, quotes_forgotten, quotes_known_chat
from jiyi.memory.forgetting import conversation
from jiyi.memory.secrets import mask
from jiyi.memory.services import Handle
from jiyi.records import Message
from jiyi.store import UserRows
from jiyi.store.database import retried
from jiyi.store.exchanges import Exchange, Known
from jiyi.store.messages import message_number
from jiyi.text.redaction import MARKS

_TIME = re.compile(r"\d{4}[-/年]\d\d?[-/月]\d\d?|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?")
_WANTS_TITLE = re.compile(r"(?i)\b(?:generate|create|write)\b[^.\n]{0,40}\btitle\b|(?:生成|起|总结)[^。\n]{0,20}标题")
_REOPENING = timedelta(minutes=15)
"""Within this time, the same opening words with another answer are taken for a regeneration."""


@dataclass(frozen=True, slots=True)
class Place:
    transcript: Transcript
    named: str | None
    """The session that the client asked for, if any."""
    session: str
    is_new: bool = False
    """The session was made up for this turn, so nothing else can be going on in it."""
    unheard: tuple[Round, ...] = ()
    """The rounds of the history that the store may lack."""
    may_branch: bool = True
    """The history is a chat as a person sees it, so a change in it is an edit or a regenerated answer."""
    has_window: bool = True
    """If not, the caller shows the model this history itself, and wants long-term memory alone."""
    asked: Message | None = None
    """The question as it is stored, if this call is a retry, a regeneration or the follow-up to a tool call."""
    is_intact: bool = False
    """Nothing of `asked` has been forgotten, so the client's copy of it may be used."""
    is_forgotten: bool = False
    """The question or its steps so far were stored once and have been forgotten, so they are not stored again."""
    quotes_forgotten: bool = False
    """The question is new, but quotes a message that has been forgotten."""
    is_behind: bool = False
    """The session has gone on since the history's last round, as in another tab."""
    borrowed: tuple[str, ...] = ()
    """The ids of the questions, in other sessions, that this conversation began with."""
    marks: Marks = field(default_factory=dict)
    """The earlier answers that the history has gone on with, or has left behind."""
    replaced: Marks = field(default_factory=dict)
    """The same for the earlier replies to this question. They are undone if no new answer comes."""
    parent: Known | None = None
    """The last round of the history that the store knew. A second look reads its window ahead."""

    @property
    def repeats_forgotten(self) -> bool:
        return self.is_forgotten or self.quotes_forgotten


def new_place(transcript: Transcript, session: str | None) -> Place:
    return Place(transcript, session, session or f"chat:{secrets.token_hex(6)}", is_new=session is None)


def place_in(rows: UserRows, guess: Place, *, roughly: bool = False) -> Place:
    """Unless a session is named, a conversation keeps its own, and one that branches off from another gets a new one.

    `roughly` is for a caller that will look again unless the session is new. Only a new one's place is then complete.
    """
    return _Search(rows, guess.transcript, guess.named).place(roughly)


def read_ahead(rows: UserRows, guess: Place) -> None:
    """What `place_in` reads, where a history goes on from its last answer."""
    _Search(rows, guess.transcript, guess.named).read_ahead(guess.parent)


@retried
def is_about_a_chat(handle: Handle, transcript: Transcript, instructions: str) -> bool:
    """Whether the call has no history of its own, and quotes one of the user's chats or wants it given a title."""
    if len(transcript.rounds) > 1:
        return False
    with handle.read() as rows:
        if _WANTS_TITLE.search(instructions[:200]) and rows.exchanges.asking(transcript.current.question, 0):
            return True
        return quotes_known_chat(rows, transcript.current.messages[0])


class _Search:
    def __init__(self, rows: UserRows, transcript: Transcript, session: str | None) -> None:
        self._rows, self._transcript, self._is_named = rows, transcript, session is not None
        self._exchanges = rows.exchanges
        self._fresh = new_place(transcript, session)
        self._named = rows.sessions.find(session) if session else None
        self._last = len(transcript.rounds) - 1
        self._renamed = {sent.verbatim: sent.question for sent in transcript.rounds if sent.verbatim != sent.question}

    def place(self, roughly: bool) -> Place:
        position, parent = self._parent()
        follows = parent if position == self._last - 1 else None
        again = self._again(goes_on=bool(follows and follows.is_last))
        found = replace(again or self._next(position, parent), parent=parent)
        if roughly and not found.is_new:
            return found
        marks = self._chosen(position, parent) if parent else {}
        if again:
            return replace(found, marks=marks)
        if follows and not follows.is_last:
            marks |= self._edited_away(follows)
        return replace(found, marks=marks, quotes_forgotten=self._quotes_forgotten())

    def read_ahead(self, parent: Known | None) -> None:
        for position in range(max(self._last - 1, 0), self._last + 1):
            self._like(position)
        if parent:
            self._window(parent)

    def _at(self, session: str, **fields: Any) -> Place:
        return replace(self._fresh, session=session, is_new=False, **fields)

    def _quotes_forgotten(self) -> bool:
        return quotes_forgotten(self._rows, self._transcript.current.messages[0].text)

    def _next(self, position: int, parent: Known | None) -> Place:
        """The place of a new question."""
        unheard = tuple(sent.messages for sent in self._transcript.rounds[position + 1 : -1])
        if parent is None and self._transcript.opening and not (self._named and self._named.rounds):
            unheard = (self._transcript.opening, *unheard)
        if parent is None or self._is_named:
            return replace(self._fresh, unheard=unheard, is_behind=bool(parent and not parent.is_last))
        if parent.session and parent.is_last:
            return self._at(parent.session, unheard=unheard, borrowed=tuple(parent.exchange.borrowed))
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
        is_follow_up = len(sent.messages) > 1  # Tool results, or an answer to be continued.
        if not is_follow_up and conversation.may_ask(
            sent.messages[0].text
        ):  # Only code may answer a request to forget.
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
                found = self._resumed(asked)
                if asked and found.is_intact and not is_follow_up and self._has_other_material(asked):
                    if not known.is_last:
                        return None
                    # It gets a round of its own, so that the archive holds what the new answer was given from.
                    found = self._at(asked.session, replaced=found.replaced, quotes_forgotten=self._quotes_forgotten())
                return replace(found, borrowed=tuple(exchange.borrowed))
        return None

    def _resumed(self, asked: Message | None) -> Place:
        if asked is None:
            return replace(self._fresh, is_forgotten=True)
        steps = self._transcript.current.messages[1:]
        if any(self._rows.tombstones.holds(step.text, asked.at) for step in steps if step.text):
            return self._at(asked.session, asked=asked, is_forgotten=True)
        replaced = attempts.keeping(self._round(asked.id), steps)
        is_intact = not any(mark in asked.text for mark in MARKS.values())
        return self._at(asked.session, asked=asked, is_intact=is_intact, replaced=replaced)

    def _has_other_material(self, asked: Message) -> bool:
        """Whether more than the time has changed in what came with the typed words."""
        said = self._transcript.current.messages[0].text
        readings = (_TIME.sub("", text) for text in (said, mask(said).text))
        return gist(said, None) != said.strip() and _TIME.sub("", asked.text) not in readings

    def _has_changed(self, asked: Message) -> bool:
        """Whether part of it has been forgotten, so that the same words now are said anew."""
        said = self._transcript.current.messages[0].text
        return asked.text != said and self._rows.tombstones.holds(said)

    def _chosen(self, position: int, parent: Known) -> Marks:
        """Within the window, let those answers stand that the history holds."""
        borrowed = parent.exchange.borrowed if parent.exchange.round < window.ROUNDS else []
        stored = [*map(self._round, borrowed), *self._window(parent)]
        contested = {whole[0].id: whole for whole in stored if attempts.is_contested(whole)}
        own = next((whole for whole in stored if whole and whole[0].id == f"m{parent.exchange.message_id}"), ())
        marks = self._rivals_of(parent, own) if own else {}
        unmatched = {whole[0].id for whole in stored if whole}
        for earlier in range(position, max(position - window.ROUNDS, -1), -1):
            if unmatched.isdisjoint(contested):
                break
            ids = (f"m{known.exchange.message_id}" for known in self._like(earlier))
            unmatched.discard(number := next((one for one in ids if one in unmatched), ""))
            if number in contested and (sent := self._transcript.rounds[earlier]).answer:
                marks |= attempts.keeping(contested[number], sent.messages)
        return marks

    def _rivals_of(self, parent: Known, own: Round) -> Marks:
        """Discard the answers that were given at the parent's point in other rounds, and never gone on with."""
        exchange = parent.exchange
        if exchange.history and not attempts.is_contested(own):
            return {}
        if exchange.history:
            return self._left(exchange.history, self._before(parent), own[0].name, parent)
        # A regenerated first answer cannot be told from a new conversation until one of the two goes on.
        marks: Marks = {}
        for known in self._within(self._exchanges.asking(exchange.question, 0)):
            other = known.exchange
            is_rival = not other.history and other.message_id != exchange.message_id and other.answer != exchange.answer
            if is_rival and (known.is_last or other.session_id == exchange.session_id):
                whole = self._round(f"m{other.message_id}")
                if whole and abs(whole[0].at - own[0].at) <= _REOPENING:
                    marks |= attempts.keeping(whole, ())
        return marks

    def _edited_away(self, parent: Known) -> Marks:
        """Discard the answer to the question in whose place this one is asked."""
        sent = self._transcript.current
        return self._left(sent.history, f"m{parent.exchange.message_id}", sent.messages[0].name, parent)

    def _left(self, history: int, before: str, speaker: str | None, parent: Known) -> Marks:
        """Discard the answers to what a speaker asked after `before`, in each branch that ended with them."""
        marks: Marks = {}
        for known in self._within(self._exchanges.following(history)) if history else ():
            other = known.exchange
            if known.is_last and other.message_id != parent.exchange.message_id:
                whole = self._round(f"m{other.message_id}")
                if whole and whole[0].name == speaker and (self._is_named or self._before(known) == before):
                    marks |= attempts.keeping(whole, ())
        return marks

    def _before(self, known: Known) -> str:
        """The id of the question before that one."""
        return (*self._up_to(known)[-2:-1], "")[0]

    def _round(self, question: str) -> Round:
        """Empty if the question has been forgotten."""
        asked = self._rows.messages.get([question]).get(question)
        return tuple(self._rows.messages.round_of(asked)) if asked else ()

    def _like(self, position: int) -> list[Known]:
        """The stored rounds that this one may be, the likeliest first."""
        sent, trail = self._transcript.rounds[position], self._transcript.trail(position)
        found = self._exchanges.asking(sent.question, sent.history)
        found += self._exchanges.asking(sent.verbatim, sent.history) if sent.verbatim != sent.question else []
        found += self._exchanges.answering(sent.answer) if sent.is_telling else []
        found = list(map(self._up_to_date, found)) if self._renamed else found
        scored = [(score, known) for known in self._within(found) if (score := _likeness(sent, trail, known.exchange))]
        return [known for _, known in sorted(scored, key=lambda pair: (pair[0], pair[1].is_last), reverse=True)]

    def _up_to_date(self, known: Known) -> Known:
        """An earlier release knew each question by its whole text, and not by its speaker."""
        exchange = known.exchange
        trail = [[self._renamed.get(question, question), answer] for question, answer in exchange.trail]
        question = self._renamed.get(exchange.question, exchange.question)
        return replace(known, exchange=replace(exchange, question=question, trail=trail))

    def _within(self, found: list[Known]) -> list[Known]:
        if not self._is_named:
            return found
        return [known for known in found if self._named and known.exchange.session_id == self._named.id]

    def _up_to(self, known: Known) -> tuple[str, ...]:
        own = [whole[0].id for whole in self._window(known)]
        return tuple([*known.exchange.borrowed, *own][-window.ROUNDS :])

    def _window(self, known: Known) -> list[Round]:
        """The last rounds of its session, up to and with that one."""
        exchange, name = known.exchange, known.session
        said = self._rows.messages.rounds_in(name, exchange.round - window.ROUNDS, exchange.round) if name else []
        return [whole for whole in in_rounds(said) if message_number(whole[0].id) <= exchange.message_id]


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
