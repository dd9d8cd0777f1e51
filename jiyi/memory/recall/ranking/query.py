"""What a query asks for, read from its text alone."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Self

from jiyi.memory.recall import cues
from jiyi.text import dates, fold
from jiyi.text.words import codes_in, names_in, terms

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
