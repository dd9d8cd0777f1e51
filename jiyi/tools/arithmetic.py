"""The calculator's operations. Numbers are exact fractions for as long as they can be, and floats after that."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction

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
