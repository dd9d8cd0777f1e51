"""The sentences in which the built-in tools' results are told, in the user's language and script."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Any, ClassVar, Self

from jiyi.text import Language, language_of, simplified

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
