"""Which of the built-in tools a message asks for, and with what arguments."""

import re
from dataclasses import dataclass, replace

from jiyi.offline import chinese as zh
from jiyi.offline import english as en
from jiyi.offline.languages import cue, has
from jiyi.offline.prompt import Prompt, Round, outcomes
from jiyi.offline.reading import read
from jiyi.text import language_of
from jiyi.text.places import find_zone
from jiyi.text.requests.clauses import Clause, clauses
from jiyi.text.requests.places import latin_places, places_in, places_named
from jiyi.text.requests.quantities import AMOUNT, Days, Money, days_in, money_in, with_digits
from jiyi.tools.wording import CALCULATE, CLOCK, EXCHANGE, WEATHER, Request


@dataclass(frozen=True, slots=True)
class Setting:
    """`earlier` holds the latest requests and `stated` the latest statements, from this message or the last."""

    home: str | None
    earlier: list[Request]
    stated: list[str]
    same_message: bool
    cities: tuple[str, ...]
    """Those whose weather was asked for lately."""
    last_result: str | None

    def of(self, tool: str) -> list[Request]:
        return [request for request in self.earlier if request.tool == tool]


def is_asked(clause: Clause) -> bool:
    return clause.mood in ("question", "task") or (clause.mood == "statement" and has("look up", clause.plain))


# Requests for the weather or the time, which are about places.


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


# Requests to convert money or to calculate.

_FUNCTION = r"(?<![a-z])(?:sqrt|cbrt|sin|cos|tan|log(?:10|2)?|ln|exp|abs|round|pi|mod)(?![a-z])"
_EXPRESSION = re.compile(rf"(?:[\d.+\-*/^%()×÷−√π° ]|(?<=\d)!|(?<=[\d ])x(?= ?\d)|{_FUNCTION})+")
_OPERATION = re.compile(r"[\d)%!iπ] *(?:[-+*/^%×÷−x]+|mod) *[-\d(.a-z√π]|[a-z]\d* ?[(\d]|√|\d!")
_DATE_OR_CODE = re.compile(r"\d+(?:[-/]\d+)+")


def exchange_requests(clause: Clause, setting: Setting) -> list[Request]:
    text = with_digits(clause.plain)
    if clause.mood == "unreal" or has("narrative", text):
        return []
    earlier = [request.args for request in setting.of(EXCHANGE)]
    sums, targets, rest = money_in(text)
    bare = not any(word.strong and not word.text[0].isdigit() for word in read(cue("exchange").sub(" ", rest)).words)
    named, linked = has("exchange", text), has("exchange link", text)
    if not (is_asked(clause) or (bare and not read(text).first_person)):
        return []
    if earlier and bare and (has("follow-up", text) or has("reverse", text) or text.endswith("?") or named):
        sums, targets = _carried_over(text, sums, targets, earlier)
    elif not sums and len(targets) == 1 and (has("that amount", text) or setting.same_message) and (named or linked):
        sums = next(filter(None, (money_in(with_digits(each))[0] for each in reversed(setting.stated))), [])
    if not sums and targets and (named or (linked and bare and len(targets) > 1)):
        sums, targets = [(1, targets[0])], targets[1:]
    if sums and not targets and named and (bare or is_asked(clause)):
        defaults = (zh if language_of(text) == "zh" else en).DEFAULT_CURRENCIES
        targets = [next(code for code in defaults if code != sums[0][1])]
    if not (named or linked or bare):
        return []
    return [
        Request(EXCHANGE, {"amount": amount, "from_currency": source, "to_currency": target})
        for amount, source in sums
        for target in targets
        if source != target
    ]


def _carried_over(
    text: str, sums: list[Money], targets: list[str], earlier: list[dict[str, object]]
) -> tuple[list[Money], list[str]]:
    """Fill in what a follow-up leaves out from the conversion before it."""
    amount, source, target = earlier[0]["amount"], str(earlier[0]["from_currency"]), str(earlier[0]["to_currency"])
    assert isinstance(amount, int | float)
    if sums:
        return sums, targets or [source if sums[0][1] == target else target]
    if has("reverse", text):
        return [(amount, target)], [source]
    if figure := re.search(AMOUNT, text):
        return [(float(figure[0]), source)], targets or [target]
    return ([(amount, source)] if len(targets) == 1 else []), targets


def calculation_requests(clause: Clause, setting: Setting) -> list[Request]:
    text = with_digits(clause.plain).lower()
    for pattern, replacement in zh.OPERATIONS + en.OPERATIONS:
        text = re.sub(pattern, replacement, text)
    runs = [run.strip(" .") for run in _EXPRESSION.findall(text) if re.search(r"\d", run)]
    rest = cue("calculation words").sub("", cue("last result").sub("", _EXPRESSION.sub(" ", text)))
    explicit = has("calculate", text) and is_asked(clause)
    if clause.mood == "unreal" or (re.search(r"\w", rest) and not explicit):
        return []
    if setting.last_result and len(runs) == 1 and runs[0][0] in "+-*/^×÷":
        runs = [f"({setting.last_result}){runs[0]}"]
    return [
        Request(CALCULATE, {"expression": run})
        for run in runs
        if _OPERATION.search(run) and (is_asked(clause) or "=" in text or not _DATE_OR_CODE.fullmatch(run))
    ]


# Which tools a message asks for.

_READERS = (weather_requests, clock_requests, exchange_requests, calculation_requests)
_FOLLOWED_ROUNDS = 4
_MOST_REQUESTS = 8


@dataclass(frozen=True, slots=True)
class Asked:
    """What a message asks of the tools. `rest` holds the clauses that ask nothing of them."""

    requests: list[Request]
    rest: list[Clause]


def read_requests(prompt: Prompt, home: str | None) -> Asked:
    """Earlier rounds are read again from their text, since a plain history keeps no tool calls."""
    last, result = Asked([], []), None
    cities: tuple[str, ...] = ()
    for each in (*prompt.window[-_FOLLOWED_ROUNDS:], prompt.current):
        last = _read_round(each, Setting(home, last.requests, _stated(last.rest), False, cities, result))
        cities += tuple(request.args["city"] for request in last.requests if "city" in request.args)
        sums = [outcome.data for outcome in outcomes(each) if outcome.tool == CALCULATE]
        result = str(sums[-1]["result"]) if sums and "result" in sums[-1] else None
    return last


def _stated(rest: list[Clause]) -> list[str]:
    return [clause.plain for clause in rest if clause.mood != "question"][-3:]


def _read_round(current: Round, setting: Setting) -> Asked:
    requests: list[Request] = []
    rest: list[Clause] = []
    for clause in clauses(current.gist):
        found = [request for reader in _READERS for request in reader(clause, setting)]
        for request in found:  # "…, and will it rain?" says more of a request, and is not another
            same = next((at for at, each in enumerate(requests) if _repeats(request, each)), len(requests))
            requests[same : same + 1] = [request]
        rest += [] if found else [clause]
        if requests or clause.mood != "question":
            earlier = requests or setting.earlier
            setting = replace(setting, earlier=earlier[-_MOST_REQUESTS:], stated=_stated(rest), same_message=True)
    return Asked(requests[:_MOST_REQUESTS], rest)


def _repeats(request: Request, earlier: Request) -> bool:
    return (request.tool, request.args, request.days) == (earlier.tool, earlier.args, earlier.days)
