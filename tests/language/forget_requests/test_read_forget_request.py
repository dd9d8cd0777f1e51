from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jiyi.language.forget_requests import disclosures, read_forget_request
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


@pytest.mark.parametrize("message", ["Actually, delete that.", "Please remove that", "把这个删掉", "忘掉吧"])
def test_a_bare_order_to_delete_means_memory_only_after_a_personal_statement(message):
    assert [request.scope for request in read_forget_request(message, "I'm allergic to shellfish.")] == ["last"]
    assert read_forget_request(message, "Add a paragraph on prices.") == []


@pytest.mark.parametrize("message", ["Forget it.", "算了，忘了吧", "The second line is wrong, delete it"])
def test_a_personal_statement_before_does_not_make_every_such_word_a_request(message):
    assert read_forget_request(message, "I'm allergic to shellfish.") == []


@pytest.mark.parametrize(
    ("message", "said", "values"),
    [
        ("Forget where I live", "We live on a houseboat near Ely, and love it", ["a houseboat near Ely"]),
        ("Forget where I work", "I've been working for the county archive.", ["the county archive"]),
        ("忘掉我住在哪里", "我現在租住在城東的老小區，很安靜", ["城東的老小區"]),
        ("忘掉我的病史", "我去年体检，我查出了甲状腺结节", ["甲状腺结节"]),
        ("Forget where I live", "My sister lives in Oslo. Should I live in Rome? I live in [forgotten].", []),
        ("忘掉我住在哪里", "我妈住在成都。我住在哪里", []),
        ("Forget my name", "I live in Leeds", []),
    ],
)
def test_a_slot_is_found_where_the_user_filled_it_in_any_words(message, said, values):
    assert disclosures(read_forget_request(message)[0], said) == values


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
