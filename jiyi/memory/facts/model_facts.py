"""Applying what a model proposes: new facts, and changes to known ones. Each must be borne out (grounding.py)."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import cast, get_args

from jiyi.memory import facts
from jiyi.memory.facts import grounding, lessons, profile, speakers
from jiyi.memory.facts.grounding import Setting
from jiyi.memory.facts.known import shelf_of
from jiyi.memory.facts.reader import grammar_of, meant_sentences
from jiyi.memory.facts.statements import as_statement, is_placed, is_single, read_statements
from jiyi.memory.facts.values import values_of
from jiyi.memory.facts.wording import key_words
from jiyi.records import Fact, FactKind, Message, Statement, ToolCall
from jiyi.store import UserRows
from jiyi.store.messages import message_number
from jiyi.text import fold
from jiyi.text.grammar import holds
from jiyi.text.mentions import is_question
from jiyi.text.own_words import SET_ASIDE, perhaps_own
from jiyi.text.words import overlap, units

_MOST = 40
_SLOT_WORDS = {
    "name": re.compile(r"\b(?:name|call|go(?:es)? by|known as)|[名叫称]"),
    "city": re.compile(r"\b(?:liv(?:e|ing)|resid|mov(?:e|ing)|relocat|settl|based|home)|[住搬居家]|生活"),
}


@dataclass(frozen=True, slots=True)
class Proposal:
    fact: str
    quote: str
    kind: str = ""
    value: str = ""
    replaces: Sequence[str] = ()
    starts: date | None = None
    ends: date | None = None
    is_over: bool = False
    """What it replaces ends, and nothing takes its place. `fact` only says how it ended."""
    id: str = ""
    """What a later proposal of the same reply calls it."""


@dataclass(frozen=True, slots=True)
class Exchange:
    """A message of the user's, with what lies around it."""

    said: Message
    """Its time is in the user's zone, which decides what day "tomorrow" was."""
    asked: str = ""
    """The assistant's last words before it."""
    earlier_calls: Sequence[ToolCall] = ()
    """The tool calls of the round before."""
    calls: Sequence[ToolCall] = ()
    """Those that answered it."""
    shown: Sequence[Message] = ()
    """What a model needs of both rounds."""
    is_small_talk: bool = False

    @property
    def has_others_words(self) -> bool:
        """Whether a pasted text or a tool's result is among what is shown of it."""
        said = (one.text for one in self.shown if one.role == "user")
        return bool(self.calls or self.earlier_calls) or any(SET_ASIDE in perhaps_own(text) for text in said)


class Judge:
    """Takes proposals about some exchanges, in one transaction."""

    def __init__(self, rows: UserRows, exchanges: Sequence[Exchange], known: Iterable[Fact]) -> None:
        """`known` are the facts that the model was shown."""
        self._rows, self._exchanges = rows, exchanges
        self._ids = {fact.id: fact.id for fact in known}
        self._names = "\n".join(fact.text for fact in known)
        self._talk = "\n".join(perhaps_own(exchange.said.text) for exchange in exchanges)
        self._is_all_own = not any(exchange.has_others_words for exchange in exchanges)

    def apply(self, proposals: Sequence[Proposal]) -> None:
        for proposal in proposals[:_MOST]:
            self.take(proposal)

    def take(self, proposal: Proposal) -> Fact | None:
        """Return the fact that it made, repeated or ended; or None if it is refused."""
        named = self._rows.facts.get(self._ids.get(id, "") for id in proposal.replaces).values()
        for exchange in reversed(self._exchanges):
            said, speaker = exchange.said, speakers.other_speaker(self._rows, exchange.said.name)
            own = _as_said(proposal, said)
            replaced = [fact for fact in named if speakers.split_key(fact)[0] == speaker and _may_replace(own, fact)]
            if proposal.is_over and not proposal.fact:
                if ended := [fact for fact in replaced if _takes_back(own, said, fact)]:
                    withdrawn = [self._withdraw(fact, said) for fact in ended]
                    return withdrawn[0]
            elif statement := self._borne_out(own, exchange, replaced):
                fact = self._store(speakers.attributed(self._rows, statement, said.name), said, replaced, own.is_over)
                if fact and proposal.id:
                    self._ids.setdefault(proposal.id, fact.id)
                return fact
        return None

    def give_way(self, proposals: Sequence[Proposal], given: Sequence[Fact]) -> None:
        """For facts that were given as such, and stand as the exchanges: only retire what each is said to replace."""
        for proposal in proposals[:_MOST]:
            new = next((fact for fact in reversed(given) if grounding.quotes(fact.text, proposal.quote)), None)
            for old in self._rows.facts.get(self._ids.get(id, "") for id in proposal.replaces).values() if new else ():
                is_older = new and int(old.id[1:]) < int(new.id[1:]) and not old.until
                if new and is_older and speakers.split_key(old)[0] == speakers.split_key(new)[0]:
                    facts.retire(self._rows, old, new.said_at or new.since, new)

    # Where it came from.

    def _borne_out(self, proposal: Proposal, exchange: Exchange, replaced: list[Fact]) -> Statement | None:
        text, own = exchange.said.text, perhaps_own(exchange.said.text)
        days = (str(day) for day in (proposal.starts, proposal.ends) if day)
        related = "\n".join([self._talk, *days, *(fact.text for fact in self._forerunners(replaced))])
        answers = () if exchange.has_others_words else exchange.shown[-1:]
        answer = "".join(one.text for one in answers if one.role == "assistant")
        tells = not (exchange.is_small_talk or is_question(proposal.quote)) and len(units(proposal.quote)) > 1
        old = "\n".join(fact.text for fact in replaced)
        setting = Setting(exchange.asked, related, self._names, old, answer, self._is_all_own and tells)
        if proposal.kind == "lesson":
            return _lesson(proposal, exchange, setting)
        # With no value from the model, the rules may tell what the fact is about.
        read = as_statement(proposal.fact)
        values = [one for one in values_of(read) if one != read.text] if is_placed(read) else []
        is_supported = any(
            grounding.supports(text, proposal.quote, proposal.fact, value, setting)
            for value in [proposal.value, *values]
        )
        statement = _placed(proposal, read, replaced, exchange.said)
        if not is_supported:
            # Where the rules read a message so, the words may differ: "Name is Dana" for "I'm Dana".
            stated = (one.text for one in read_statements(text) if not one.retracts)
            return statement if fold(proposal.fact).rstrip(".。") in map(fold, stated) else None
        if statement.kind == "instruction":  # It will be obeyed, so most of it must be the user's own.
            own = f"{own}\n{setting.replaced}"
            is_standing = proposal.kind == "instruction" or replaced or _is_lasting(own)
            return statement if is_standing and grounding.share(proposal.fact, own, proposal.quote) >= 0.5 else None
        said = f"{setting.asked}\n{related}\n{setting.replaced}"
        if grounding.is_about(proposal.fact, proposal.value, said, proposal.quote):
            return statement
        # Else "Allergic to penicillin" would pass for "I'm allergic to peanuts".
        is_said = not values or any(grounding.share(one, said, proposal.quote) >= 0.5 for one in values)
        return statement if is_said or any(fold(one) in fold(said) for one in values) else None

    def _forerunners(self, replaced: list[Fact]) -> list[Fact]:
        """Their earlier versions, for "back to the dose that I started on"."""
        found = list(replaced)
        for fact in found:
            found += (older for older in self._rows.facts.replaced_by(fact) if older not in found)
        return found[len(replaced) :]

    # What it changes.

    def _store(self, statement: Statement, said: Message, replaced: list[Fact], is_over: bool) -> Fact | None:
        rows, at = self._rows, said.at
        # What was said again after this message stands, and so does what has been replaced since.
        replaced = [fact for fact in replaced if not (fact.replaced_by or _is_later(fact, said))]
        if facts.has_tombstone(rows, statement, at) or (is_over and not replaced):
            return None
        if any(_is_overtaken(statement, fact, said) for fact in rows.facts.taken_from(said.id)):
            return None
        source, statement = said.id, self._beside_others(statement, said, replaced)
        if is_over:
            fact: Fact | None = rows.facts.add(replace(statement, starts=None, ends=None), at, source, until=at)
        elif twin := self._twin(statement, said, replaced):
            days = {name: day for name in ("starts", "ends") if (day := getattr(statement, name)) or twin in replaced}
            rows.facts.update(twin, said_at=max(at, twin.said_at or at), **days)
            fact = twin
        elif any(one.key == statement.key and not one.until for one in replaced):
            # The same slot, and perhaps the same value: a trip that is put off is still to Japan.
            fact = rows.facts.add(statement, at, source)
        elif any(_is_later(one, said) and one.said_at == at for one in rows.facts.versions(statement.key)):
            return None  # The clock cannot tell that it is the older.
        else:
            fact = facts.learn(rows, statement, at, source=source, backdated=True)
        for old in replaced if fact else ():
            if fact and old.id != fact.id:
                facts.retire(rows, old, at, fact)
        return fact

    def _beside_others(self, statement: Statement, said: Message, replaced: list[Fact]) -> Statement:
        """A second dog, another appointment or a month of being vegan ends nothing that the model has not named."""
        is_dated = statement.ends or (statement.starts and statement.starts > said.at.date())
        if not (statement.kind == "person" or is_dated) or statement.kind == "project":
            return statement
        holder = next((fact for fact in self._rows.facts.versions(statement.key) if not fact.until), None)
        if not holder or holder in replaced or holder.source == said.id:
            return statement
        if fold(str(holder.value)) == fold(str(statement.value)) and holder.ends in (None, statement.ends):
            return statement
        whose = statement.key.removesuffix(speakers.split_key(statement)[1])
        return replace(statement, key=f"{whose}note:{_words(statement.text)} {statement.starts or ''}".strip())

    def _twin(self, statement: Statement, said: Message, replaced: list[Fact]) -> Fact | None:
        """The stored fact that says this already, as when the rules have read it in the same message."""
        for fact in self._rows.facts.get(self._ids.values()).values():
            if speakers.split_key(fact)[0] != speakers.split_key(statement)[0]:
                continue
            if fold(fact.text) == fold(statement.text):
                is_moved = statement.ends and fact.ends and statement.ends != fact.ends
                if (not fact.until or fact.source == said.id) and not is_moved:
                    return fact
            elif fact.source == said.id and fact not in replaced and overlap(statement.text, fact.text) == 1:
                return fact
        return None

    def _withdraw(self, fact: Fact, said: Message) -> Fact:
        """End a fact. If it was misread from this very message, it never held, and what it replaced holds again."""
        if fact.until or _is_later(fact, said):
            return fact
        is_misread = fact.source == said.id
        for older in self._rows.facts.replaced_by(fact) if is_misread else ():
            if older.until == fact.since and older.source != said.id:
                self._rows.facts.update(older, until=None, replaced_by=None)
        return (
            facts.retire(self._rows, fact, fact.since, fact) if is_misread else facts.retire(self._rows, fact, said.at)
        )


def _as_said(proposal: Proposal, source: Message) -> Proposal:
    """A model names the speaker, whose own words do not."""
    fact = speakers.without_name(proposal.fact, source.name)
    quote = proposal.quote if proposal.quote in source.text else speakers.without_name(proposal.quote, source.name)
    return replace(proposal, fact=fact, quote=quote)


def _may_replace(proposal: Proposal, fact: Fact) -> bool:
    """A slip in an id must not end an allergy. What ends a safety fact is one too, or speaks of the same."""
    if shelf_of(fact) != "safety" or proposal.kind in ("safety", "preference") or not proposal.fact:
        return True
    return grounding.share(fact.text, f"{proposal.fact}\n{proposal.quote}", proposal.quote) > 0


def _takes_back(proposal: Proposal, said: Message, fact: Fact) -> bool:
    """With no words for how it ended, the message must be the fact's source, or speak of it."""
    if not grounding.quotes(said.text, proposal.quote):
        return False
    return fact.source == said.id or grounding.share(fact.text, perhaps_own(said.text), proposal.quote) > 0


def _is_lasting(own: str) -> bool:
    """Whether the sender's words ask for something beyond the next answer."""
    return any(holds(grammar_of(sentence).lasting, sentence) for sentence in meant_sentences(own))


def _is_overtaken(statement: Statement, fact: Fact, said: Message) -> bool:
    """Whether it says again what the rules read in this message, and the user has since edited or taken back."""
    is_changed = fact.until and fact.until > said.at and fact.replaced_by != fact.id and not fact.ends
    return bool(is_changed) and any(fold(value) in fold(statement.text) for value in values_of(fact))


def _is_later(fact: Fact, said: Message) -> bool:
    last_said = fact.said_at or fact.since
    is_stored_later = message_number(fact.source or "") > message_number(said.id)
    return last_said > said.at or (last_said == said.at and is_stored_later)


def _lesson(proposal: Proposal, exchange: Exchange, setting: Setting) -> Statement | None:
    """It rests on the user's correction, or else on calls of which the last answered this message."""
    own = f"{perhaps_own(exchange.said.text)}\n{setting.replaced}"
    calls = [*exchange.earlier_calls, *exchange.calls]
    shown = lessons.shown_by(proposal.fact, calls, own)
    if shown and shown[-1] in exchange.calls:
        return lessons.statement_of(proposal.fact, shown)
    # The assistant's words lend nothing here, since they may retell a tool's result.
    setting = Setting(related="\n".join(f"{call.name} {call.args}" for call in calls), replaced=setting.replaced)
    if grounding.supports(exchange.said.text, proposal.quote, proposal.fact, proposal.value, setting):
        return lessons.statement_of(proposal.fact, exchange.earlier_calls or calls, is_said=True)
    return None


def _placed(proposal: Proposal, read: Statement, replaced: Sequence[Fact], said: Message) -> Statement:
    """In the slot that the rules give its words, or in that of the fact that it replaces, so that it meets theirs."""
    kind = cast(FactKind, proposal.kind) if proposal.kind in get_args(FactKind) else read.kind
    value = proposal.value if proposal.value and fold(proposal.value) in fold(proposal.fact) else ""
    slots = (key for fact in replaced if is_single(key := speakers.split_key(fact)[1]) and _fits(fact, kind, value))
    if proposal.is_over:
        statement = Statement("note", f"note:{_words(proposal.fact)}", proposal.quote, proposal.fact)
    elif kind == "project" and value:  # A project has one current state.
        statement = Statement(kind, f"project:{_words(value)}", proposal.fact, proposal.fact)
    elif is_placed(read) and (read.kind == "instruction") == (kind == "instruction"):
        statement = replace(read, kind="safety") if kind == "safety" and ":preference:" not in read.key else read
    else:
        # Forgetting finds the clause that stated a fact by its value.
        is_found = value and fold(value) in fold(said.text)
        value = value if is_found or (value and replaced) else read.value if _is_close(proposal) else proposal.quote
        own_key = f"note:{_words(proposal.fact)}" if is_placed(read) else read.key
        statement = Statement(kind, next(slots, own_key), value, proposal.fact)
    if statement.key in profile.SLOTS and not replaced:  # "I'm in Paris" gives no city, unless the model says so.
        is_stated = any(one.key == statement.key and not one.guessed for one in read_statements(said.text))
        statement = replace(statement, guessed=not (is_stated or _SLOT_WORDS[statement.key].search(fold(said.text))))
    if proposal.starts or proposal.ends or proposal.kind:  # A model that names no day has judged that there is none.
        return replace(statement, starts=proposal.starts, ends=proposal.ends)
    return facts.dated(statement, said.at)


def _fits(old: Fact, kind: FactKind, value: str) -> bool:
    """Whether a new fact can fill an old one's slot. The profile shows a name or a city by its value alone."""
    if speakers.split_key(old)[1] in profile.SLOTS:
        return kind == "identity" and bool(value) and fold(value) != fold(str(old.value))
    return kind == old.kind or old.key == "diet"


def _is_close(proposal: Proposal) -> bool:
    return not units(proposal.fact).isdisjoint(units(proposal.quote))


def _words(text: str) -> str:
    return key_words(grammar_of(text), text)


def by_text(current: Mapping[str, Fact], text: str) -> list[Fact]:
    """The facts that a model means when it names one by its words, as a prompt shows no ids."""
    return [fact for fact in current.values() if fold(text).strip(" .。") in (fold(fact.text), fold(str(fact.value)))]
