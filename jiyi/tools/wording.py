"""Telling the built-in tools' results in words, with no model."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache
from typing import Any, ClassVar, Self

from jiyi.text import Language, language_of, simplified
from jiyi.text.requests.quantities import Days
from jiyi.tools.weather import conditions

# The sentences in which the built-in tools' results are told, in the user's language and script.

_ENGLISH = {
    "space": " ",
    "comma": ", ",
    "list comma": ", ",
    "semicolon": "; ",
    "weekdays": "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    "place within": "{place} ({around})",
    "weather": "{place}: {report}.",
    "day": "{day} {details}",
    "now": "now",
    "today": "today",
    "tomorrow": "tomorrow",
    "dated": "{weekday} {date}",
    "range": "{low} to {high}°C",
    "temp_c": "{value}°C",
    "min_c": "low {value}°C",
    "max_c": "high {value}°C",
    "wind_kmh": "wind {value} km/h",
    "precip_pct": "{value}% chance of precipitation",
    "no forecast": "the forecast doesn't cover that day",
    "umbrella": "Take an umbrella.",
    "perhaps umbrella": "It may rain, so an umbrella wouldn't hurt.",
    "no umbrella": "Rain is unlikely, so you shouldn't need an umbrella.",
    "snow": "Snow is forecast.",
    "no snow": "No snow is forecast.",
    "warmer": "{warm} is {gap}°C warmer than {cold}.",
    "as warm": "The temperature is the same in {places}.",
    "source": "Weather data: {source}",
    "time": "It's {time} on {weekday}, {date} ({zone}).",
    "time in": "In {place} it's {time} on {weekday}, {date} ({zone}).",
    "other day": "That's {weekday}, {date}.",
    "several zones": "That country has several time zones; this is its capital's.",
    "currency": "{code}",
    "exchange": "{amount} {source} is about {result} {target}, at the rate of {rate} on {date} from {credit}.",
    "old rate": "That rate is not recent.",
    "tool said": "The tool answered: {text}",
    "cut": "(The result was too long, so this is only its start.)",
    "get_weather failed": "Sorry, I couldn't get the weather for {subject}. {reason}",
    "get_current_time failed": "Sorry, I couldn't get the time for {subject}. {reason}",
    "convert_currency failed": "Sorry, I couldn't convert {subject}. {reason}",
    "calculate failed": "Sorry, I couldn't work out {subject}. {reason}",
    "failed": "{message}",
}

_CHINESE = {
    "space": "",
    "comma": "，",
    "list comma": "、",
    "semicolon": "；",
    "weekdays": "星期一 星期二 星期三 星期四 星期五 星期六 星期日",
    "place within": "{place}（{around}）",
    "weather": "{place}天气：{report}。",
    "day": "{day}{details}",
    "now": "现在",
    "today": "今天",
    "tomorrow": "明天",
    "dated": "{date.month}月{date.day}日（{weekday}）",
    "range": "{low}～{high}°C",
    "temp_c": "气温 {value}°C",
    "min_c": "最低 {value}°C",
    "max_c": "最高 {value}°C",
    "wind_kmh": "风速 {value} 公里/小时",
    "precip_pct": "降水概率 {value}%",
    "no forecast": "预报里没有那一天",
    "umbrella": "建议带伞。",
    "perhaps umbrella": "有可能下雨，带把伞更稳妥。",
    "no umbrella": "不太会下雨，不用带伞。",
    "snow": "预报有雪。",
    "no snow": "预报没有雪。",
    "warmer": "比较来看，{warm}比{cold}高 {gap}°C。",
    "as warm": "比较来看，{places}气温相同。",
    "source": "天气数据：{source}",
    "time": "现在是 {date} {weekday} {time}（{zone}）。",
    "time in": "{place}现在是 {date} {weekday} {time}（{zone}）。",
    "other day": "是 {date}，{weekday}。",
    "several zones": "这个国家有多个时区，这是首都的时间。",
    "currency": "{name}（{code}）",
    "exchange": "{amount} {source}约合 {result} {target}。汇率 {rate}，日期 {date}，来自 {credit}。",
    "old rate": "这不是最新的汇率。",
    "tool said": "工具的回答：{text}",
    "cut": "（结果太长，这里只是开头部分。）",
    "get_weather failed": "抱歉，查不到{subject}的天气：{reason}",
    "get_current_time failed": "抱歉，查不到{subject}的时间：{reason}",
    "convert_currency failed": "抱歉，无法换算 {subject}：{reason}",
    "calculate failed": "抱歉，算不出 {subject}：{reason}",
    # The tools explain themselves in English.
    "get_weather not_found": "没有找到这个城市。",
    "get_current_time not_found": "没有找到这个地方的时区。",
    "convert_currency not_found": "不认识这种货币。",
    "calculate invalid_input": "算式有误、没有定义（如除以零），或者数字太大。",
    "invalid_input": "请求的内容无效。",
    "no_data": "暂时没有数据。",
    "unavailable": "服务暂时无法连接，请检查网络后再试。",
    "rate_limited": "查询次数已达上限，请稍后再试。",
    "failed": "{message}",
}


@dataclass(frozen=True, slots=True)
class Phrasebook:
    """Call it with a phrase's name and the values for its blanks."""

    PHRASES: ClassVar[Mapping[Language, Mapping[str, str]]] = {"zh": _CHINESE, "en": _ENGLISH}

    language: Language
    traditional: bool

    @classmethod
    def suiting(cls, messages: list[str]) -> Self:
        """For the first of the messages that has words: "3+4" is in no language."""
        text = next((text for text in messages if any(map(str.isalpha, text))), "")
        return cls(language_of(text), simplified(text) != text)

    def __call__(self, key: str, /, **values: object) -> str:
        return self.converted(self.PHRASES[self.language][key]).format(**values)

    def __contains__(self, key: str) -> bool:
        return key in self.PHRASES[self.language]

    def converted(self, text: str) -> str:
        return str(_to_traditional().convert(text)) if self.traditional else text

    def joined(self, sentences: Iterable[str]) -> str:
        return self("space").join(sentences)

    def listed(self, names: Iterable[str]) -> str:
        return self("list comma").join(names)

    def weekday(self, day: date) -> str:
        return self("weekdays").split()[day.weekday()]

    def currency(self, code: str) -> str:
        from babel.numbers import get_currency_name

        return self("currency", code=code, name=self.converted(get_currency_name(code, locale=self.language)))


@cache
def _to_traditional() -> Any:
    import opencc

    return opencc.OpenCC("s2tw")


# Choosing among those sentences.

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
