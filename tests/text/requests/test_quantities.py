import pytest

from jiyi.text.requests.quantities import numbers_in, with_digits

NUMBERS = {
    "十": "10",
    "十五": "15",
    "一百零五": "105",
    "两百五": "250",
    "三千五": "3500",
    "一万零三百": "10300",
    "十二万八": "128000",
    "一亿两千万": "120000000",
    "1.5万": "15000",
    "3万5": "35000",
    "零点五": "0.5",
    "二点五万": "25000",
    "二〇二六": "2026",
    "1,234,567": "1234567",
    "twenty-one": "21",
    "a hundred and five": "105",
    "two thousand three hundred": "2300",
    "1.5 million": "1500000",
    "5k": "5000",
}


@pytest.mark.parametrize(("words", "digits"), NUMBERS.items())
def test_a_number_in_words_becomes_digits(words, digits):
    assert with_digits(words) == digits


@pytest.mark.parametrize("text", ["算一下", "someone often", "5kg"])
def test_a_word_that_only_holds_a_numeral_stays(text):
    assert with_digits(text) == text


@pytest.mark.parametrize(("text", "figure"), [("房租1800一个月", 1800), ("周三1800米", 1800), ("一天20mg", 20)])
def test_a_numeral_beside_a_figure_is_no_part_of_it(text, figure):
    assert figure in numbers_in(text)
