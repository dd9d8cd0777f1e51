"""The offline model's patterns in both languages, on top of those that it shares with plans."""

import re
from functools import cache

from jiyi.offline.en import cues as en_cues
from jiyi.offline.en import requests as en_requests
from jiyi.offline.zh import cues as zh_cues
from jiyi.offline.zh import requests as zh_requests
from jiyi.text.requests import chinese, english
from jiyi.text.requests.lexicon import FLAGS, Cues

_TABLES = (en_cues, zh_cues)
_CUES = Cues(english.CUES | en_cues.CUES | en_requests.CUES, chinese.CUES | zh_cues.CUES | zh_requests.CUES)
cue, has = _CUES.cue, _CUES.has


@cache
def signs() -> list[tuple[str, re.Pattern[str]]]:
    """Patterns that show a concept where no word names it."""
    return [(key, _CUES.compile(source)) for table in _TABLES for key, source in table.SIGNS.items()]


def first_person(text: str) -> str:
    """A summary's words about "the user", as the user would say them."""
    for table in _TABLES:
        for pattern, replacement in table.FIRST_PERSON:
            text = re.sub(pattern, replacement, text, flags=FLAGS)
    return text
