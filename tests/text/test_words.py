from jiyi.text import words


def test_codes_are_file_names_addresses_and_long_numbers():
    text = "send report_v2.xlsx and ab-1234 to a@b.org, e.g. by 2024, the 3rd well-known room 4012."
    assert words.codes_in(text) == ["report_v2.xlsx", "ab-1234", "a@b.org", "4012"]


def test_names_are_quoted_capitalised_or_begin_with_a_surname():
    assert words.names_in("Where is Ana Ruiz? Tell me about 《三體》和張偉的事") == ["三体", "ana ruiz", "张伟"]
