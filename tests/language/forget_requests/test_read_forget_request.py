from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jiyi.language.forget_requests import read_forget_request
from jiyi.language.statements import read_statements

LINES = Path(__file__).with_name("messages.txt").read_text(encoding="utf-8").splitlines()[1:]


@pytest.mark.parametrize("line", LINES)
def test_requests_are_read_and_nothing_else_is(line):
    message, *expected = line.replace("↵", "\n").split(" | ")
    found = read_forget_request(message)
    assert len(found) == len(expected), found
    for request, sign in zip(found, expected, strict=True):
        assert sign in [request.scope, *(f"={key}" for key in request.keys), *(f"~{word}" for word in request.words)]


@pytest.mark.parametrize(
    ("message", "subject"),
    [
        ("Could you please forget where I live?", "where I live"),
        ("Forget that I'm allergic to shellfish.", "I'm allergic to shellfish"),
        ("Forget everything about Project Falcon", "Project Falcon"),
        ("請把我女兒的名字忘掉", "我女兒的名字"),
        ("删除关于郑州的记忆", "郑州"),
    ],
)
def test_the_subject_is_kept_as_typed(message, subject):
    assert [request.subject for request in read_forget_request(message)] == [subject]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("I work at Acme.", "Forget where I work"),
        ("I'm a nurse.", "Forget what I do for a living"),
        ("I'm from Cork.", "Forget where I'm from"),
        ("I'm vegetarian.", "Forget my diet"),
        ("My favorite color is green.", "Forget my favorite color"),
        ("I'm allergic to peanuts.", "Forget my allergies"),
        ("I have a cat named Miso.", "忘掉我的猫"),
        ("My friend Tom lives in Oslo.", "Forget my friend Tom"),
        ("My older sister lives in Oslo.", "Forget where my sister lives"),
        ("我女儿叫朵朵", "Forget my daughter's name"),
        ("我妈住在成都", "忘掉我妈妈住在哪里"),
        ("我的生日是3月5日", "忘掉我的生日"),
        ("以后请用英文回答", "忘掉我给你的指令"),
    ],
)
def test_the_keys_reach_the_fact_that_a_statement_gave(statement, message):
    [request] = read_forget_request(message)
    key = read_statements(statement)[-1].key
    assert any(key == own or key.startswith((f"{own}:", f"{own} ")) for own in request.keys), key


def test_a_slot_with_a_key_is_not_looked_for_as_a_word():
    assert read_forget_request("Forget my name")[0].words == ()


def test_a_request_inside_a_long_pasted_text_is_not_the_users():
    assert read_forget_request("Some notes.\n" + "Forget my name. " * 20_000) == []


PIECES = [
    "forget ",
    "delete ",
    "my ",
    "name",
    "that",
    " and ",
    "忘掉",
    "把",
    "我的",
    "名字",
    "，",
    ", ",
    '"',
    "\n",
    "吧",
    "?",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10).map("".join))
def test_any_text_is_read_and_a_subject_always_gives_something_to_look_for(text):
    for request in read_forget_request(text):
        assert (request.scope == "subject") == bool(request.keys or request.words)
        assert all(word.strip() for word in request.words)
