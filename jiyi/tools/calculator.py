"""Reading an arithmetic expression as people type it, and working it out."""

import math
import operator
import re
import unicodedata
from collections.abc import Callable, Iterator
from fractions import Fraction

from jiyi.tools.results import Data, ToolError

# The calculator's operations. Numbers are exact fractions for as long as they can be, and floats after that.

Number = Fraction | float

MAX_DIGITS = 100
_MAX_EXACT_BITS = 4000


def bounded(value: Number) -> Number:
    if not abs(value) < 10**MAX_DIGITS:
        raise OverflowError
    if isinstance(value, float):
        return value
    exact = Fraction(value)
    return exact if exact.denominator.bit_length() <= _MAX_EXACT_BITS else float(exact)


def power(base: Number, exponent: Number) -> Number:
    if isinstance(base, Fraction) and isinstance(exponent, Fraction):
        bits = max(base.numerator.bit_length(), base.denominator.bit_length())
        if exponent.denominator == 1 and bits * abs(exponent) <= _MAX_EXACT_BITS:
            return base**exponent.numerator
        if base < 0 and exponent.denominator % 2:  # an odd root, as in (-8)^(1/3)
            return math.pow(-base, exponent) * (-1 if exponent.numerator % 2 else 1)
    return math.pow(base, exponent)


def _whole(value: Number) -> int:
    if value != int(value):
        raise ValueError
    return int(value)


def factorial(value: Number) -> Number:
    if value > MAX_DIGITS:
        raise OverflowError
    return Fraction(math.factorial(_whole(value)))


def _round(value: Number, places: Number = 0) -> Number:
    """Halves go away from zero, as taught in school."""
    scale = Fraction(10) ** max(-MAX_DIGITS, min(_whole(places), MAX_DIGITS))
    return math.floor(abs(Fraction(str(value))) * scale + Fraction(1, 2)) / scale * (-1 if value < 0 else 1)


def _wave(function: Callable[[float], float]) -> Callable[[Number], float]:
    """A float's pi is not quite pi, and sin(pi) must still be 0."""
    return lambda angle: 0.0 if abs(value := function(float(angle))) < 1e-15 * min(math.fabs(angle), 100) else value


_sin, _cos = _wave(math.sin), _wave(math.cos)

OPERATORS: dict[str, Callable[[Number, Number], Number]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "mod": operator.mod,
}
CONSTANTS = {"pi": math.pi, "e": math.e}
FUNCTIONS: dict[str, Callable[..., Number]] = {
    "abs": abs,
    "round": _round,
    "floor": math.floor,
    "ceil": math.ceil,
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "sum": lambda *values: sum(values),
    "mean": lambda *values: sum(values) / len(values),
    "sqrt": math.sqrt,
    "cbrt": math.cbrt,
    "pow": power,
    "exp": math.exp,
    "ln": lambda value: math.log(value),
    "log": math.log,
    "log2": math.log2,
    "log10": math.log10,
    "lg": math.log10,
    "sin": _sin,
    "cos": _cos,
    "tan": lambda angle: _sin(angle) / _cos(angle),
    "asin": math.asin,
    "acos": math.acos,
    "atan": math.atan,
    "radians": math.radians,
    "degrees": math.degrees,
    "factorial": factorial,
    "gcd": lambda *values: Fraction(math.gcd(*map(_whole, values))),
    "lcm": lambda *values: Fraction(math.lcm(*map(_whole, values))),
}


# Reading an expression.

MAX_LENGTH = 1000
MAX_DEPTH = 40

_SIGNS = str.maketrans({"×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "π": " pi ", "[": "(", "]": ")"})
_SUPERSCRIPT = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?")
_TOKEN = re.compile(rf"0x\w+|{_NUMBER.pattern}|x(?![a-z])|[a-z]+[0-9]*|\*\*|//|\S")
_GROUPED_DIGITS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?!,?\d)")
_TAKES_SEVERAL = re.compile(r"(?:min|max|sum|mean|pow|gcd|lcm|log) ?$")
_SAME_AS = {"x": "*", "**": "^"}


def calculate(expression: str) -> Data:
    try:
        value = _Parser(_tokens(expression)).whole()
    except ZeroDivisionError:
        raise _refusal("It divides by zero.") from None
    except OverflowError:
        raise _refusal(f"A number in it would have more than {MAX_DIGITS} digits.") from None
    except ValueError:
        raise _refusal("It has no real value: a function or power is given a number outside its domain.") from None
    return {"expression": expression, "result": _shown(value)}


def plain_digits(text: str) -> str:
    """１，０００ is 1000."""
    return _GROUPED_DIGITS.sub(lambda digits: digits[0].replace(",", ""), unicodedata.normalize("NFKC", text))


def _shown(value: Number) -> int | float:
    if isinstance(value, Fraction) and value.denominator == 1:
        return value.numerator
    near = float(f"{float(value):.15g}")
    return int(near) if near.is_integer() and abs(near) < 1e15 else near


def _refusal(message: str) -> ToolError:
    return ToolError("invalid_input", message)


def _tokens(expression: str) -> list[str]:
    text = unicodedata.normalize("NFKC", _SUPERSCRIPT.sub(r"^(\g<0>)", expression)).lower().translate(_SIGNS)
    text = " ".join(text.split()).replace("math.", "").strip("=?。 ")
    return [_SAME_AS.get(token, token) for token in _TOKEN.findall("".join(_without_grouping(text)))]


def _without_grouping(text: str) -> Iterator[str]:
    """A comma groups digits, except where it parts arguments: max(1,200) has two, as has max(1,200, 3,400)."""
    parts_arguments, previous = [False], ""
    for piece in re.split("([()])", text):
        if piece == "(":
            parts_arguments.append(bool(_TAKES_SEVERAL.search(previous)))
        elif piece == ")" and len(parts_arguments) > 1:
            parts_arguments.pop()
        yield piece if parts_arguments[-1] and ", " not in piece else plain_digits(piece)
        previous = piece


def _is_number(token: str) -> bool:
    return bool(_NUMBER.fullmatch(token))


def _starts_value(token: str) -> bool:
    return _is_number(token) or token in ("(", "√") or token in CONSTANTS or token in FUNCTIONS


class _Parser:
    """Recursive descent, with a method for each level of precedence, loosest first."""

    def __init__(self, tokens: list[str]) -> None:
        self._tokens = [*tokens, "", ""]
        self._at = 0
        self._depth = 0

    def whole(self) -> Number:
        value = self._sum()
        self._expect("")
        return value

    def _sum(self) -> Number:
        start = self._at
        value = self._product()
        is_rate = self._is_percentage(start)
        while sign := self._take("+", "-"):
            start = self._at
            term = self._product()
            if self._is_percentage(start) and not is_rate:  # 200+10% is 220, as on a desk calculator.
                term *= value
            value = bounded(OPERATORS[sign](value, term))
        return value

    def _product(self) -> Number:
        value = self._signed()
        while True:
            if sign := self._take("*", "/", "//", "%", "mod"):
                value = bounded(OPERATORS[sign](value, self._signed()))
            elif _starts_value(self._next) and not _is_number(self._next):  # 2(3+4), 2pi
                value = bounded(value * self._signed())
            else:
                return value

    def _signed(self) -> Number:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise _refusal(f"It is nested more than {MAX_DEPTH} deep.")
        if sign := self._take("+", "-"):
            value = OPERATORS[sign](Fraction(0), self._signed())
        elif self._take("√"):
            value = math.sqrt(self._signed())
        else:
            value = self._suffixed()
            if self._take("^"):
                value = power(value, self._signed())
        self._depth -= 1
        return bounded(value)

    def _suffixed(self) -> Number:
        value = bounded(self._atom())
        if self._take("!"):
            return bounded(factorial(value))
        if self._take("°"):
            return math.radians(value)
        if self._next == "%" and not _starts_value(self._tokens[self._at + 1]):  # 10%3 is a remainder.
            self._at += 1
            return value / 100
        return value

    def _atom(self) -> Number:
        if self._take("("):
            value = self._sum()
            self._expect(")")
            return value
        if name := self._take(*CONSTANTS):
            return CONSTANTS[name]
        if name := self._take(*FUNCTIONS):
            return self._call(name)
        if not _is_number(digits := self._next):
            raise self._surprise()
        self._at += 1
        if abs(int(digits.partition("e")[2] or 0)) > MAX_LENGTH:
            raise OverflowError
        return Fraction(digits)

    def _call(self, name: str) -> Number:
        self._expect("(")
        arguments = [self._sum()]
        while self._take(","):
            arguments.append(self._sum())
        self._expect(")")
        try:
            return FUNCTIONS[name](*arguments)
        except TypeError:
            raise _refusal(f"{name} is given the wrong number of arguments.") from None

    @property
    def _next(self) -> str:
        return self._tokens[self._at]

    def _is_percentage(self, start: int) -> bool:
        return self._tokens[start + 1 : self._at] == ["%"]

    def _take(self, *wanted: str) -> str | None:
        if (token := self._next) not in wanted:
            return None
        self._at += 1
        return token

    def _expect(self, token: str) -> None:
        if self._take(token) is None:
            raise self._surprise()

    def _surprise(self) -> ToolError:
        if not self._next:
            return _refusal("The expression is incomplete.")
        return _refusal(f'"{self._next[:20]}" is not expected there. Use numbers, operators and the listed functions.')
