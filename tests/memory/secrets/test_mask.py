import gzip
import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stdnum import luhn
from stdnum.cn import ric

from jiyi.memory.secrets import holds_mask, mask


def card(start, length):
    body = (start + "3071" * 5)[: length - 1]
    return body + luhn.calc_check_digit(body)


def grouped(number, separator, *sizes):
    return separator.join(re.match("".join(f"(.{{{size}}})" for size in sizes), number).groups())


def letters(length):
    return ("aB3dE7gH9k" * 10)[:length]


ID = next(body + "X" for n in range(999) if ric.calc_check_digit((body := f"11010519900307{n:03}") + "0") == "X")
VISA = card("4", 16)
KEY_TITLE = "RSA PRIVATE" + " KEY-----"
# Built from parts, so that no scanner takes this file for a leak.
BUILT = {
    "password": {"MIXED": "tulip" + "42x", "SYMBOLS": "Zq!7" + "#mW_p$2", "DIGITS": "58" + "2931"},
    "key": {
        "OPENAI": "sk" + "-proj-" + letters(48),
        "ANTHROPIC": "sk" + "-ant-api03-" + letters(80),
        "AWS": "AK" + "IA" + letters(16).upper(),
        "GITHUB": "gh" + "p_" + letters(36),
        "GOOGLE": "AI" + "za" + letters(35),
        "SLACK": "xo" + "xb-1234-5678-" + letters(24),
        "STRIPE": "sk" + "_live_" + letters(24),
        "HF": "hf" + "_" + letters(34),
        "ALIYUN": "LT" + "AI" + letters(20),
        "TENCENT": "AK" + "ID" + letters(32),
        "JWT": ".".join(["ey" + "J" + letters(20), "ey" + "J" + letters(30), letters(43)]),
        "PEM": f"-----BEGIN {KEY_TITLE}\n{letters(64)}\n{letters(20)}==\n-----END {KEY_TITLE}",
        "HEX": "9f3a07c1" * 4,
    },
    "id number": {"ID": ID, "ID_LOWER": ID.lower(), "ID_SPACED": grouped(ID, " ", 6, 8, 4)},
    "card": {
        "VISA": VISA,
        "VISA_SPACED": grouped(VISA, " ", 4, 4, 4, 4),
        "VISA_HYPHENS": grouped(VISA, "-", 4, 4, 4, 4),
        "AMEX": grouped(card("37", 15), " ", 4, 6, 5),
        "UNIONPAY": card("62", 19),
        "UNIONPAY_SPACED": grouped(card("62", 19), " ", 4, 4, 4, 4, 3),
        "123": "123",
    },
}
VALUES = {name: value for values in BUILT.values() for name, value in values.items()}
KINDS = {name: kind for kind, values in BUILT.items() for name in values}
LINES = Path(__file__).with_name("messages.txt").read_text(encoding="utf-8").splitlines()[1:]


def message_and_masked(line):
    line = re.sub("⟨(.+?)⟩", lambda name: VALUES[name[1]], line.replace("↵", "\n"))
    return (
        re.sub("‹(.+?)›", lambda name: VALUES.get(name[1], name[1]), line),
        re.sub("‹(.+?)›", lambda name: f"[masked {KINDS.get(name[1], 'password')}]", line),
    )


@pytest.mark.parametrize("line", LINES)
def test_secrets_are_masked_and_nothing_else_is(line):
    message, masked = message_and_masked(line)
    assert mask(message).text == masked
    assert mask(masked).text == masked
    assert not mask(masked).found


@pytest.mark.parametrize("escaped", [True, False])
def test_a_message_inside_json_is_masked_as_it_is_outside(escaped):
    def wrapped(text):
        return json.dumps({"result": json.dumps([text], ensure_ascii=escaped)}, ensure_ascii=escaped)

    for message, masked in map(message_and_masked, LINES):
        assert json.loads(json.loads(mask(wrapped(message)).text)["result"]) == [masked]


def test_a_number_in_json_becomes_a_string():
    masked = mask(json.dumps({"pin": 8264, "card": int(VISA), "order_id": int(VISA), "count": 3})).text
    assert json.loads(masked) == {
        "pin": "[masked password]",
        "card": "[masked card]",
        "order_id": int(VISA),
        "count": 3,
    }


def test_each_secret_is_reported_once_with_its_kind():
    password = VALUES["MIXED"]
    found = mask(f"密码是{password}，身份证{ID}，再说一遍密码是{password}").found
    assert [(secret.kind, secret.value) for secret in found] == [("password", password), ("id_number", ID)]


def test_a_secret_does_not_show_its_value_when_printed():
    assert VISA not in repr(mask(VISA))


@pytest.mark.parametrize(
    ("previous", "line"),
    [
        ("What is your password?", "‹MIXED›"),
        ("What's the wifi password?", "sure, it's ‹MIXED›"),
        ("What's the wifi password?", "unknown"),
        ("Please enter your PIN.", "‹8264›"),
        ("Could you paste your API key?", "‹HEX›"),
        ("请告诉我你的密码。", "是‹MIXED›"),
        ("你的密碼是什麼？", "‹DIGITS›"),
        ("What is your password?", "I don't remember"),
        ("What is your password?", "no"),
        ("What is your password?", "Why do you need it?"),
        ("你的密码是什么？", "不告诉你"),
        ("Which password manager do you use?", "Bitwarden"),
        ("Never share your password. What is your name?", "Priya"),
        ("I have masked your password. What is your order number?", "88213345"),
        ("I don't need your password. Which city are you in?", "Leeds"),
        ("请不要告诉我密码。你叫什么？", "欧阳娜娜"),
        ("What is your name?", "tulip42x"),
        ("How will you pay?", "‹VISA›"),
    ],
)
def test_a_bare_reply_is_masked_only_when_a_secret_was_asked_for(previous, line):
    message, masked = message_and_masked(line)
    assert mask(message, previous).text == masked


@pytest.mark.parametrize(
    ("value", "is_repeated"),
    [
        *((value, True) for value in ("tulip42x", "582931", "purple monkey dishwasher")),
        *((value, False) for value in ("postgres", "2024", "100000", "123456", "芝麻开门")),
    ],
)
def test_only_a_distinctive_secret_is_masked_where_it_stands_again(value, is_repeated):
    again = "[masked password]" if is_repeated else value
    assert mask(f'password="{value}"\nSee {value} below').text == f'password="[masked password]"\nSee {again} below'


def test_a_long_key_is_masked_to_its_end():
    assert mask(f"token={VALUES['HEX'] * 40}&page=2").text == "token=[masked key]&page=2"


@pytest.mark.parametrize(
    ("data", "holds"),
    [
        ("pw=[masked password]", True),
        ({"a": [{"b": ("[masked card]",)}]}, True),
        ({"[forgotten]": 1}, True),
        (["住在[已忘记]"], True),
        ("/login?key=%5Bmasked%20key%5D", True),
        ({"masked": ["forgotten"], "mask": "[1, 2]", "n": None}, False),
    ],
)
def test_a_mark_is_found_at_any_depth(data, holds):
    assert holds_mask(data) is holds


def test_harmless_messages_are_left_alone(shared):
    texts = []
    for file in (shared / "cases" / "harmless").iterdir():
        with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8") as lines:
            texts += [json.loads(line)["text"] for line in lines]
    assert texts
    assert [text for text in texts if mask(text).text != text] == []


PIECES = [
    "password",
    "密码",
    "是",
    " is ",
    "pin",
    "token",
    "=",
    ":",
    " ",
    '"',
    "'",
    "\\",
    "\n",
    ",",
    "，",
    "1",
    "abc",
    "://",
    "@",
]
TEXTS = st.lists(st.sampled_from([*PIECES, *VALUES.values()]) | st.text(max_size=3), max_size=12).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(TEXTS, TEXTS)
def test_masking_twice_changes_nothing(text, previous):
    once = mask(text, previous).text
    assert mask(once, previous).text == once


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.dictionaries(TEXTS, TEXTS | st.integers(), max_size=3), st.booleans())
def test_json_stays_valid(data, escaped):
    assert isinstance(json.loads(mask(json.dumps(data, ensure_ascii=escaped)).text), dict)
