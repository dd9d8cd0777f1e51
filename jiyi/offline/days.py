"""The days that a request is about."""

import re
from dataclasses import dataclass
from datetime import date

from jiyi.offline.en import requests as en
from jiyi.offline.numerals import with_digits
from jiyi.offline.zh import requests as zh

_LONGEST_FORECAST = 16
_USUAL_FORECAST = 3


@dataclass(frozen=True, slots=True)
class Days:
    """`count` days from `first` (today is 0). With `weekdays`, only those among them (Monday is 0)."""

    first: int = 0
    count: int = 1
    weekdays: tuple[int, ...] = ()

    @property
    def forecast_length(self) -> int:
        return min(max(self.first + self.count, _USUAL_FORECAST), _LONGEST_FORECAST)

    def includes(self, offset: int, day: date) -> bool:
        return 0 <= offset - self.first < self.count and (not self.weekdays or day.weekday() in self.weekdays)


def days_in(text: str) -> Days | None:
    text = text.lower()
    for table in (zh, en):
        weekdays = tuple(number for number, name in enumerate(table.WEEKDAYS) if re.search(name, text))
        if weekdays or table.WEEKEND in text:
            return Days(0, 7, weekdays or (5, 6))
        if counted := re.search(table.COUNTED_DAYS, with_digits(text)):
            return Days(0, int(counted[1]))
        for pattern, first, count in table.SPANS:
            if re.search(pattern, text):
                return Days(first, count)
    return None
