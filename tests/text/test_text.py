import pytest
from hypothesis import given
from hypothesis import strategies as st

from jiyi.text import ReasoningFilter, clean, fold, language_of, sentences, without_reasoning
from jiyi.text.tokens import count_tokens, cut


def test_cleaning_drops_nul_replaces_a_lone_surrogate_and_joins_a_pair():
    assert clean("a\0b \ud800 \ud83d\ude00") == "ab \ufffd 😀"


def test_folding_ignores_case_width_and_script():
    assert fold("ＰｙThon 養貓") == "python 养猫"


@pytest.mark.parametrize(
    ("text", "language"), [("我用Python写爬虫", "zh"), ("How is the weather in 北京 today?", "en"), ("42", "en")]
)
def test_the_language_is_that_of_most_words(text, language):
    assert language_of(text) == language


def test_sentences_do_not_end_inside_a_number_or_a_file_name():
    assert sentences("Pi is 3.14. See a.txt! 好。真的吗？！") == ["Pi is 3.14.", "See a.txt!", "好。", "真的吗？！"]


def test_a_chinese_character_costs_at_least_a_token_and_an_english_word_about_one():
    assert count_tokens("今天下雨记得带伞" * 250) >= 2000
    assert 900 <= count_tokens("the quick brown fox jumps over the lazy dog " * 100) <= 1300


@given(st.text(max_size=400), st.integers(0, 200))
def test_a_cut_text_fits_and_a_fitting_text_is_not_cut(text, tokens):
    assert count_tokens(cut(text, tokens)) <= tokens
    assert (cut(text, tokens) == text) == (count_tokens(text) <= tokens)


def test_a_cut_keeps_the_start_and_the_end():
    short = cut("Translate this: " + "word " * 5000 + "into French.", 60)
    assert short.startswith("Translate this:") and short.endswith("into French.")


@pytest.mark.parametrize(
    ("raw", "answer"),
    [
        ("<think>hm</think>\n\nYes.", "Yes."),
        (" <think>a</think><think>b</think>Yes.", "Yes."),
        ("the template opened it\n</think>\n\nYes.", "Yes."),
        ("<think>never closed", ""),
        ("Use <think> and </think> tags.", "Use <think> and </think> tags."),
        ("<thin", "<thin"),
    ],
)
def test_reasoning_is_taken_out(raw, answer):
    assert without_reasoning(raw) == answer


@given(st.integers(1, 12))
def test_reasoning_is_taken_out_wherever_a_stream_splits_its_tags(size):
    raw, stream = "<think>a < b</think>\nYes <b>.", ReasoningFilter()
    assert "".join(stream.feed(raw[i : i + size]) for i in range(0, len(raw), size)) == "Yes <b>."
