import pytest

from jiyi.memory.recall import cues
from jiyi.text import fold


@pytest.mark.parametrize(
    ("cue", "yes", "no"),
    [
        ("when", "When did I move?", "What did I eat when it rained?"),
        ("when", "我什么时候搬的家", "我搬到了哪里"),
        ("reply", "What did you recommend?", "Can you recommend a book?"),
        ("reply", "你上次推荐的书叫什么", "你能推荐一本书吗"),
        ("amount", "How many cats do I have?", "How is my cat?"),
    ],
)
def test_a_query_is_known_by_what_it_asks(cue, yes, no):
    place = list(cues.ASKS).index(cue)
    assert [bool(cues.count(cues.ASKS, fold(text))[place]) for text in (yes, no)] == [True, False]


@pytest.mark.parametrize("text", ["Thanks!", "ok, thank you so much", "好的，謝謝！", "哈哈哈", "👍", ""])
def test_pleasantries_are_small_talk(text):
    assert cues.is_small_talk(fold(text))


@pytest.mark.parametrize("text", ["Thanks, and my address?", "Thanksgiving", "好吃的", "42", "and there?"])
def test_anything_more_is_not_small_talk(text):
    assert not cues.is_small_talk(fold(text))
