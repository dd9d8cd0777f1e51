"""Reading the days that a text speaks of, in Chinese and English."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache

from jiyi.text import compiled, fold
from jiyi.text.dates import en, zh
from jiyi.text.dates.table import DateWords, Rule, Unit

_DAYS_IN: dict[Unit, float] = {"day": 1, "week": 7, "weekend": 7, "month": 30.44, "year": 365.25}
_VAGUENESS: dict[Unit, int] = {"day": 0, "week": 3, "weekend": 3, "month": 15, "year": 182}


@dataclass(frozen=True, slots=True)
class Period:
    """The days from `first` to `last`, both included, and where the folded text names them."""

    first: date
    last: date
    span: tuple[int, int]
    any_year: bool = False
    """The text gave no year, so the nearest was taken."""


def periods(text: str, today: date) -> list[Period]:
    """Every period that `text` names, in its order. `today` is the day on which it was said, in the speaker's zone."""
    folded = fold(text)
    taken = bytearray(len(folded))
    found = []
    for words, rule, pattern in _english() if folded.isascii() else _english() + _chinese():
        if not pattern.search(folded):  # most match nowhere, and this finds that out sooner
            continue
        for match in pattern.finditer(folded):
            start, end = match.span()
            if any(taken[start:end]):
                continue
            taken[start:end] = b"\1" * (end - start)
            if rule != "none":
                try:
                    first, last, any_year = _RULES[rule](_Reading(match, words, today))
                except (ValueError, OverflowError, KeyError):  # no such day, such as 30 February
                    continue
                found.append(Period(first, last, (start, end), any_year))
    return sorted(found, key=lambda period: period.span)


def last_day(folded: str, first: date) -> date | None:
    """Where a text says how long something lasts, as "for two weeks" does, the latest day on which that may end."""
    for words in (en.WORDS, zh.WORDS):
        if match := compiled(words.lasting).search(folded):
            with suppress(OverflowError):
                return _Reading(match, words, first).lasting()
    return None


def without_dates(text: str, found: Iterable[Period]) -> str:
    """The folded text, with spaces in place of the periods that were found in it."""
    characters = list(fold(text))
    for period in found:
        start, end = period.span
        characters[start:end] = " " * (end - start)
    return "".join(characters)


@cache
def _english() -> list[tuple[DateWords, Rule, re.Pattern[str]]]:
    return [(en.WORDS, rule, re.compile(rf"\b(?:{pattern})\b", re.ASCII)) for rule, pattern in en.WORDS.patterns]


@cache
def _chinese() -> list[tuple[DateWords, Rule, re.Pattern[str]]]:
    return [(zh.WORDS, rule, re.compile(rf"(?:(?<!\d)|(?!\d))(?:{pattern})")) for rule, pattern in zh.WORDS.patterns]


_Days = tuple[date, date, bool]


class _Reading:
    """One match, with a method for each rule."""

    def __init__(self, match: re.Match[str], words: DateWords, today: date) -> None:
        self._groups = {name: value for name, value in match.groupdict().items() if value}
        self._words = words
        self._today = today

    def _number(self, group: str) -> float:
        word = self._groups.get(group, "0")
        return int(word) if word.isdecimal() else self._words.numbers[word]

    def _whole(self, group: str) -> int:
        return int(self._number(group))

    @property
    def _unit(self) -> Unit:
        return self._words.units[self._groups["unit"]]

    def _part(self, first: date, last: date) -> tuple[date, date]:
        if "part" not in self._groups:
            return first, last
        third, number = (last - first) / 3, self._words.parts[self._groups["part"]]
        return first + third * number, last - third * (2 - number)

    def _in_year(self, days_of: Callable[[int], tuple[date, date]]) -> _Days:
        today = self._today
        if "year" in self._groups:
            return *days_of(self._whole("year")), False
        if "year_shift" in self._groups:
            return *days_of(today.year + self._whole("year_shift")), False
        if "latest" in self._groups:  # "last March", said in June, is this year's
            return *next(days for back in range(3) if (days := days_of(today.year - back))[1] < today), False
        choices = []
        for year in range(today.year - 4, today.year + 2):  # far enough back for 29 February
            try:
                choices.append(days_of(year))
            except ValueError:
                continue
        return *min(choices, key=lambda days: max(days[0] - today, today - days[1])), True

    def calendar(self) -> _Days:
        def days_of(year: int, month: int = self._whole("month")) -> tuple[date, date]:
            if "day" in self._groups:
                day = self._whole("day")
                return date(year, month, day), date(year, month, max(day, self._whole("last_day")))
            if "month" in self._groups:
                return self._part(*_month(date(year, month, 1), 0))
            return self._part(date(year, 1, 1), date(year, 12, 31))

        if "month_shift" in self._groups:
            first, _ = _month(self._today, self._whole("month_shift"))
            return *days_of(first.year, first.month), False
        return self._in_year(days_of)

    def named(self) -> _Days:
        month, day, length = self._words.named[self._groups["name"]]
        return self._in_year(lambda year: (date(year, month, day), date(year, month, day) + timedelta(length - 1)))

    def _counted(self, direction: int) -> _Days:
        count = self._number("count")
        middle = self._today + timedelta(direction * round(count * _DAYS_IN[self._unit]))
        vagueness = timedelta(round(_VAGUENESS[self._unit] * min(count, 1) ** 2))
        return middle - vagueness, middle + vagueness, False

    def ago(self) -> _Days:
        return self._counted(-1)

    def ahead(self) -> _Days:
        return self._counted(1)

    def lasting(self) -> date:
        return self._today + timedelta(round(self._number("count") * _DAYS_IN[self._unit]))

    def recent(self) -> _Days:
        return self._today - timedelta(round((self._number("count") or 1) * _DAYS_IN[self._unit])), self._today, False

    def shifted(self) -> _Days:
        shift, today = self._whole("shift"), self._today
        if self._unit == "year":
            return *self._part(date(today.year + shift, 1, 1), date(today.year + shift, 12, 31)), False
        if self._unit == "month":
            return *self._part(*_month(today, shift)), False
        monday = today + timedelta(7 * shift - today.weekday())
        if "weekday" in self._groups:
            day = monday + timedelta(self._whole("weekday") - 1)
            return day, day, False
        return *self._part(monday + timedelta(5 if self._unit == "weekend" else 0), monday + timedelta(6)), False

    def weekday(self) -> _Days:
        """With no "last" or "next", the one in this week if "this" is said, and otherwise the latest."""
        ahead = self._whole("weekday") - self._today.isoweekday()
        if "shift" not in self._groups:
            ahead = -(-ahead % 7)
        elif shift := self._whole("shift"):
            ahead = shift * (shift * ahead % 7 or 7)
        day = self._today + timedelta(ahead)
        return day, day, False

    def day(self) -> _Days:
        day = self._today + timedelta(self._whole("shift"))
        return day, day, False


def _month(day: date, shift: int) -> tuple[date, date]:
    year, month = divmod(day.year * 12 + day.month - 1 + shift, 12)
    first = date(year, month + 1, 1)
    return first, (first + timedelta(31)).replace(day=1) - timedelta(1)


_RULES: dict[Rule, Callable[[_Reading], _Days]] = {
    "calendar": _Reading.calendar,
    "named": _Reading.named,
    "ago": _Reading.ago,
    "ahead": _Reading.ahead,
    "recent": _Reading.recent,
    "shifted": _Reading.shifted,
    "weekday": _Reading.weekday,
    "day": _Reading.day,
}
