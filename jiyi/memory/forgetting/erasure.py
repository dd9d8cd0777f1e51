"""Working out what is to be forgotten. Nothing is changed here."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial

from jiyi.errors import InputError
from jiyi.language import mentions
from jiyi.language.forget_requests import (
    LIKING,
    ForgetRequest,
    disclosures,
    favourite_sort,
    of_sort,
    read_forget_request,
    ways_to_tell,
)
from jiyi.language.redaction import Redactor
from jiyi.language.statements import read_statements
from jiyi.language.statements.matching import holds
from jiyi.language.support import overlap
from jiyi.language.text import fold, language_of
from jiyi.memory.forgetting.values import local_values_of, other_particulars, values_of
from jiyi.records import Fact, Message, Statement
from jiyi.store import UserRows

_QUALIFIED = ("city", "hometown", "address", "birthday")
_MOST_REREAD = 2000
"""Messages. The rules for facts are too slow to read a large archive again while writers wait."""
_POINTING_REACH = 10
"""Rounds. "That decision" points no further back."""
_FORGET = {"en": "forget {}", "zh": "忘掉{}"}


class Erasure:
    def __init__(self, rows: UserRows) -> None:
        self._rows = rows
        self.all_facts = rows.facts.all(history=True)
        self.facts: dict[str, Fact] = {}
        self.messages: dict[str, Message] = {}
        self.sessions: set[str] = set()
        self.values: set[str] = set()
        """Blanked everywhere."""
        self.local: defaultdict[str, set[str]] = defaultdict(set)
        """Blanked in one round, by the id of a message in it."""
        self.quoted: dict[str, str] = {}
        """What was said in a message, by its id. It is blanked in the answers that were given in sight of it."""
        self.whole_user = False
        self.for_age = False
        """Only old rounds go. What was learnt from them stays."""

    @cached_property
    def rounds(self) -> list[list[Message]]:
        """The whole archive, with each session's rounds in order."""
        rounds = defaultdict(list)
        for message in self._rows.messages.after():
            rounds[message.session, message.round].append(message)
        return [rounds[place] for place in sorted(rounds)]

    def by_id(self, target: str) -> None:
        """A fact goes with its other versions and every mention. A user's message goes with its answer."""
        if fact := next((fact for fact in self.all_facts if fact.id == target), None):
            return self._slots([other for other in self.all_facts if other.key == fact.key])
        for whole in self.rounds:
            if message := next((message for message in whole if message.id == target), None):
                self._messages([other for other in whole if message.role == "user" or other.role != "user"])
                self.quoted[target] = message.text
                return None
        raise InputError(f"This user has no fact or message with the id {target!r:.40}; nothing was forgotten.")

    def session(self, name: str) -> None:
        self.sessions.add(name)
        self._messages([message for whole in self.rounds if whole[0].session == name for message in whole])

    def everything(self) -> None:
        self.whole_user = True
        self.sessions |= {session.name for session in self._rows.sessions.all() if session.name}
        self.facts = {fact.id: fact for fact in self.all_facts}
        self.messages = {message.id: message for whole in self.rounds for message in whole}

    def rounds_before(self, cutoff: datetime) -> None:
        self.for_age = True
        old = [whole for whole in self.rounds if all(message.at < cutoff for message in whole)]
        self.messages = {message.id: message for whole in old for message in whole}
        living = {whole[0].session for whole in self.rounds if whole[0].id not in self.messages}
        self.sessions = {whole[0].session for whole in old} - living

    def about(self, subject: str) -> None:
        """The words themselves, and what they name: "my salary", a fact by its wording, or a note by its topic."""
        self.values.add(subject)
        named = fold(subject).strip()
        notes = (fact for fact in self.all_facts if fact.kind in ("note", "working"))
        self._slots([fact for fact in self.all_facts if fold(fact.text) == named])
        self._slots([fact for fact in notes if mentions.opens_with(subject, fact.text)])
        if mentions.is_of_self(subject):
            for request in read_forget_request(_FORGET[language_of(subject)].format(subject)):
                if request.scope == "subject":
                    self.subject(request)

    def subject(self, request: ForgetRequest, session: str | None = None) -> None:
        slots = [fact for fact in self.all_facts if _names(request, fact)]
        if request.points_back:
            return self._last_spoken_of(slots, session)
        if request.sort:
            return self._of_sort(request.sort, slots)
        if not slots and (sort := favourite_sort(request.keys)):  # "I love jazz" tells a favourite too.
            self._of_sort(sort, [fact for fact in self.all_facts if fact.key.startswith("preference:")])
        if request.keys and not slots:  # It may stand in another slot, as an employer does in a job.
            slots = [fact for fact in self.all_facts if overlap(request.subject, fact.text) == 1]
        self._slots(slots)
        if request.keys and not slots:  # It may have been said while no facts were being kept.
            for message in self._said_by_user[-_MOST_REREAD:]:
                self._statements([one for one in read_statements(message.text) if _names(request, one)], message.id)
        for message in self._said_by_user if request.keys else ():  # It may be in words that gave no fact.
            for told in disclosures(request, message.text):
                self.values |= mentions.telling(told + mentions.tail(told, message.text)) | mentions.telling(told)
        known = list(self.values)
        for word in request.words:
            self._word(word, request.subject, known)
        if ways := ways_to_tell(request.subject):
            self._clauses(partial(holds, ways))
        if not (self.facts or self.quoted) and not request.keys:
            self._nearest(request)
        if request.otherwise and not slots and not known:
            self.subject(replace(request, keys=request.otherwise, otherwise=()))
        return None

    def _last_spoken_of(self, facts: Sequence[Fact], session: str | None) -> None:
        """Only small talk may lie between. After "Suggest a name", "that name" is not the user's."""
        recent = sorted((one for one in self.rounds if session in (None, one[0].session)), key=lambda one: one[0].at)
        for whole in reversed(recent[-_POINTING_REACH:]):
            texts = [message.text for message in whole]
            stated = {fact.key for fact in facts if fact.source == whole[0].id}
            echoed = (f.key for f in facts if f.kind != "identity" and Redactor(values_of(f)).finds(texts))
            if keys := stated or set(echoed):
                return self._slots([fact for fact in facts if fact.key in keys])
            if len(mentions.wording(whole[0].text)) > 1:
                break
        return None

    def _of_sort(self, sort: str, likes: Sequence[Fact]) -> None:
        """A like that gave no fact is found by the name of its sort."""
        meant = of_sort(sort, list({fact.key: fact.text for fact in likes}.values()))
        keys = {fact.key for fact in likes if fact.text in meant}
        self._slots([fact for fact in likes if fact.key in keys])
        finds = Redactor([sort]).finds
        self._clauses(lambda clause: finds(clause) and holds(LIKING, clause), finds)

    def _word(self, word: str, subject: str, known: list[str]) -> None:
        """A value goes by itself. A word that only points at something, as "salary" does, takes what was said of it."""
        finds = Redactor([word]).finds
        if not finds(subject):  # A mere synonym needs a number or name by it.
            return self._clauses(lambda clause: finds(clause) and mentions.particulars(clause), finds)
        self.values.add(word)
        is_value = any(fold(word) == fold(value) for fact in self.all_facts for value in values_of(fact))
        if finds(known) or (is_value and not mentions.is_label(subject) and not mentions.is_name(word)):
            return None
        if mentions.is_label(subject) or not mentions.is_name(word):
            self._slots([fact for fact in self.all_facts if finds(fact.text)])
            return self._clauses(finds, finds)
        for message in self._said_by_user:  # "Marcus" may be a part of "Marcus Webb".
            self.values |= set(filter(finds, mentions.particulars(message.text))) if finds(message.text) else set()
        return self._clauses(partial(mentions.opens_with, word), finds)

    def _nearest(self, request: ForgetRequest) -> None:
        """The request may word it a little otherwise: 车牌号 for 车牌, "interviews" for "interviewing"."""
        for word in request.words:
            if word in request.subject and not mentions.is_name(word):
                self._clauses(partial(mentions.tells_of_own, word))

    def _clauses(self, is_named: Callable[[str], object], may_hold: Callable[[str], object] = bool) -> None:
        """Erase the user's clauses that tell of something. Who they are and where they live stays known."""
        own = {fold(value) for fact in self.all_facts if fact.kind == "identity" for value in values_of(fact)}
        for message in self._said_by_user:
            for clause in mentions.said_of(is_named, message.text) if may_hold(message.text) else ():
                words = mentions.telling(clause) | mentions.predicate(clause)
                self.values |= {word for word in words if fold(word) not in own or any(map(str.isdigit, word))}
                self.quoted[message.id] = f"{self.quoted.get(message.id, '')}\n{clause}"
                learnt = (fact for fact in self.all_facts if fact.source == message.id and fact.kind != "identity")
                self._slots([fact for fact in learnt if Redactor(values_of(fact)).finds(clause)])

    def _slots(self, facts: Sequence[Fact]) -> None:
        self.facts |= {fact.id: fact for fact in facts}
        sources = self._rows.messages.get(fact.source for fact in facts if fact.source)
        for fact in facts:
            self._statements([fact], fact.source or "")
            if not (source := sources.get(fact.source or "")):
                continue
            if fact.key.endswith(_QUALIFIED) and (tail := mentions.tail(str(fact.value), source.text)):
                self.values |= {f"{fact.value}{tail}", *mentions.particulars(tail)}
            if not Redactor(values_of(fact) | local_values_of(fact)).finds(source.text):
                self.local[source.id] |= mentions.wording(fact.text)  # The fact is in other words than its source.

    def _statements(self, statements: Iterable[Fact | Statement], source: str) -> None:
        for statement in statements:
            kept = (fact for fact in self.all_facts if fact.id not in self.facts)
            self.values |= values_of(statement) | other_particulars(statement, kept)
            self.local[source] |= local_values_of(statement)

    def _messages(self, messages: Sequence[Message]) -> None:
        self.messages |= {message.id: message for message in messages}
        for message in messages:
            if message.role == "user":
                told = (clause for clause in mentions.clauses(message.text) if not mentions.is_question(clause))
                self.quoted[message.id] = "\n".join(told)

    @cached_property
    def _said_by_user(self) -> list[Message]:
        said = (message for whole in self.rounds for message in whole if message.role == "user")
        return sorted(said, key=lambda message: message.at)


def _names(request: ForgetRequest, fact: Fact | Statement) -> bool:
    return any(fact.key == key or fact.key.startswith((f"{key}:", f"{key} ")) for key in request.keys)
