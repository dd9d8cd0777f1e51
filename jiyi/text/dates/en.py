"""Dates in English."""

from jiyi.text.dates.table import DateWords, Unit, any_of


def _numbered(words: str) -> dict[str, int]:
    return {word: number for number, spellings in enumerate(words.split(), 1) for word in spellings.split("/")}


_MONTHS = _numbered("january february march april may june july august september october november december")
_SHORT_MONTHS = _numbered("jan feb mar apr may jun jul aug sep/sept oct nov dec")
_WEEKDAYS = _numbered("monday tuesday wednesday thursday friday saturday sunday")
_COUNTS = {
    **_numbered(
        "one/a/an two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
        "seventeen eighteen nineteen twenty"
    ),
    **dict.fromkeys(("a couple of", "a couple", "couple of"), 2),
    **dict.fromkeys(("a few", "few", "several"), 3),
    "thirty": 30,
    "half a": 0.5,
}
_SHIFTS = {"last": -1, "this past": -1, "previous": -1, "this": 0, "next": 1, "this coming": 1}
_DAYS = {
    **dict.fromkeys(("today", "tonight", "this morning", "this afternoon", "this evening"), 0),
    **dict.fromkeys(("yesterday", "last night"), -1),
    "day before yesterday": -2,
    "tomorrow": 1,
    "day after tomorrow": 2,
}
_UNITS: dict[str, Unit] = {"day": "day", "week": "week", "weekend": "weekend", "month": "month", "year": "year"}
_PARTS = {
    **dict.fromkeys(("early", "beginning of", "start of", "first week of"), 0),
    **dict.fromkeys(("mid", "middle of"), 1),
    **dict.fromkeys(("late", "end of", "last week of"), 2),
}
_NAMED = {
    "spring": (3, 1, 92),
    "summer": (6, 1, 92),
    "autumn": (9, 1, 91),
    "fall": (9, 1, 91),
    "winter": (12, 1, 90),
    "christmas": (12, 24, 3),
    "halloween": (10, 31, 1),
    "valentine's day": (2, 14, 1),
    "new year's eve": (12, 31, 1),
    "new year's day": (1, 1, 1),
}

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_YEAR_SHIFT = r"(?P<year_shift>last|this|next)"
_WHICH = r"(?:(?P<latest>last|this past)|(?P<year_shift>this|next))"
_OF_YEAR = rf"(?:(?:, ?| of | ){_YEAR}|(?: of)? {_YEAR_SHIFT} year)"
_MONTH = rf"(?P<month>{any_of(_MONTHS | _SHORT_MONTHS)})\.?"
_FULL_MONTH = rf"(?P<month>{any_of(_MONTHS)})"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_TO_DAY = r"(?:(?: ?[-–] ?| to | and )(?P<last_day>[0-3]?\d)(?:st|nd|rd|th)?)?"
_PART = rf"(?P<part>{any_of(_PARTS)})[ -]"
_COUNT = rf"(?P<count>\d{{1,3}}|{any_of(_COUNTS)})"
_UNIT = rf"(?P<unit>{any_of(_UNITS)})"
_SHIFT = rf"(?P<shift>{any_of(_SHIFTS)})"
_WEEKDAY = rf"(?P<weekday>{any_of(_WEEKDAYS)})"
_NAME = rf"(?P<name>{any_of(_NAMED)})"

WORDS = DateWords(
    patterns=(
        ("calendar", rf"{_YEAR}[-/.](?P<month>[01]?\d)[-/.](?P<day>[0-3]?\d)"),
        ("calendar", rf"(?P<month>0?\d|1[0-2])/(?P<day>[0-3]?\d)/{_YEAR}"),
        ("calendar", rf"(?P<day>[0-3]?\d)[/.](?P<month>[01]?\d)[/.]{_YEAR}"),
        ("calendar", rf"{_DAY}{_TO_DAY} (?:of )?{_MONTH}(?! (?:be|have|not)\b){_OF_YEAR}?"),
        ("calendar", rf"{_MONTH} (?:the )?{_DAY}{_TO_DAY}{_OF_YEAR}?"),
        ("calendar", rf"(?:{_PART})?{_MONTH}{_OF_YEAR}"),
        ("calendar", rf"{_PART}{_FULL_MONTH}"),
        ("calendar", rf"{_WHICH} (?!(?<=this )may){_FULL_MONTH}"),
        ("calendar", rf"(?:in|during|since|of|from|until) {_FULL_MONTH}"),
        ("calendar", r"(?P<month>january|february|july|september|october|november|december)"),
        ("calendar", r"on (?P<month>0?\d|1[0-2])/(?P<day>[0-3]?\d)"),
        ("named", rf"{_NAME}{_OF_YEAR}"),
        ("named", rf"{_WHICH} {_NAME}"),
        ("named", rf"(?:in|on|at|over|during) (?:the )?{_NAME}"),
        ("calendar", rf"(?:{_PART}|(?:in|during|since|of) ){_YEAR}"),
        ("ago", rf"{_COUNT} {_UNIT}s? (?:ago|back)"),
        ("ahead", rf"in {_COUNT} {_UNIT}s?"),
        ("recent", rf"(?:the (?:last|past)|past) (?:{_COUNT} )?(?P<unit>day|week|month|year)s?(?! of)"),
        ("recent", rf"last {_COUNT} {_UNIT}s"),
        ("shifted", rf"{_WEEKDAY} (?:of )?{_SHIFT} (?P<unit>week)"),
        ("shifted", rf"(?:{_PART})?(?<!the ){_SHIFT} (?P<unit>weekend|week|month|year)"),
        ("weekday", rf"(?:{_SHIFT}|on) {_WEEKDAY}"),
        ("day", rf"(?P<shift>{any_of(_DAYS)})"),
    ),
    lasting=rf"\bfor (?:the next |another )?{_COUNT} (?:more )?(?P<unit>day|week|month)s?\b(?! a )",
    numbers=_MONTHS | _SHORT_MONTHS | _WEEKDAYS | _COUNTS | _SHIFTS | _DAYS,
    units=_UNITS,
    parts=_PARTS,
    named=_NAMED,
)
