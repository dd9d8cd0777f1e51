"""How the dates in a query match the days on which messages were said, and the days that they name."""

from collections.abc import Iterator
from datetime import date

import numpy as np

from jiyi.memory.ranking.column import Floats
from jiyi.memory.ranking.query import Query
from jiyi.memory.ranking.rows import Rows
from jiyi.text.dates import Period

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
