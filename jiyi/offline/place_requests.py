"""Requests for the weather or the time, which are about places."""

import re

from jiyi.offline.lexicon import cue, has
from jiyi.offline.reading import read
from jiyi.offline.request import Setting, is_asked
from jiyi.offline.zh import requests as zh
from jiyi.text.places import find_zone
from jiyi.text.requests.clauses import Clause
from jiyi.text.requests.places import latin_places, places_in, places_named
from jiyi.text.requests.quantities import Days, days_in
from jiyi.tools.wording import CLOCK, WEATHER, Request


def weather_requests(clause: Clause, setting: Setting) -> list[Request]:
    text, earlier = clause.plain, setting.of(WEATHER)
    if has("not weather", text):
        return []
    asked = has("weather", text) and (is_asked(clause) or has("bare weather", text))
    compared = bool(earlier) and has("compare", text)
    awaited = bool(earlier) and not earlier[0].args and clause.mood == "statement"
    follows = bool(earlier) and not has("clock", text) and (compared or _is_follow_up(text))
    if not (asked or follows or awaited):
        return []
    places = places_named(clause) if asked or follows or _only_places(text) else destination_in(text, sure=True)
    days = days_in(text)
    if has("home", text) and setting.home:
        places.append(setting.home)
    if not asked and not places and not (follows and days):
        return []
    before = [request.args["city"] for request in earlier if request.args]
    if compared and len(places) < 2:
        places = before + places if places or len(before) > 1 else [*setting.cities[-2:], *before]
    elif not places and not has("someone's place", text):
        going = _destination(setting)
        home = [setting.home] if setting.home else []
        if not asked or has("there", text) or has("follow-up", text) or setting.same_message:
            places = before or going or home
        else:
            places = home or before
    concern = next((each for each in ("wet", "snow") if has(each, text)), "")
    if earlier and (not asked or setting.same_message):
        days, concern = days or earlier[0].days, concern or earlier[0].concern
    days = days or next(filter(None, map(days_in, setting.stated if setting.same_message else [])), Days())
    arguments = [{"city": place, "days": days.forecast_length} for place in dict.fromkeys(places)]
    return [Request(WEATHER, args, days, concern) for args in arguments or [{}]]


def clock_requests(clause: Clause, setting: Setting) -> list[Request]:
    text = clause.plain
    follows = bool(setting.of(CLOCK)) and _is_follow_up(text) and not has("weather", text)
    if clause.mood == "unreal" or not (follows or has("clock", text) or has("perhaps clock", text)):
        return []
    places = places_named(clause)
    days = days_in(text)
    if has("clock", text):
        if not is_asked(clause) and read(text).first_person:
            return []
    elif not (places or days) or not (follows or (_only_places(text) and places and all(map(find_zone, places)))):
        return []
    if not places and (has("there", text) or setting.same_message):
        places = [request.args["city"] for request in setting.of(WEATHER) if request.args] or _destination(setting)
    return [Request(CLOCK, {"timezone": place} if place else {}, days or Days()) for place in places or [""]]


def _destination(setting: Setting) -> list[str]:
    """Where the user last said they were going, or a list of places ahead of the question."""
    for text in reversed(setting.stated):
        listed = places_in(text)
        if places := listed if len(listed) > 1 and _only_places(text) else destination_in(text):
            return places
    return []


def _is_follow_up(text: str) -> bool:
    return (has("follow-up", text) or has("look up", text) or text.endswith("?")) and _only_places(text)


def _only_places(text: str) -> bool:
    """Whether it says nothing but places and days."""
    if any(has(cue_name, text) for cue_name in ("thanks", "greeting", "goodbye", "assent", "about you")):
        return False
    if not has("follow-up", text) and has("question", text) and not has("perhaps clock", text):
        return False
    for place in places_in(text):
        text = text.replace(place, " ")
    return not any(word.strong for word in read(cue("request words").sub(" ", text)).words)


def destination_in(text: str, *, sure: bool = False) -> list[str]:
    """The place in a statement such as "I'm flying to Rome". Unless one is `sure` to come, it must look like one."""
    if not (found := cue("destination").search(text)):
        return []
    rest = text[found.end() :]
    if rest.isascii():
        return [
            place for place in latin_places("in " + rest)[:1] if rest.startswith(place) and (sure or place[0].isupper())
        ]
    places = places_in(re.sub(zh.ERRANDS, "", rest))[:1]
    return [place for place in places if sure or re.search(zh.TRIP, rest) or find_zone(place)]
