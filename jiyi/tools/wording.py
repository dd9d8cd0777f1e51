"""Telling the built-in tools' results in words, with no model."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from jiyi.text.requests.quantities import Days
from jiyi.tools.phrases import Phrasebook
from jiyi.tools.weather import conditions

WEATHER, CLOCK, EXCHANGE, CALCULATE = "get_weather", "get_current_time", "convert_currency", "calculate"


Data = dict[str, Any]

_WET_CODES = frozenset([*range(51, 68), *range(80, 83), *range(95, 100)])
_SNOW_CODES = frozenset([*range(71, 78), 85, 86])
_LIKELY_PERCENT, _POSSIBLE_PERCENT = 50, 30
_LONGEST_QUOTE = 500
_ODD_DATA = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)


@dataclass(frozen=True, slots=True)
class Request:
    """A tool and its arguments, with what the reply should dwell on. A weather request with no city has no `args`."""

    tool: str
    args: dict[str, Any]
    days: Days = field(default_factory=Days)
    concern: str = ""


@dataclass(frozen=True, slots=True)
class Outcome:
    """One call's result: its `data`, or the code of its `error`. Someone else's tool may give only `text`."""

    tool: str
    args: dict[str, Any]
    text: str
    data: dict[str, Any] = field(default_factory=dict)
    error: str = ""
    is_cut: bool = False


def word_results(found: list[Outcome], requests: list[Request], say: Phrasebook) -> list[str]:
    """A line for each outcome, which dwells on what its request asked, then a comparison of the forecasts."""
    lines, forecasts = [], []
    waiting = list(requests)
    for outcome in found:
        request = next((each for each in waiting if (each.tool, each.args) == (outcome.tool, outcome.args)), None)
        waiting = [each for each in waiting if each is not request]
        request = request or Request(outcome.tool, outcome.args)
        try:
            lines.append(
                _failure(outcome, say) if outcome.error else _WORDERS[outcome.tool](outcome.data, request, say)
            )
            if outcome.tool == WEATHER and not outcome.error:
                forecasts.append((outcome.data["place"], _warmth(outcome.data, request), outcome.data.get("source")))
        except _ODD_DATA:  # someone's own tool, with a shape of its own
            lines.append(say("tool said", text=outcome.text[:_LONGEST_QUOTE]))
        lines += [say("cut")] * outcome.is_cut
    lines += _comparison({place: warmth for place, warmth, _ in forecasts if warmth is not None}, say)
    return lines + [say("source", source=source) for *_, source in forecasts[:1] if source]


def _number(value: float) -> str:
    return f"{value:.10f}".rstrip("0").rstrip(".")


def _failure(outcome: Outcome, say: Phrasebook) -> str:
    subject = outcome.args.get("city") or outcome.args.get("timezone") or outcome.args.get("expression") or ""
    if outcome.tool == EXCHANGE:
        subject = f"{outcome.args['from_currency']} → {outcome.args['to_currency']}"
    reason = next(key for key in (f"{outcome.tool} {outcome.error}", outcome.error, "failed") if key in say)
    return say(f"{outcome.tool} failed", subject=subject, reason=say(reason, message=outcome.text))


def _days(data: Data, request: Request) -> list[tuple[int, Data]]:
    days = enumerate(data["days"])
    return [(offset, day) for offset, day in days if request.days.includes(offset, date.fromisoformat(day["date"]))]


def _weather(data: Data, request: Request, say: Phrasebook) -> str:
    around = [name for name in (data.get("region"), data.get("country")) if name and data["place"] not in name]
    place = say("place within", place=data["place"], around=say.listed(around)) if around else data["place"]
    days = _days(data, request)
    named = [(say("now"), data["now"])] if request.days.first == 0 and not request.days.weekdays else []
    named += ((_day_name(offset, day, say), day) for offset, day in days)
    parts = [say("day", day=name, details=details) for name, values in named if (details := _details(values, say))]
    report = say("weather", place=place, report=say("semicolon").join(parts) or say("no forecast"))
    return say.joined([report, *_advice([day for _, day in days], request, say)])


def _day_name(offset: int, day: Data, say: Phrasebook) -> str:
    when = date.fromisoformat(day["date"])
    return say(("today", "tomorrow")[offset]) if offset < 2 else say("dated", date=when, weekday=say.weekday(when))


def _details(values: Data, say: Phrasebook) -> str:
    known = {name: _number(value) for name, value in values.items() if isinstance(value, int | float)}
    parts = [say.converted(conditions(values["code"], say.language))] if "code" in known else []
    if "min_c" in known and "max_c" in known:
        parts.append(say("range", low=known.pop("min_c"), high=known.pop("max_c")))
    parts += (
        say(name, value=known[name]) for name in ("temp_c", "min_c", "max_c", "wind_kmh", "precip_pct") if name in known
    )
    return say("comma").join(parts)


def _advice(days: list[Data], request: Request, say: Phrasebook) -> Iterator[str]:
    codes = {day["code"] for day in days} - {None}
    chances = [day["precip_pct"] for day in days if day["precip_pct"] is not None]
    if request.concern == "snow" and codes:
        yield say("snow" if codes & _SNOW_CODES else "no snow")
    elif codes & _WET_CODES or max(chances, default=0) >= _LIKELY_PERCENT:
        yield say("umbrella")
    elif request.concern == "wet" and (codes or chances):
        yield say("perhaps umbrella" if max(chances, default=0) >= _POSSIBLE_PERCENT else "no umbrella")


def _warmth(data: Data, request: Request) -> float | None:
    """The temperature now, or the highest of the days asked about."""
    if request.days.first == 0 and request.days.count == 1 and data["now"]["temp_c"] is not None:
        return float(data["now"]["temp_c"])
    return max((float(day["max_c"]) for _, day in _days(data, request) if day["max_c"] is not None), default=None)


def _comparison(warmth: dict[str, float], say: Phrasebook) -> Iterator[str]:
    if len(warmth) > 1:
        cold, *_, warm = sorted(warmth, key=warmth.__getitem__)
        gap = round(warmth[warm] - warmth[cold], 1)
        yield (
            say("warmer", warm=warm, cold=cold, gap=_number(gap)) if gap else say("as warm", places=say.listed(warmth))
        )


def _clock(data: Data, request: Request, say: Phrasebook) -> str:
    day = date.fromisoformat(data["date"]) + timedelta(request.days.first)
    if request.days.first:
        return say("other day", date=day, weekday=say.weekday(day))
    values = {"time": data["time"][:5], "date": day, "weekday": say.weekday(day), "zone": data["timezone"]}
    place = request.args.get("timezone")
    told = say("time in", place=place, **values) if place else say("time", **values)
    return say.joined([told, say("several zones")]) if "note" in data else told


def _exchange(data: Data, request: Request, say: Phrasebook) -> str:
    figures = {name: _number(data[name]) for name in ("amount", "result", "rate")}
    names = {"source": say.currency(data["from"]), "target": say.currency(data["to"])}
    told = say("exchange", date=data["date"], credit=data["source"], **figures, **names)
    return say.joined([told, say("old rate")]) if "note" in data else told


def _calculation(data: Data, request: Request, say: Phrasebook) -> str:
    return f"{data['expression']} = {data['result']}"


_WORDERS = {WEATHER: _weather, CLOCK: _clock, EXCHANGE: _exchange, CALCULATE: _calculation}
