"""Numbers in words, written as digits."""

import re
from decimal import Decimal

from jiyi.offline.en import requests as en
from jiyi.offline.zh import requests as zh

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
    return _shown((value + Decimal(f"0.{decimals}0")) * zh.UNITS.get(match["scale"], 1))
