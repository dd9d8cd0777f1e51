"""Working out what goes with the things that were named. Nothing is changed here.

What goes follows from where a thing came from. A fact takes its versions, the clauses that stated it, and its echo in
later answers. It takes no other fact, and nothing that was written before it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, islice, product

from jiyi.forks import cached_property
from jiyi.memory import window
from jiyi.memory.facts import with_versions
from jiyi.memory.facts.speakers import split_key
from jiyi.memory.facts.statements import read_statements
from jiyi.memory.facts.values import is_qualified, stating, values_of
from jiyi.memory.facts.wording import other_keys
from jiyi.memory.forgetting.echoes import Bystanders, Echoes, Told, told_by, told_in
from jiyi.memory.forgetting.requests import proposed_subject
from jiyi.memory.forgetting.selection import Holdings, Selection, moment
from jiyi.records import Fact, Forgotten, Item, Message
from jiyi.text import fold, mentions, words
from jiyi.text.own_words import split_words
from jiyi.text.places import other_names
from jiyi.text.redaction import Redactor, Span, blanked, mark_for

_MOST_ITEMS = 1000


@dataclass(frozen=True, slots=True)
class _Origin:
    told: Told
    since: tuple[datetime, int]
    sources: frozenset[str]
    """The ids of the messages that said it."""


class Erasure:
    def __init__(self, held: Holdings, selection: Selection) -> None:
        self.selection, self._held = selection, held
        self.messages = {message.id: message for message in self._whole_messages()}
        """Those that go whole."""
        self.sessions = self._whole_sessions()
        self.new_sources: dict[str, Message | None] = {}
        """For the facts that outlive the message that they came from."""
        named = {fact.id: fact for fact in self._with_versions()}
        traced = {fact.id: fact for fact in (*named.values(), *self._orphans(named))}
        self._spelling = [selection.spelling, *other_names(selection.spelling)] if selection.spelling else []
        holds = Redactor(self._spelling).finds
        spelt = (fact for fact in held.facts if holds([split_key(fact)[1].partition(":")[2], fact.text, fact.value]))
        self.facts = {fact.id: fact for fact in (held.facts if selection.everything else (*traced.values(), *spelt))}
        self.facts |= {fact.id: fact for fact in self._borrowers(traced.values())}
        self._kept = [fact for fact in held.facts if fact.id not in self.facts]
        self._cuts: defaultdict[str, list[Span]] = defaultdict(list)
        self._origins = [*(self._trace(fact, fact.id in named) for fact in traced.values()), *self._named_clauses()]
        self.values = Redactor([*self._spelling, *(value for one in self._origins for value in one.told.values)])
        """Finds what goes by its spelling alone."""
        self._bystanders = self._find_bystanders()
        self.echoes = self._echoes(one.told for one in self._origins)
        """Blanks what repeats it in text that is no part of a round, such as a summary."""
        self.rewordings = list(self._rewordings())
        """Each message that loses a part, before and after."""
        self.touched = [*self.messages.values(), *(before for before, _ in self.rewordings)]
        self.report = self._report()

    @cached_property
    def rounds(self) -> set[str]:
        """The ids of the first messages of the rounds that change."""
        places = {(message.session, message.round) for message in self.touched}
        return {whole[0].id for whole in self._held.rounds if (whole[0].session, whole[0].round) in places}

    # What goes whole

    def _with_versions(self) -> list[Fact]:
        """In "Forget where I live, I've moved to Cork", Cork is news."""
        chosen = self.selection
        versions = with_versions(self._held.facts, chosen.facts, later=False)
        return [fact for fact in versions if fact.id in chosen.facts or fact.source != chosen.request]

    def _whole_messages(self) -> Iterator[Message]:
        """A user's message goes with its answer."""
        chosen, ids = self.selection, set(self.selection.messages)
        ids.update(chosen.matching.messages(self._held.rows) if chosen.matching else ())
        for whole in self._held.rounds:
            named = [message for message in whole if message.id in ids]
            is_old = chosen.before and all(one.at < chosen.before and one.role != "document" for one in whole)
            if chosen.everything or whole[0].session == chosen.session or is_old or whole[0] in named:
                yield from whole
            elif named:
                yield from (message for message in whole if message.role != "user")

    def _whole_sessions(self) -> set[str]:
        chosen = self.selection
        if chosen.everything:
            return {session.name for session in self._held.rows.sessions.all() if session.name}
        if chosen.before or chosen.matching:
            living = {whole[0].session for whole in self._held.rounds if whole[0].id not in self.messages}
            return {message.session for message in self.messages.values()} - living
        return set() if chosen.session is None else {chosen.session}

    def _orphans(self, named: Container[str]) -> Iterator[Fact]:
        """The facts that go with their source. One that was also said elsewhere gets that as its source."""
        matching, held = self.selection.matching, self._held
        picked = {fact.id for fact in matching.facts(held.facts, (), held.rows.zone)} if matching else set()
        for fact in () if self.selection.everything else held.facts:
            if (fact.source in self.messages or fact.id in picked) and fact.id not in named:
                again = None if self.selection.before else next(self._restatements(fact, retracting=False), None)
                if again or self.selection.before or self.selection.keeps_facts:
                    self.new_sources[fact.id] = again
                else:
                    yield fact

    def _borrowers(self, gone: Collection[Fact]) -> list[Fact]:
        """The later facts that hold a name or value of these, which their own message does not: "Broke up with Zoe".

        A model took it from what goes, unless a fact that stays has it from a message of its own.
        """
        lent = {word for fact in gone for word in values_of(fact) | mentions.particulars(fact.text) if len(word) > 1}
        since, finds = min((fact.since for fact in gone), default=None), Redactor(lent).finds
        holders = [fact for fact in self._held.facts if fact.id not in self.facts and finds(fact.text)] if lent else []
        borrowers: list[Fact] = []
        for word in (Redactor([word]) for word in (lent if holders else ())):
            holding = [fact for fact in holders if word.finds(fact.text)]
            sources = [self._held.messages.get(fact.source or "") for fact in holding]
            if all(source and not word.finds(source.text) for source in sources):
                borrowers += (fact for fact in holding if since and fact.since >= since)
        return borrowers

    # The clauses that stated it

    def _restatements(self, fact: Fact, *, retracting: bool) -> Iterator[Message]:
        """The messages that stay in which the same speaker states the fact, or with `retracting` takes it back."""
        (speaker, key), value = split_key(fact), Redactor(values_of(fact))
        for message in self._held.holding(value):
            if message.role != "user" or message.id in self.messages or not value.finds(message.text):
                continue
            stated = (one for one in read_statements(message.text) if one.key in (key, *other_keys(key)))
            if self._held.speaker(message.name) == speaker and any(
                retracting or (not one.retracts and fold(str(one.value)) == fold(str(fact.value))) for one in stated
            ):
                yield message

    def _trace(self, fact: Fact, is_named: bool) -> _Origin:
        """Cut the clauses that stated a fact."""
        sources = {message.id: message for message in self._restatements(fact, retracting=True) if is_named}
        if source := self._held.messages.get(fact.source or ""):
            sources[source.id] = source
        value, clauses, extra = Redactor(values_of(fact)), set(), set()
        for message in sources.values():
            for start, end in stating(message.text, fact):
                clause = message.text[start:end]
                extra |= {clause[slice(*span)] for span in value.spans(clause)}  # as the user spelt it
                if is_qualified(fact) and (tail := mentions.tail(str(fact.value), message.text[start:])):
                    at = message.text.index(tail, start)
                    extra |= mentions.particulars(tail)
                    self._cut(message, (at + len(tail) - len(tail.lstrip(", ")), at + len(tail)), Redactor(()))
                if self._cut(message, (start, end), value):
                    clauses.add(clause)
        since = min(map(moment, sources.values()), default=(fact.since, 0))
        return _Origin(told_by(fact, clauses, extra), since, frozenset(sources))

    def _named_clauses(self) -> Iterator[_Origin]:
        chosen = self.selection
        for id, start, end in chosen.clauses:
            if message := self._held.messages.get(id):
                told = told_in(message.text[start:end], self._new_names(message.text[start:end], message))
                told = replace(told, values=told.values | ({chosen.topic} if chosen.topic else set()))
                self._cut(message, (start, end), Redactor(told.values | told.words))
                yield _Origin(told, moment(message), frozenset({id}))

    def _new_names(self, clause: str, message: Message) -> set[str]:
        """The names in a clause that neither a kept fact nor an earlier message holds."""

        def is_known(name: Redactor) -> bool:
            earlier = (one for one in self._held.holding(name) if one.role == "user" and moment(one) < moment(message))
            return any(name.finds(one.text) for one in chain[Message | Fact](earlier, self._kept))

        return {name for name in mentions.particulars(clause) if not is_known(Redactor([name]))}

    def _cut(self, message: Message, span: Span, value: Redactor) -> bool:
        """Cut a clause whole, and return True. If it also states a fact that stays, cut only the value out of it."""
        start, clause = span[0], message.text[slice(*span)]
        keys = {statement.key for statement in read_statements(clause)}
        sharing = [
            Told(fact.text, frozenset(values_of(fact)))
            for fact in self._kept
            if (split_key(fact)[1] in keys and split_key(fact)[0] == self._held.speaker(message.name))
            or (fact.source == message.id and any(a < span[1] and start < b for a, b in stating(message.text, fact)))
        ]
        if not sharing:
            self._cuts[message.id].append(span)
            return True
        theirs = [one for fact in sharing for one in fact.by_value.spans(clause)]
        ours = [(a, b) for a, b in value.spans(clause) if not any(c <= a and b <= d for c, d in theirs)]
        self._cuts[message.id] += [(start + a, start + b) for a, b in ours or value.spans(clause)]
        return False

    # Its echoes

    def _find_bystanders(self) -> Bystanders:
        anyhow = Redactor(word for one in self._origins for word in one.told.anyhow.values)
        kept = [fact for fact in self._kept if anyhow.finds(fact.text)]
        names = {value.lower() for value in self.values.values if value.isascii() and value.isalpha()}
        holders = self._held.holding(Redactor(names))
        seen = names.intersection(word for message in holders for word in re.findall("[A-Za-z]+", message.text))
        return Bystanders(
            [Told(fact.text, frozenset(values_of(fact))) for fact in kept], seen | words.ENGLISH_STOP_WORDS
        )

    def _echoes(
        self, told: Iterable[Told], question: str = "", answered: Sequence[Told] = (), nearby: Sequence[Told] = ()
    ) -> Echoes:
        return Echoes(told, self._bystanders, question, answered, self._spelling, nearby)

    def _rewordings(self) -> Iterator[tuple[Message, Message]]:
        if self.selection.everything or self.selection.before:
            return
        quoted, suspects = self._quoted(), self._suspects()
        spelling = Redactor(self._spelling)
        for whole in self._held.rounds:
            if not (left := [message for message in whole if message.id not in self.messages]):
                continue
            first, texts = left[0], [[one.text, one.name, *(str(call.args) for call in one.tool_calls)] for one in left]
            texts += ([str(one.metadata)] for one in left if one.metadata)
            near = list({one.told: one for message in left for one in suspects.get(message.id, ())}.values())
            is_request = first.id == self.selection.request
            answered = [one.told for one in near if is_request or first.id in one.sources]
            in_sight = [one.told for one in near if one.told in answered or one.since <= moment(left[-1])]
            retold = [told for told in quoted.get(first.id, ()) if told.anyhow.finds(texts)]
            if in_sight or retold or first.id in self._cuts or spelling.finds(texts):
                if first.role == "document":  # It is no answer, so nothing in it is an echo.
                    in_sight, retold, answered, near = [], [], [], []
                own = self._own_words(first, in_sight, answered) if first.role == "user" else ""
                # An answer that follows a tool's look at the value is about the value.
                args, unasked = [call.args for one in left for call in one.tool_calls], self._echoes(in_sight)
                looked_up = [told for told in in_sight if told.by_value.finds(args) and not told.by_value.finds(own)]
                answered += looked_up if unasked.finds(args) else []
                nearby = [
                    one.told
                    for one in near
                    if any(self._held.messages[id].session == first.session for id in one.sources)
                ]
                after = reworded(left, self._echoes([*in_sight, *retold], own, answered, nearby), spelling, own)
                yield from (pair for pair in zip(left, after, strict=True) if pair[0] != pair[1])

    def _suspects(self) -> dict[str, list[_Origin]]:
        """For each message that stays, the things of which it may hold a word that would go."""
        suspects = defaultdict(list)
        for origin in self._origins:
            told = origin.told
            found = [*self._held.holding(told.by_value), *self._held.holding(told.by_quote)]
            # Its other words count only where they are many, or in the answer to it.
            holders = (one for clue in told.by_word.clues for one in self._held.holding_clue(clue))
            hits = Counter(one.id for one in holders if one.role != "user")
            ids = {one.id for one in found} | {
                id for id, count in hits.items() if count >= min(2, len(told.by_word.clues))
            }
            for id in (ids | origin.sources | {self.selection.request}) - self.messages.keys():
                suspects[id].append(origin)
        return suspects

    def _own_words(self, message: Message, in_sight: Sequence[Told], answered: Sequence[Told]) -> str:
        """Besides its clauses, a user's message loses only what has no other sense, and what it asked to erase."""
        text, spans = message.text, [*self._cuts.get(message.id, ()), *Redactor(self._spelling).spans(message.text)]
        found = [span for told in in_sight for span in told.by_identifier.spans(text)]
        for start, end in mentions.clause_spans(text) if in_sight else ():
            if message.id == self.selection.request or proposed_subject(text[start:end]):
                found += [(start + a, start + b) for told in in_sight for a, b in told.by_value.spans(text[start:end])]
        spans += [span for span in found if not self._bystanders.spare(text, span)]
        return blanked(text, [*spans, *self._echoes(told for told in answered if told.sort != "word").spans(text)])

    def _quoted(self) -> dict[str, list[Told]]:
        """For each round that had an erased message in sight, by its first message, what was told in that."""
        erased = {id: message for id, message in self.messages.items() if message.role == "user"}
        if not erased or self.selection.keeps_facts:
            return {}
        traces = list(self._held.rows.transfers.traces())
        recalled = {trace.message: trace.details.get("recalled", ()) for trace in traces}
        seen = {first: [hit["id"] for hit in hits] for first, hits in recalled.items()}
        for ids in (seen[trace.message] for trace in traces if "carried" in trace.details):
            # It had summaries in sight too, of the sessions that its lines were from.
            summed_up = {one.session for id in ids if (one := self._held.messages.get(id))}
            ids.extend(id for id, message in erased.items() if message.session in summed_up)
        for message in (erased[id] for id in self.selection.messages if id in erased):
            for first, *_ in self._held.rounds:
                if first.session == message.session and first.round > message.round:
                    seen.setdefault(first.id, []).append(message.id)
        if self.selection.matching:  # It may take thousands, so each is looked for only while a window could hold it.
            firsts = {(first.session, first.round): first.id for first, *_ in self._held.rounds}
            for message, step in product(erased.values(), range(1, window.ROUNDS + 1)):
                if later := firsts.get((message.session, message.round + step)):
                    seen.setdefault(later, []).append(message.id)
        seen = {first: ids for first, ids in seen.items() if first not in self.messages}
        told = {id: self._told_in(erased[id]) for ids in seen.values() for id in ids if id in erased}
        # Among all the lines of a whole history, some share two words with any answer.
        unsought = {(first, hit["id"]) for first, hits in recalled.items() for hit in hits if hit.get("score") == 0}
        loosely = {id: [replace(one, by_chance=2) for one in told[id]] for id in {id for _, id in unsought} & set(told)}
        return {
            first: [one for id in ids for one in (loosely if (first, id) in unsought else told).get(id, ())]
            for first, ids in seen.items()
        }

    def _told_in(self, message: Message) -> list[Told]:
        """What a message tells beside the facts that it gave, which are traced as facts or stay."""
        clauses = mentions.clauses(split_words(message.text).own)
        return [told_in(one, set()) for one in clauses if not (mentions.is_question(one) or read_statements(one))]

    # What is told of it

    def _report(self) -> Forgotten:
        facts = [Item(fact.id, "fact", fact.text) for fact in self.facts.values()]
        gone = [Item(one.id, "message", one.text, None, one.session) for one in self.messages.values()]
        request = self._held.messages.get(self.selection.request)
        gone += [
            Item(old.id, "message", old.text, new.text, old.session)
            for old, new in self.rewordings
            # The round that asks is blanked too, but was not there when the user was shown what would go.
            if old.id in self._cuts or not request or (old.session, old.round) != (request.session, request.round)
        ]
        after = {new.id: new for _, new in self.rewordings}
        stay = [Item(fact.id, "fact", fact.text, fact.text) for fact in self._kept if self.values.finds(fact.text)]
        if self.selection.keeps_facts:
            stay += [Item(fact.id, "fact", fact.text, fact.text) for fact in self._kept if fact.id in self.new_sources]
        left = (after.get(one.id, one) for one in self._held.holding(self.values) if one.id not in self.messages)
        holders = islice((one for one in left if self.values.finds([one.text, one.metadata])), _MOST_ITEMS)
        stay += [Item(one.id, "message", one.text, one.text, one.session) for one in holders]
        return Forgotten(len(facts), len(gone), (*facts, *gone[:_MOST_ITEMS]), tuple(stay[:_MOST_ITEMS]))


def reworded(messages: Sequence[Message], answers: Redactor, names: Redactor, question: str = "") -> list[Message]:
    """A round with that `question`, and its answers blanked. What a tool found out about a value goes whole."""
    result, tainted = [], set()
    for message in messages:
        calls = tuple(replace(call, args=answers.throughout(call.args)) for call in message.tool_calls)
        tainted |= {new.id for new, old in zip(calls, message.tool_calls, strict=True) if new.args != old.args}
        if message.role == "user":
            text = question
        else:
            text = mark_for(messages[0].text) if message.tool_call_id in tainted else answers(message.text)
        name = message.name if message.role == "tool" else message.name and names(message.name)
        metadata = {names(key): answers.throughout(value) for key, value in message.metadata.items()}
        result.append(replace(message, text=text, name=name, tool_calls=calls, metadata=metadata))
    return result
