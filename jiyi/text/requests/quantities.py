"""The numbers, days and sums of money that a request names."""

import re
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from jiyi.text import fold
from jiyi.text.currencies import currency_code, find_currencies
from jiyi.text.requests import chinese as zh
from jiyi.text.requests import english as en
from jiyi.text.requests.lexicon import cue, has

# Numbers in words, written as digits.

_VALUES = {word: value for value, word in enumerate(en.SMALL_NUMBERS.split())}
_VALUES |= {word: 10 * tens for tens, word in enumerate(en.TENS.split(), 2)}
_FIGURE = r"\d{1,15}(?:\.\d{1,15})?"
_WORD, _SCALE = "|".join(_VALUES), "|".join(en.SCALES)
_ENGLISH = re.compile(
    rf"\b(?:(?:{_WORD})\b|(?:a |{_FIGURE} ?)(?:{_SCALE})\b)(?:(?:[ -]|(?<=dred) and |(?<=sand) and )(?:{_WORD}"
    rf"|{_SCALE})\b){{0,9}}",
    re.IGNORECASE | re.ASCII,
)
_DIGIT, _UNIT = "".join(zh.DIGITS), "".join(zh.UNITS)
_CHINESE = re.compile(
    rf"{zh.NOT_A_NUMBER}|(?P<whole>(?:{_FIGURE}[{_UNIT}]|[{_DIGIT}十])(?:[{_DIGIT}{_UNIT}]|\d(?!\d)){{0,20}})"
    rf"(?:点(?P<decimals>[{_DIGIT}]{{1,9}})(?P<scale>[万亿])?)?"
)
_GROUPING = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")


def with_digits(text: str) -> str:
    """三千五 is 3500, "two hundred" is 200, and 1,000 is 1000."""
    return _CHINESE.sub(_chinese, _ENGLISH.sub(_english, _GROUPING.sub("", text)))


def numbers_in(text: str) -> set[Decimal]:
    """However they are written: 3,500, 3.5k and 三千五 are one."""
    figures = re.findall(rf"({_FIGURE})(k\b)?", with_digits(fold(text)))
    return {Decimal(figure) * (1000 if is_thousands else 1) for figure, is_thousands in figures}


def _shown(value: Decimal) -> str:
    return f"{value.normalize():f}"


def _english(match: re.Match[str]) -> str:
    total = group = Decimal(0)
    for word in re.findall(rf"{_FIGURE}|[a-z]+", match[0].lower()):
        if word == "hundred":
            group *= 100
        elif word in en.SCALES:
            total, group = total + group * en.SCALES[word], Decimal(0)
        elif word != "and":
            group += Decimal(word) if word[0].isdigit() else _VALUES.get(word, 1)
    return _shown(total + group)


def _chinese(match: re.Match[str]) -> str:
    if not match["whole"]:
        return match[0]
    total = group = digits = Decimal(0)
    last_unit = 10
    for token in re.findall(rf"{_FIGURE}|.", match["whole"]):
        unit = zh.UNITS.get(token)
        if unit is None:
            digits = digits * 10 + Decimal(zh.DIGITS.get(token, token))
            last_unit = last_unit if digits else 10
            continue
        if unit < zh.UNITS["万"]:
            group += (digits or 1) * unit
        else:
            total, group = (
                (total + (group + digits) * unit if total > unit else (total + group + digits) * unit),
                Decimal(0),
            )
        digits, last_unit = Decimal(0), unit
    value = total + group + digits * last_unit / 10  # the last digit of 三千五 counts hundreds
    decimals = "".join(str(zh.DIGITS[digit]) for digit in match["decimals"] or "")
    shown = _shown((value + Decimal(f"0.{decimals}0")) * zh.UNITS.get(match["scale"], 1))
    before, after = match.string[match.start() - 1 : match.start()], match.string[match.end() : match.end() + 1]
    return " " * before.isdigit() + shown + " " * after.isdigit()  # 1800一个月 is not 18001


# The days that a request is about.

_LONGEST_FORECAST = 16
_USUAL_FORECAST = 3


@dataclass(frozen=True, slots=True)
class Days:
    """`count` days from `first` (today is 0). With `weekdays`, only those among them (Monday is 0)."""

    first: int = 0
    count: int = 1
    weekdays: tuple[int, ...] = ()

    @property
    def forecast_length(self) -> int:
        return min(max(self.first + self.count, _USUAL_FORECAST), _LONGEST_FORECAST)

    def includes(self, offset: int, day: date) -> bool:
        return 0 <= offset - self.first < self.count and (not self.weekdays or day.weekday() in self.weekdays)


def days_in(text: str) -> Days | None:
    text = text.lower()
    for table in (zh, en):
        weekdays = tuple(number for number, name in enumerate(table.WEEKDAYS) if re.search(name, text))
        if weekdays or table.WEEKEND in text:
            return Days(0, 7, weekdays or (5, 6))
        if counted := re.search(table.COUNTED_DAYS, with_digits(text)):
            return Days(0, int(counted[1]))
        for pattern, first, count in table.SPANS:
            if re.search(pattern, text):
                return Days(first, count)
    return None


# Sums of money.

Money = tuple[float, str]

AMOUNT = r"\d{1,15}(?:\.\d{1,9})?"
_AMOUNT_BEFORE = re.compile(rf"({AMOUNT})[ 个块元]?$")
_AMOUNT_AFTER = re.compile(rf" ?({AMOUNT})")


def money_in(text: str) -> tuple[list[Money], list[str], str]:
    """The sums of money in a text, the currencies that it names with no amount, and the rest of it."""
    mentions = [(each.code, each.start, each.end) for each in find_currencies(text)]
    if not mentions:  # alone, "pounds" is not sure to be money; but then no conversion starts from it either
        words = re.finditer(r"(?<=in )[a-z]+|(?<=to )[a-z]+|(?<=about )[a-z]+(?=\W*$)", text)
        mentions = [
            (code, *word.span()) for word in words if (code := currency_code(word[0])) in en.WORDLIKE_CURRENCIES
        ]
    elif (unknown := cue("unknown money").search(text)) and unknown.lastgroup:
        start, end = unknown.span(unknown.lastgroup)
        if not any(start < last and first < end for _, first, last in mentions):
            mentions.insert(0, (text[start:end], start, end))
    sums: list[Money] = []
    targets = []
    rest = text
    for code, start, end in mentions:
        amount = _AMOUNT_BEFORE.search(text[:start]) or _AMOUNT_AFTER.match(text, end)
        if amount:
            sums.append((float(amount[1]) if "." in amount[1] else int(amount[1]), code))
        elif has("one unit", text[:start]) and not sums:
            sums.append((1, code))
        else:
            targets.append(code)
        rest = rest[:start] + " " * (end - start) + rest[end:]
    return sums, list(dict.fromkeys(targets)), rest
