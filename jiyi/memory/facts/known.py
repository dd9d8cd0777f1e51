"""A user's facts at one moment, arranged so that a turn need not go through them all.

One is kept in the process, and is brought up to date with just the rows that have changed.
"""

# ruff: noqa: SLF001 - each `Known` builds the next.

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from datetime import datetime, timedelta
from heapq import nlargest
from itertools import chain, islice
from operator import attrgetter
from typing import Any, Literal, Self, get_args

from jiyi import forks
from jiyi.memory.facts import expiry, profile, speakers
from jiyi.memory.facts.grounding import share, stance_of
from jiyi.memory.facts.values import values_of
from jiyi.records import Fact, Message
from jiyi.text.mentions import is_of_self
from jiyi.text.words import is_diet, terms, units

Shelf = Literal["safety", "pinned", "dated", "core", "other", "lesson", "profile"]
"""How readily a current fact is shown. `profile` holds what the tutorial's profile does, beside their own shelves."""

_LONGEST = 2000  # characters of a text in which facts are looked for
_MOST_UPDATES = 4
_MOST_ALIKE = 50
_ANSWERED_IN = timedelta(minutes=5)


def shelf_of(fact: Fact) -> Shelf:
    key = speakers.split_key(fact)[1]
    if fact.kind == "safety" or ":allergy:" in key:
        return "safety"
    if key in profile.SLOTS or is_instruction(fact) or (fact.kind == "preference" and is_diet(key, fact.text)):
        return "pinned"
    if fact.kind == "lesson":
        return "lesson"
    if fact.ends:
        return "dated"
    return "core" if fact.kind in ("identity", "person", "project") or fact.starts else "other"


def is_instruction(fact: Fact) -> bool:
    speaker, key = speakers.split_key(fact)
    return key.startswith("instruction:") if speaker else fact.kind == "instruction"


class _Words:
    """Which facts hold which words. All moments of one epoch share it, since a fact's words never change in one."""

    def __init__(self) -> None:
        self._lock = forks.Lock()
        self._waiting: list[Fact] = []
        self._holders: dict[str, list[str]] = {}

    def add(self, facts: Iterable[Fact]) -> None:
        with self._lock:
            self._waiting += facts

    def holders(self, words: Iterable[str]) -> list[list[str]]:
        """For each word that any fact holds, their ids; the rarest word first. Facts are read when first wanted."""
        with self._lock:
            for fact in self._waiting:
                for word in set(terms(fact.text[:_LONGEST])):
                    self._holders.setdefault(word, []).append(fact.id)
            self._waiting.clear()
            return sorted((self._holders[word] for word in words if word in self._holders), key=len)


class Known:
    """It never changes, so threads can share it. `at` gives the one for a later moment."""

    def __init__(self, lifetimes: expiry.Lifetimes | None = None) -> None:
        self.current: dict[str, Fact] = {}
        self.past: dict[str, Fact] = {}
        """Those that were replaced, taken back or are over; not those that were misread, or only fell silent."""
        self.lapsed: dict[str, Fact] = {}
        """Those that have ended by themselves, though the store does not say so yet."""
        self._lifetimes = lifetimes or {}
        self._silent: dict[str, Fact] = {}
        self._shelves: dict[Shelf, dict[str, Fact]] = {shelf: {} for shelf in get_args(Shelf)}
        self._from: dict[str | None, tuple[str, ...]] = {}
        self._earlier: dict[str, tuple[str, ...]] = {}
        self._slots: dict[str, str] = {}
        self._words, self._past_words = _Words(), _Words()
        self._values: dict[tuple[str, str], list[set[str]]] = {}
        """By a fact's id and text, its values' words. Each of a prompt's many lines is checked against them."""
        self._next_end: datetime | None = None
        self._now: datetime | None = None
        self._newest: dict[Shelf, list[Fact]] = {}
        self._profile: dict[str, Any] | None = None
        self.standing: dict[Hashable, Any] = {}
        """For standing.py to keep what it has chosen."""

    def __len__(self) -> int:
        return len(self.current) + len(self.past) + len(self._silent)

    def at(self, now: datetime, changed: Sequence[Fact] = ()) -> Self:
        """With the rows that have been written since, and without what has ended by `now`."""
        before = self._now or now
        if (self._next_end and now > self._next_end) or now.tzinfo != before.tzinfo or (self.lapsed and now < before):
            undecided = [*self.current.values(), *(replace(fact, until=None) for fact in self.lapsed.values())]
            return self._with([*undecided, *changed], now, None)
        return self._with(changed, now, self._next_end) if changed else self

    def without(self, keys: Iterable[str]) -> Self:
        """Less the current facts in these slots."""
        known, keys = self._copy(), set(keys)
        for fact in self.current.values():
            if fact.key in keys:
                known._remove(fact.id)
        return known

    @forks.cached_property
    def current_and_past(self) -> Mapping[str, Fact]:
        """All that ever held."""
        silent = {id: fact for id, fact in self._silent.items() if fact.replaced_by != id}
        return self.current | self.past | silent if self.past or silent else self.current

    def on(self, shelf: Shelf) -> Mapping[str, Fact]:
        return self._shelves[shelf]

    def newest(self, shelf: Shelf) -> list[Fact]:
        """The last said first."""
        if shelf not in self._newest:
            self._newest[shelf] = sorted(self._shelves[shelf].values(), key=attrgetter("said_at"))[::-1]
        return self._newest[shelf]

    def as_profile(self) -> dict[str, Any]:
        """The caller may change it."""
        if self._profile is None:
            self._profile = profile.profile_of(self.on("profile").values())
        return {field: copy(value) for field, value in self._profile.items()}

    def lately_ended(self, count: int) -> list[Fact]:
        """Those that nothing has replaced, the latest first. A user may take one up again."""
        ended = chain(
            islice(reversed(self.past.values()), _MOST_ALIKE), islice(reversed(self._silent.values()), _MOST_ALIKE)
        )
        return nlargest(count, (fact for fact in ended if not fact.replaced_by), key=attrgetter("until"))

    def taken_from(self, message_id: str) -> list[Fact]:
        """Current or not."""
        return [fact for id in self._from.get(message_id, ()) if (fact := self._get(id))]

    def alike(self, text: str) -> list[Fact]:
        """The current facts that share a text's rarest words."""
        holders = (ids[::-1] for ids in self._words.holders(set(terms(text[:_LONGEST])))[:3])
        ids = dict.fromkeys(id for some in holders for id in islice(filter(self.current.get, some), _MOST_ALIKE))
        return [self.current[id] for id in ids]

    # What has become of a fact.

    def updates_of(self, fact: Fact) -> tuple[Fact, ...]:
        """Its latest version, unless it is current or only tells how another ended."""
        if fact.id not in self.past or (fact.until == fact.since and not (fact.replaced_by or fact.ends)):
            return ()
        seen = {fact.id}
        while (successor := self._get(fact.replaced_by) or self._in_slot(fact)) and successor.id not in seen:
            seen.add((fact := successor).id)
        if fact.replaced_by == fact.id:
            return ()
        return (replace(fact, until=None) if fact.id in self._silent else fact,)

    def replaced_by(self, id: str) -> list[Fact]:
        """The versions just before a fact."""
        return [fact for one in self._earlier.get(id, ()) if (fact := self.past.get(one)) and fact.replaced_by == id]

    def updates_to(self, message: Message) -> tuple[Fact, ...]:
        """The latest version of each past fact that a message stated, or repeated while it held."""
        if not self.past:
            return ()
        repeated = (fact for fact in self._named_in(message.text) if _is_repeated(fact, message))
        found = (update for fact in (*self.taken_from(message.id), *repeated) for update in self.updates_of(fact))
        # The message that brought the news is not out of date, until that is over too.
        return _distinct(fact for fact in found if fact.source != message.id or self.updates_of(fact))

    def updates_in(self, text: str) -> tuple[Fact, ...]:
        """The same for text that has no time, such as a summary's. One that holds the new value too needs none."""
        named = ((line, fact) for line in (text.splitlines() if self.past else ()) for fact in self._named_in(line))
        repeated = (
            one for line, one in named if _has_words(line, one) and stance_of(line)[1] == stance_of(one.text)[1]
        )
        found = (update for fact in repeated for update in self.updates_of(fact))
        return _distinct(fact for fact in found if fact.until or not self._is_named(fact, set(terms(text))))

    def _named_in(self, text: str) -> Iterator[Fact]:
        """The past facts whose value a text holds."""
        said = set(terms(text[:_LONGEST]))
        # A word that many facts hold says little, and a fact that the text repeats has a rarer one too.
        holders = (ids for ids in self._past_words.holders(said) if len(ids) <= _MOST_ALIKE)
        for id in islice(dict.fromkeys(id for ids in holders for id in ids), _MOST_ALIKE):
            if (fact := self.past.get(id)) and self._is_named(fact, said):
                yield fact

    def _is_named(self, fact: Fact, said: set[str]) -> bool:
        if (values := self._values.get((fact.id, fact.text))) is None:
            values = self._values[fact.id, fact.text] = [own for value in values_of(fact) if (own := units(value))]
        return any(own <= said for own in values)

    def _in_slot(self, fact: Fact) -> Fact | None:
        """What fills a past fact's slot now, for one that names no successor."""
        return self.current.get(self._slots.get(fact.key, "")) if fact.until else None

    def _get(self, id: str | None) -> Fact | None:
        return self.current.get(id or "") or self.past.get(id or "") or self._silent.get(id or "")

    # Making the next one.

    def _with(self, changed: Iterable[Fact], now: datetime, next_end: datetime | None) -> Self:
        known = self._copy()
        known._now, known._next_end = now, next_end
        for fact in changed:
            known._put(fact, now)
        return known

    def _copy(self) -> Self:
        known = copy(self)
        for name in ("current", "past", "lapsed", "_silent", "_from", "_earlier", "_slots"):
            setattr(known, name, getattr(self, name).copy())
        known._shelves = {shelf: facts.copy() for shelf, facts in self._shelves.items()}
        known._newest = self._newest.copy()
        known.standing = {}
        vars(known).pop("current_and_past", None)
        return known

    def _put(self, fact: Fact, now: datetime) -> None:
        if not self._get(fact.id):
            self._words.add([fact])
            self._from[fact.source] = (*self._from.get(fact.source, ()), fact.id) if fact.source else ()
        was_past = fact.id in self.past
        self._remove(fact.id)
        if not fact.until and (end := expiry.end_of(fact, self._lifetimes, now.tzinfo)):
            if now > end:
                fact = self.lapsed[fact.id] = replace(fact, until=end)
            else:
                self._next_end = min(end, self._next_end or end)
        if not fact.until:
            self.current[fact.id], self._slots[fact.key] = fact, fact.id
            for shelf in (shelf_of(fact), "profile") if profile.holds(fact) else (shelf_of(fact),):
                self._shelves[shelf][fact.id] = fact
                self._shelf_changed(shelf)
        elif fact.replaced_by == fact.id or (expiry.fell_silent(fact, self._lifetimes) and not fact.replaced_by):
            self._silent[fact.id] = fact
        else:
            self.past[fact.id] = fact
            self._past_words.add([] if was_past else [fact])
            if fact.replaced_by and fact.id not in (earlier := self._earlier.get(fact.replaced_by, ())):
                self._earlier[fact.replaced_by] = (*earlier, fact.id)

    def _shelf_changed(self, shelf: Shelf) -> None:
        self._newest.pop(shelf, None)
        if shelf == "profile":
            self._profile = None

    def _remove(self, id: str) -> None:
        for facts in (self.current, self.past, self.lapsed, self._silent):
            facts.pop(id, None)
        for shelf, facts in self._shelves.items():
            if facts.pop(id, None):
                self._shelf_changed(shelf)


def _distinct(facts: Iterable[Fact]) -> tuple[Fact, ...]:
    return tuple({fact.id: fact for fact in facts}.values())[:_MOST_UPDATES]


def _has_words(text: str, fact: Fact) -> bool:
    return share(fact.text, text[:_LONGEST], text[:_LONGEST]) > 0.5


def _is_repeated(fact: Fact, message: Message) -> bool:
    """For a message that holds the fact's value. In the answer to the fact, that is enough: "Noted, no peanuts"."""
    if not fact.since <= message.at <= (fact.until or fact.since):
        return False
    text, (was_denied, whose) = message.text[:_LONGEST], stance_of(fact.text)
    is_denied, people = stance_of(text)
    if message.role == "assistant":
        return people <= whose and (message.at - fact.since < _ANSWERED_IN or _has_words(text, fact))
    # Someone else may have the same allergy.
    is_theirs = people == whose and (bool(whose) or is_of_self(text))
    is_same_speaker = speakers.speaker_of(message.name) == speakers.split_key(fact)[0]
    return is_theirs and is_same_speaker and is_denied == was_denied and _has_words(text, fact)
