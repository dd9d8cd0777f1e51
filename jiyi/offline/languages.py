"""The offline model's patterns and phrases, joined across its languages and with those that plans use too."""

import re
from collections.abc import Mapping
from functools import cache
from typing import ClassVar, Literal

from jiyi.offline import chinese as zh
from jiyi.offline import english as en
from jiyi.text import Language, plain
from jiyi.text.requests import chinese as shared_zh
from jiyi.text.requests import english as shared_en
from jiyi.text.requests.lexicon import FLAGS, Cues
from jiyi.tools import wording

_TABLES = {"en": en, "zh": zh}
_CUES = Cues(shared_en.CUES | en.CUES, shared_zh.CUES | zh.CUES)
cue, has = _CUES.cue, _CUES.has


@cache
def signs() -> list[tuple[str, re.Pattern[str]]]:
    """Patterns that show a concept where no word names it."""
    return [(key, _CUES.compile(source)) for table in _TABLES.values() for key, source in table.SIGNS.items()]


def first_person(text: str) -> str:
    """A summary's words about "the user", as the user would say them."""
    for table in _TABLES.values():
        for pattern, replacement in table.FIRST_PERSON:
            text = re.sub(pattern, replacement, text, flags=FLAGS)
    return text


def second_person(text: str, about: Literal["user", "person"], language: Language) -> str | None:
    """A fact's text as it is said to the user: "Likes jazz" is "you like jazz". None if it is in another language."""
    text = text[0].lower() + text[1:] if text[:2].istitle() else text
    for pattern, opening in _TABLES[language].TO_USER[about]:
        if match := re.match(pattern, plain(text), FLAGS):
            return match.expand(opening) + text[match.end() :]
    return None


class Phrasebook(wording.Phrasebook):
    """The model's own sentences, beside those that tell the tools' results."""

    PHRASES: ClassVar[Mapping[Language, Mapping[str, str]]] = {
        "en": {**wording.Phrasebook.PHRASES["en"], **en.PHRASES},
        "zh": {**wording.Phrasebook.PHRASES["zh"], **zh.PHRASES},
    }
