"""The places that a request names. Any name will do, so they are what is left once the request's own words are gone."""

import re

from jiyi.text import HAN
from jiyi.text.currencies import find_currencies
from jiyi.text.requests import chinese as zh
from jiyi.text.requests import english as en
from jiyi.text.requests.clauses import Clause
from jiyi.text.requests.lexicon import cue, has, look_up

_LETTER = rf"[^\W\d_{HAN}]"
_LATIN_WORD = re.compile(rf"(?:St\.|{_LETTER}+)(?:(?:[-/_]|'(?!(?:s|m|ll|re|ve|d|t)\b)){_LETTER}+)*(?:[+-]\d\d?)?")
_CHINESE_RUN = re.compile(rf"[{HAN}·]+")
_LONGEST_CHINESE = 12


def places_in(text: str) -> list[str]:
    return list(dict.fromkeys(_chinese_places(text) + latin_places(text)))


def _chinese_places(text: str) -> list[str]:
    places = []
    for at, piece in enumerate(re.split(f"({zh.WHOLE_NAMES})", text)):
        if at % 2:
            places.append(piece)
            continue
        for run in _CHINESE_RUN.findall(cue("request words").sub(" ", piece)):
            names = (name.lstrip(zh.BEFORE_PLACE).rstrip(zh.AFTER_PLACE) for name in re.split(zh.PLACE_LIST, run))
            places += (name for name in names if 2 <= len(name) <= _LONGEST_CHINESE and not _ordinary(name))
    return places


def _ordinary(name: str) -> bool:
    """Whether it is an activity, or holds a longer word of the tables that is not a city, as 上班 or 爬山."""
    return bool(re.match(zh.ACTIVITY, name)) or any(
        entry and end - start > 1 and "city" not in entry.implies for entry, _, start, end in look_up(name)
    )


def latin_places(text: str) -> list[str]:
    """The places that are written in Latin letters."""
    spans: list[list[int]] = []
    for word in _LATIN_WORD.finditer(text):
        gap = text[spans[-1][1] : word.start()] if spans else ""
        proper = word[0][0].isupper() and word.start() > 0
        if not _could_be_name(word[0], proper) or text[word.start() - 1 : word.start()] == "'":
            continue
        region = gap == ", " and not re.search(r"\b(?:and|or|vs)\b", text)
        if (
            (gap == " " and (proper or not text[spans[-1][0]].isupper()))
            or region
            or (proper and gap.strip() in en.NAME_PARTICLES)
        ):
            spans[-1][1] = word.end()
        elif proper or _placed(text, word):
            spans.append(list(word.span()))
    return [text[start:end] for start, end in spans if text[start:end] not in en.NAME_WORDS]


def _placed(text: str, word: re.Match[str]) -> bool:
    """Without a capital to go by, a name opens the request, follows a preposition or stands in Chinese text."""
    before = text[: word.start()]
    return not before.strip() or not before[-1].isascii() or bool(re.search(en.PLACE_PREPOSITION, before, re.I))


def _could_be_name(word: str, proper: bool) -> bool:
    if cue("request words").fullmatch(word) or has("greeting", word):
        return False
    entry = look_up(word)[0][0]
    if entry is None or word.lower() in en.NAME_WORDS or (word.isupper() and len(word) > 1 and word != "OK"):
        return True
    return proper and entry.role in ("content", "light", "predicate")


def places_named(clause: Clause) -> list[str]:
    """The places, spelt as the user spelt them."""
    text = clause.plain
    for mention in find_currencies(text):
        text = text[: mention.start] + "," * (mention.end - mention.start) + text[mention.end :]
    places = places_in(cue("someone's place").sub(",", text))
    if len(clause.text) != len(text):
        return places
    return [clause.text[at : at + len(place)] if (at := text.find(place)) >= 0 else place for place in places]
