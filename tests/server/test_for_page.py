"""What the server does for the page alone: Markdown, and the search for a typed word."""

import json
import re

import pytest

from jiyi.server.finding import find
from jiyi.server.markdown import tree_of
from tests.server.serving import ok, said


def text_in(nodes):
    return "".join(node if isinstance(node, str) else text_in(node[2:]) for node in nodes)


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and 2**3**4 and f(x)*g(y)*2, a * b * c, snake_case_name",
        "<b>bold</b> <script>alert(1)</script> <!-- note -->",
        "[a](javascript:alert(1)) [b](/api/export) ![c](data:image/png;base64,AA) [d](//host/e)",
        "Sources:\n[1]: somewhere",
        "[x] Both\n  [x] One\n  [ ] Two",
    ],
)
def test_sums_html_and_links_that_are_not_to_the_web_stay_as_written(text):
    (paragraph,) = tree_of(text)
    assert "".join(paragraph[2:]) == text


@pytest.mark.parametrize(
    ("text", "bold"),
    [
        ("带**外套和伞。**你", "外套和伞。"),
        ("是**“晴”**天", "“晴”"),
        ("**a**b", "a"),
        ("(**x**)", "x"),
        ("**2*3**", "2*3"),
    ],
)
def test_bold_is_found_beside_chinese_punctuation_and_around_a_sum(text, bold):
    assert [text_in(node[2:]) for node in tree_of(text)[0][2:] if isinstance(node, list)] == [bold]


def test_emphasis_that_nests_without_end_keeps_its_words():
    tree = json.loads(json.dumps(tree_of("*a " * 1500 + "b* " * 1500)))
    assert text_in(tree).split() == ["a"] * 1500 + ["b"] * 1500


@pytest.mark.parametrize("opening", ["> ", "- ", "> 1. "])
def test_quotes_and_lists_keep_their_words_however_deep(opening):
    for depth in range(1, 40):
        assert {"deep", "after"} <= set(re.findall("deep|after", text_in(tree_of(f"{opening * depth}deep\n\nafter"))))


def test_markdown_needs_a_key_and_has_a_limit(served, ming):
    assert ok(ming.post("/api/page/markdown", json={"texts": ["*a*", ""]})) == [[["p", {}, ["em", {}, "a"]]], []]
    assert served.client().post("/api/page/markdown", json={"texts": []}).status_code == 401
    assert ming.post("/api/page/markdown", json={"texts": ["a" * 30_000] * 20}).status_code == 413


@pytest.mark.parametrize(
    ("query", "marks"),
    [
        ("cat", [["Cat"], ["category"]]),
        ("CATS", [["Cat"]]),
        ("educ", [["education"]]),
        ("the cat sleeping", [["Cat", "sleeps"]]),
        ("about", [["about"]]),
        ("cafe", [["café"]]),
        ("龙井", [["龍井"]]),
        ("🦩", [["🦩"]]),
        ("%", [["%"]]),
        ("ducat", []),
        ("cat walrus", []),
        ("龙虾", []),
        ("_", []),
        (" ", []),
    ],
)
def test_only_what_holds_the_typed_words_is_a_match_and_whole_words_come_first(memory, query, marks):
    user = memory.user("ming")
    user.add(said("Cat sleeps 🦩.", "A category, 5% of it.", "It is about education.", "这是龍井茶。", "To the café!"))
    memory.user("hong").add(said("A walrus and a cat."))
    assert [match.marks for match in find(user, query, 10) if match.marks] == marks


def test_a_fact_is_found_by_its_old_words_too(memory):
    user = memory.user("ming")
    user.edit(user.remember("I live in Quillon.").id, "I live in Leeds.")
    assert [(match.hit.kind, match.marks) for match in find(user, "quill", 10) if match.marks] == [
        ("fact", ["Quillon"])
    ]
