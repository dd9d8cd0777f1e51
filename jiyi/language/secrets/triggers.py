"""A quick test that spares ordinary text the search for secrets."""

import re

from jiyi.language.secrets import chinese, english, shapes

_ASCII = (*english.TRIGGERS, *shapes.TRIGGERS, "\\u")
_CHINESE = re.compile(f"{chinese.TRIGGER}|[Ａ-Ｚａ-ｚ]")
_LONG_NUMBER = re.compile(r"\d(?:[\s.\u2010-\u2013－-]{0,3}\d){12}")
_SHORT_LABEL = re.compile(english.SHORT_TRIGGER)
_KEY_PREFIX = re.compile(shapes.PREFIX)


def may_hold_secret(text: str) -> bool:
    lowered = text.lower()
    for trigger in _ASCII:
        if trigger in lowered:
            return True
    return bool(
        _SHORT_LABEL.search(lowered)
        or _KEY_PREFIX.search(text)
        or _LONG_NUMBER.search(text)
        or (not text.isascii() and _CHINESE.search(text))
    )
