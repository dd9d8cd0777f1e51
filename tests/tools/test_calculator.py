import json
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jiyi.tools.calculator import FUNCTIONS, calculate
from jiyi.tools.results import result_of


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1+0.2", 0.3),
        ("1/3*3", 1),
        ("1/3", 0.333333333333333),
        ("（１２＋３）×４÷８＝？", 7.5),
        ("3x4 − 007", 5),
        ("-2^2", -4),
        ("2**3^2", 512),
        ("2^-2", 0.25),
        ("2^100", 2**100),
        ("3²+4²", 25),
        ("√16+sqrt(2)^2", 6),
        ("(-8)^(1/3)", -2),
        ("200*15%", 30),
        ("200-10%", 180),
        ("50%+10%", 0.6),
        ("1000*(1+5%)^2", 1102.5),
        ("10%3", 1),
        ("7//2 + 7 mod 4", 6),
        ("1,234.5*2", 2469),
        ("max(1,200)", 200),
        ("1,000 + sum(1,200, 3,400)", 5600),
        ("round(1,234.567, 2) + sqrt(10,000)", 1334.57),
        ("2(3+4)", 14),
        ("5!", 120),
        ("round(2.675, 2)", 2.68),
        ("round(-2.5)", -3),
        ("sin(π) + COS(60°)", 0.5),
        ("math.log(8, 2) + ln(e)", 4),
        ("mean(1, 2, 6) + gcd(12, 18)", 9),
        ("1.5e3", 1500),
        ("round((1+1/10^6)^(10^6), 4)", 2.7183),
    ],
)
def test_expressions_are_read_as_people_type_them(expression, result):
    value = calculate(expression)["result"]
    assert (value, type(value)) == (result, type(result))


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("1/0", "zero"),
        ("0^-1", "zero"),
        ("tan(90°)", "zero"),
        ("sqrt(-1)", "domain"),
        ("(-1)^0.5", "domain"),
        ("2.5!", "domain"),
        ("9^9^9^9", "100 digits"),
        ("1e999999999", "100 digits"),
        ("99999999!", "100 digits"),
        ("10^60*10^60", "100 digits"),
        ("(" * 400 + "1" + ")" * 400, "nested"),
        ("-" * 900 + "1", "nested"),
        ("1+" * 600 + "1", "1000 characters"),
        ("(1+2", "incomplete"),
        ("1 2", "not expected"),
        ("1,5", "not expected"),
        ("0x10", "not expected"),
        ("print('hi')", "not expected"),
        ("sqrt(1, 2)", "number of arguments"),
    ],
    ids=lambda value: value[:16],
)
def test_what_has_no_value_is_refused_with_the_reason(call, expression, words):
    error = call("calculate", {"expression": expression})["error"]
    assert error["code"] == "invalid_input"
    assert words in error["message"]


def _combined(operands):
    def join(left, sign, right):
        values = {"+": left[1] + right[1], "-": left[1] - right[1], "*": left[1] * right[1]}
        return f"({left[0]}{sign}{right[0]})", values[sign]

    return st.builds(join, operands, st.sampled_from("+-*"), operands)


@given(st.recursive(st.decimals(-99, 99, places=2).map(lambda d: (str(d), Fraction(d))), _combined, max_leaves=8))
def test_decimal_arithmetic_is_exact(case):
    assert calculate(case[0])["result"] == pytest.approx(float(case[1]), rel=1e-14, abs=0)


PIECES = [*"+-*/^%!(),.√°²e0129", "pi", "1e99", "1e-999", *(f"{name}(" for name in FUNCTIONS)]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_input_gives_a_result(text):
    closed = text + ")" * (text.count("(") - text.count(")"))
    result = json.loads(result_of(lambda: calculate(closed)))
    assert abs(result["data"]["result"]) <= 1e100 if result["ok"] else result["error"]["code"] == "invalid_input"
