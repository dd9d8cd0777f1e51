import pytest

from jiyi import Memory
from tests.talk import say

LINES = ["我养了一只猫叫年糕", "我用Python写爬虫", "We were running late for the trains", "预算表在 budget_v2.xlsx 里"]


@pytest.mark.parametrize(
    ("query", "line"),
    [
        ("年糕", 0),
        ("猫", 0),
        ("貓", 0),
        ("python", 1),
        ("ＰＹＴＨＯＮ", 1),
        ("run train", 2),
        ("budget_v2.xlsx", 3),
        ('"爬虫" AND (NOT *) -- \\ %_ [', 1),
    ],
)
def test_keywords_find_their_line(user, query, line):
    ids = say(user, *LINES)
    assert user.search(query, kind="message")[0].id == ids[line]


@pytest.mark.parametrize("query", ["", "?!*", "zebra"])
def test_a_query_that_shares_no_word_finds_nothing(user, query):
    say(user, *LINES)
    assert user.search(query) == []


def test_kind_and_k_narrow_the_hits(user):
    say(user, "我喜欢喝咖啡", "咖啡机坏了", "咖啡豆到了")
    assert {hit.kind for hit in user.search("咖啡")} == {"fact", "message"}
    assert [hit.kind for hit in user.search("咖啡", kind="fact")] == ["fact"]
    assert [hit.kind for hit in user.search("咖啡", k=2, kind="message")] == ["message"] * 2


def test_among_equals_the_newer_wins(user):
    ids = say(user, *["the gate code changed"] * 12)
    assert user.search("gate code", k=1)[0].id == ids[-1]


def test_one_users_words_do_not_shift_anothers_scores(memory, user):
    say(user, *LINES)
    before = [(hit.id, round(hit.score, 3)) for hit in user.search("猫")]
    say(memory.user("other"), *["猫"] * 20)
    assert [(hit.id, round(hit.score, 3)) for hit in user.search("猫")] == before


def test_a_cached_index_sees_what_another_handle_writes_and_forgets(user, tmp_path):
    say(user, "first line")
    assert user.search("ladder") == []
    with Memory(tmp_path / "store") as other:
        (ladder,) = say(other.user("ming"), "the ladder is in the garage")
        assert [hit.id for hit in user.search("ladder")] == [ladder]
        other.user("ming").forget(about="ladder")
    assert user.search("ladder") == []
