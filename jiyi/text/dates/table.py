"""The shape of one language's date words."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

Unit = Literal["day", "week", "weekend", "month", "year"]
Rule = Literal["calendar", "named", "ago", "ahead", "recent", "shifted", "weekday", "day", "none"]


@dataclass(frozen=True)
class DateWords:
    """Patterns over folded text, and the meaning of what their groups capture. Of two that overlap, the first wins.

    The rules, and the groups that they read:
    calendar  `year`, `year_shift` or `latest`; `month` or `month_shift`; `day`, `last_day`, `part`
    named     `name`, and `year`, `year_shift` or `latest`
    ago, ahead, recent  `count`, `unit`
    shifted   `shift`, `unit`, `weekday`, `part`
    weekday   `weekday`, `shift`
    day       `shift`
    none      looks like a date and is not one
    """

    patterns: tuple[tuple[Rule, str], ...]
    lasting: str
    """How long something is to go on, in `count` and `unit`. It names no day, so it is not among the patterns."""
    numbers: Mapping[str, float]
    """Counts, months, weekdays (Monday is 1) and shifts (last is -1)."""
    units: Mapping[str, Unit]
    parts: Mapping[str, int]
    """Which third of a month or year, from 0."""
    named: Mapping[str, tuple[int, int, int]]
    """Seasons (of the northern hemisphere) and holidays: the month, the day, and how many days they last."""


def any_of(words: Iterable[str]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))
