"""How a query's words and dates match the rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Self

import numpy as np

from jiyi.memory.recall import cues
from jiyi.memory.recall.ranking.rows import Flags, Floats, Ints, Rows, has_kin, keys_of, kin_range
from jiyi.text import dates, fold
from jiyi.text.dates import Period
from jiyi.text.words import codes_in, names_in, terms

# What a query asks for, read from its text alone.

_MAX_CHARACTERS = 2000  # of a longer query, the start and the end are read
_MAX_PERIODS = 4
_MAX_EXACT = 16


@dataclass(frozen=True, slots=True)
class Query:
    """`codes` and `names` hold groups of terms: a message matches a group exactly if it has all of them."""

    terms: tuple[str, ...]
    codes: tuple[tuple[str, ...], ...]
    names: tuple[tuple[str, ...], ...]
    periods: tuple[dates.Period, ...]
    today: date
    asks: dict[str, bool]

    @classmethod
    def read(cls, text: str, now: datetime) -> Self:
        """`now` is in the user's time zone."""
        if len(text) > _MAX_CHARACTERS:
            text = f"{text[: _MAX_CHARACTERS // 2]}\n{text[-_MAX_CHARACTERS // 2 :]}"
        folded = fold(text)
        periods = dates.periods(folded, now.date())
        undated = dates.without_dates(folded, periods) if periods else folded
        words = tuple(dict.fromkeys(terms(undated) or terms(folded)))
        codes = [tuple(terms(code)) for code in codes_in(undated)]
        # A date inside a file name is part of the name.
        codes += [(code,) for code in codes_in(folded) if not code.isalnum() and not _is_blank(code, folded, undated)]
        names = [tuple(terms(name)) for name in names_in(text) if name in undated]
        return cls(
            terms=words,
            codes=tuple(filter(None, dict.fromkeys(codes)))[:_MAX_EXACT],
            names=tuple(filter(None, dict.fromkeys(names)))[:_MAX_EXACT],
            periods=tuple(periods[:_MAX_PERIODS]),
            today=now.date(),
            asks=dict(zip(cues.ASKS, map(bool, cues.count(cues.ASKS, folded)), strict=True)),
        )


def _is_blank(code: str, folded: str, undated: str) -> bool:
    start = folded.find(code)
    return undated[start : start + len(code)].isspace()


# How a query's words match the rows.

_SATURATION, _LENGTH_SHARE = 0.9, 0.5  # BM25's k1 and b
_LONGEST = 10  # times the average length; a longer text is held back no further
_MAX_TERMS = 64
_MIN_POSTINGS = 30_000  # a search reads this many, and one more per row; past that the commonest terms are left out
_PRIOR_ROWS = 20  # imagined rows without the term, so that a word is not common for being in one message of two
_RARE = 5  # a name counts as exact if at most this many messages hold it
_LONG_QUERY = 28  # words; a longer one names much in passing, so its names count only as words


def _bm25(counts: Floats | Ints, relative_lengths: Floats) -> Floats:
    counts, relative_lengths = counts.astype(np.float32), np.minimum(relative_lengths, _LONGEST)
    return counts / (counts + _SATURATION * (1 - _LENGTH_SHARE) + _SATURATION * _LENGTH_SHARE * relative_lengths)


class WordMatch:
    """BM25 for every row, and closer looks at a few. Speakers' names are a signal of their own, not words."""

    def __init__(self, rows: Rows, query: Query, hidden: Flags | None) -> None:
        """`hidden` rows hold no word. Else the question itself, once stored, would be the match to beat."""
        self._rows, self._hidden = rows, hidden
        self.speakers = _named_speakers(rows, query)
        names = frozenset[str]().union(*(rows.speaker_terms[speaker] for speaker in self.speakers))
        terms = [term for term in query.terms if term not in names] or list(query.terms)
        keys = keys_of(terms)
        holders = rows.postings.count(keys, keys)
        order = np.argsort(holders, kind="stable")
        order = order[holders[order] > 0][:_MAX_TERMS]
        order = order[holders[order].cumsum() <= _MIN_POSTINGS + len(rows)]
        self._holders, self._counts = rows.postings.find(keys[order], keys[order])
        if hidden is not None:
            visible = ~hidden[self._holders]
            self._holders, self._counts = self._holders[visible], self._counts[visible]
            holders[order] = np.bincount(np.arange(len(order)).repeat(holders[order])[visible], minlength=len(order))
            order = order[holders[order] > 0]
        self._terms = np.arange(len(order)).repeat(holders[order])
        rarity = self._rarity(holders)
        self.asked = max(float(rarity.sum()), 1e-6)
        """The weight of all the query's terms, including those that no message has."""
        self.term_count = len(terms)
        self.rarity = rarity[order]
        self._is_word = [len(terms[term]) > 1 for term in order.tolist()]
        self.found = max(float(self.rarity.sum()), 1e-6)
        lengths = rows.length.values[self._holders] * (len(rows) / rows.total_length)
        gains = _bm25(self._counts, lengths) * self.rarity[self._terms]
        self.scores: Floats = np.bincount(self._holders, gains, len(rows)).astype(np.float32)
        self._kin = keys[[has_kin(term) for term in terms]][:_MAX_TERMS]
        coded = [self._holding_all(code) for code in query.codes]
        self.coded = {row for holding in coded for row in holding.tolist()}
        named = self._named(query, names)
        self.strangers = sum(not len(holding) for holding in coded + named) / (len(coded + named) + 0.5)
        """About the share of the query's names and codes that no message holds."""
        if sum(len(term) > 1 for term in terms) > _LONG_QUERY:
            named = []
        self.whole: set[int] = set()
        """The rows that hold every word of the query, if that is as rare as a name."""
        if 0 < len(order) == len(terms) and not query.periods:
            named.append(whole := np.flatnonzero(np.bincount(self._holders) == len(order)))
            self.whole.update(whole.tolist() if len(whole) <= _RARE else ())
        rare = [holding for holding in named if len(holding) <= _RARE]
        self.exact = Counter(row for holding in coded + rare for row in holding.tolist())
        """By row, how many of the query's names and codes it holds. Only rows that hold one are listed."""

    def _rarity(self, holders: Ints) -> Floats:
        return np.log((len(self._rows) + _PRIOR_ROWS + 1) / (np.minimum(holders, len(self._rows)) + 0.5), dtype="f")

    def _holding_all(self, terms: Sequence[str]) -> Ints:
        keys = keys_of(set(terms))
        rows, _ = self._rows.postings.find(keys, keys)
        rows.sort()
        later = rows[len(keys) - 1 :]  # a row that holds them all is listed once for each
        holding: Ints = later[later == rows[: len(later)]]
        return holding if self._hidden is None else holding[~self._hidden[holding]]

    def _named(self, query: Query, speakers: frozenset[str]) -> list[Ints]:
        """The holders of each name that is not a speaker's."""
        # Single Chinese characters add nothing to the pairs that they stand in, and have long postings.
        groups = [[term for term in name if len(term) > 1 or term.isascii()] for name in query.names]
        return [self._holding_all(group) for group in groups if group and speakers.isdisjoint(group)]

    def held(self, rows: Ints) -> Flags:
        """For each of `rows`, in any shape, which of the terms it holds."""
        return _table(rows, len(self._rows), self._holders, self._terms, len(self.rarity))

    def holding_a_word(self, rows: Ints) -> Flags:
        """Whether each of `rows` holds a term that is more than one character."""
        return np.asarray(self.held(rows)[:, self._is_word].any(axis=1))

    def in_conversations(self, rows: Ints) -> tuple[Floats, Floats]:
        """For each of `rows`: how many messages of its conversation hold each term, and that conversation's BM25."""
        conversation = self._rows.conversation.values
        slots = _slots(conversation[rows], self._rows.conversations)
        shape = len(rows) + 1, len(self.rarity)
        cells = slots[conversation[self._holders]] * shape[1] + self._terms
        counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)[slots[conversation[rows]]]
        lengths = np.bincount(conversation, self._rows.length.values)
        relative = (lengths[conversation[rows], None] / (self._rows.total_length / len(lengths))).astype(np.float32)
        return counts.astype(np.float32), _bm25(counts, relative) @ self.rarity

    def kin(self, rows: Ints) -> Floats:
        """The weight of the query's words for which each of `rows` has a word that starts alike."""
        if not len(self._kin):
            return np.zeros(len(rows), np.float32)
        lowest, highest = kin_range(self._kin)
        counts = self._rows.postings.count(lowest, highest)
        few = counts <= _MIN_POSTINGS // 10 + len(self._rows) // 20
        holders, _ = self._rows.postings.find(lowest[few], highest[few])
        size = int(few.sum())
        table = _table(rows, len(self._rows), holders, np.arange(size).repeat(counts[few]), size)
        return table @ self._rarity(counts[few])


def _slots(wanted: Ints, size: int) -> Ints:
    """A slot from 1 for each wanted number below `size`, and slot 0 for the rest."""
    slots = np.zeros(size, np.intp)
    slots[wanted.ravel()] = np.arange(1, wanted.size + 1)
    return slots


def _table(rows: Ints, size: int, holders: Ints, terms: Ints, width: int) -> Flags:
    slots = _slots(rows, size)
    table = np.zeros((rows.size + 1, width), np.bool_)
    table.ravel()[slots[holders] * width + terms] = True
    return table[slots[rows]]


def _named_speakers(rows: Rows, query: Query) -> list[int]:
    """In the query's order. Part of a name will do, unless the query has more of another name that shares it."""
    places = {term: place for place, term in enumerate(query.terms)}
    matched = {
        speaker: shared
        for speaker, terms in enumerate(rows.speaker_terms)
        if (shared := places.keys() & terms) and (shared == terms or all(term.isascii() for term in shared))
    }
    named = [speaker for speaker, own in matched.items() if not any(own < other for other in matched.values())]
    return sorted(named, key=lambda speaker: min(places[term] for term in matched[speaker]))


# How the dates in a query match the days on which messages were said, and the days that they name.

_NEAR_DAYS = 3  # at this distance a message counts half
_YEARS_BACK = 5
_OTHER_YEAR = 0.8


class DateMatch:
    """For every row, from 0 to 1: `within` a period, `near` one, and `naming` days in one."""

    def __init__(self, rows: Rows, query: Query) -> None:
        self.within: Floats = np.zeros(len(rows), np.float32)
        self.near, self.naming = self.within.copy(), self.within.copy()
        self.narrowness = 0.0
        """From 0, if the periods hold every message, to 1, if they hold none."""
        if not query.periods:
            return
        day = rows.day.values
        earliest = int(day.min())
        days = np.arange(earliest, day.max() + 1, dtype=np.float32)
        within, near = np.zeros_like(days), np.zeros_like(days)
        owners, firsts, lasts = rows.periods.values.T
        for period in query.periods:
            for first, last, weight in _occurrences(period, query.today, earliest):
                distance = np.maximum(np.maximum(first - days, days - last), 0)
                within = np.maximum(within, (distance == 0) * np.float32(weight))
                near = np.maximum(near, weight / (1 + distance / _NEAR_DAYS))
                touching = np.flatnonzero((firsts <= last) & (lasts >= first))
                precision = np.minimum((last - first + 1) / (lasts[touching] - firsts[touching] + 1), 1)
                np.maximum.at(self.naming, owners[touching], (weight * np.sqrt(precision)).astype(np.float32))
        offsets = (day - earliest).astype(np.intp)
        self.within, self.near = within[offsets], near[offsets]
        self.narrowness = 1 - float(np.log1p(self.within.sum()) / np.log1p(len(rows)))


def _occurrences(period: Period, today: date, earliest: int) -> Iterator[tuple[int, int, float]]:
    """First day, last day and weight. With no year given, any year will do, and the latest past one does best."""
    first, length = period.first, (period.last - period.first).days
    yield first.toordinal(), first.toordinal() + length, _OTHER_YEAR if period.any_year and first > today else 1
    for back in range(1, _YEARS_BACK + 1 if period.any_year else 0):
        try:
            start = first.replace(year=first.year - back).toordinal()
        except ValueError:  # 29 February
            continue
        if start + length < earliest - 2 * _NEAR_DAYS:
            return
        yield start, start + length, 1 if back == 1 and first > today else _OTHER_YEAR
