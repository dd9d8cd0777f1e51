"""The places that a request names. Any name will do, so they are what is left once the request's own words are gone."""

import re

from jiyi.offline.en import requests as en
from jiyi.offline.lexicon import cue, has, look_up
from jiyi.offline.zh import requests as zh
from jiyi.text import HAN
from jiyi.text.places import find_zone

_LETTER = rf"[^\W\d_{HAN}]"
_LATIN_WORD = re.compile(rf"(?:St\.|{_LETTER}+)(?:(?:[-/_]|'(?!(?:s|m|ll|re|ve|d|t)\b)){_LETTER}+)*(?:[+-]\d\d?)?")
_CHINESE_RUN = re.compile(rf"[{HAN}·]+")
_LONGEST_CHINESE = 12


def places_in(text: str) -> list[str]:
    return list(dict.fromkeys(_chinese(text) + _latin(text)))


def destination_in(text: str, *, sure: bool = False) -> list[str]:
    """The place in a statement such as "I'm flying to Rome". Unless one is `sure` to come, it must look like one."""
    if not (found := cue("destination").search(text)):
        return []
    rest = text[found.end() :]
    if rest.isascii():
        return [place for place in _latin("in " + rest)[:1] if rest.startswith(place) and (sure or place[0].isupper())]
    places = places_in(re.sub(zh.ERRANDS, "", rest))[:1]
    return [place for place in places if sure or re.search(zh.TRIP, rest) or find_zone(place)]


def _chinese(text: str) -> list[str]:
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


def _latin(text: str) -> list[str]:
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
