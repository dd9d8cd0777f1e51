from hypothesis import given
from hypothesis import strategies as st

from jiyi.text.passages import TOKENS, passages
from jiyi.text.tokens import count_tokens

PIECES = [
    "# Title\n",
    "\n",
    "\n\n",
    "```\n",
    "A short sentence. ",
    "这是一句话。",
    "word " * 90,
    "好" * 150,
    "x" * 900,
    "# ",
    "😀",
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_every_passage_fits_and_no_character_is_lost(document):
    parts = list(passages(document))
    assert all(part.strip() and count_tokens(part) <= TOKENS for part in parts)
    kept = iter("".join(parts))
    assert all(character in kept for character in "".join(document.split()))


def test_a_passage_ends_with_a_paragraph_or_else_a_sentence():
    paragraph = " ".join(["The office opens at nine."] * 15)
    assert list(passages(f"{paragraph}\n\n{paragraph}")) == [paragraph, paragraph]
    for sentence in ("The office opens at nine. ", "办公室九点开门。"):
        parts = list(passages(sentence * 200))
        assert len(parts) > 1 and all(part.endswith(sentence.strip()) for part in parts)


def test_each_passage_of_a_section_opens_with_its_headings():
    first, *rest = passages("Welcome.\n# Staff\n\n## Leave\n" + "Book it early. " * 200)
    assert first == "Welcome." and len(rest) > 1
    assert all(part.startswith("# Staff\n## Leave\nBook") for part in rest)


def test_a_passage_names_the_sections_that_it_stands_in_as_far_as_they_fit():
    document = "# UK\n## Trains\nAny.\n## Hotels\n140.\n# 中国\n说明。\n## 酒店\n600。"
    assert list(passages(document))[1::2] == ["# UK\n## Hotels\n140.", "# 中国\n## 酒店\n600。"]
    assert list(passages(f"# {'Long ' * 50}\nText.\n## Hotels\n140."))[-1] == "## Hotels\n140."


def test_a_comment_in_code_is_no_heading():
    document = "# Setup\n```sh\n# install it\npip install x\n```"
    assert list(passages(document)) == [document]
