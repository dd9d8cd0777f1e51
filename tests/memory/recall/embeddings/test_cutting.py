import pytest
from hypothesis import given
from hypothesis import strategies as st

from jiyi.memory.recall.embeddings.cutting import MOST_PASSAGES, passages_of


@pytest.mark.parametrize("sentence", ["The ferry leaves at nine, if the wind allows. ", "如果风不大，渡船九点开。"])
def test_a_long_text_is_cut_between_sentences_and_a_short_one_not_at_all(sentence):
    assert passages_of(sentence * 3) == [sentence * 3]
    parts = passages_of(sentence * 40)
    assert len(parts) > 2
    assert {part.replace(sentence, "") for part in parts} == {""}


@given(st.lists(st.sampled_from(["a", "茶", " ", ". ", "\n", "🙂", "\ud800"]), min_size=1), st.integers(1, 4000))
def test_the_passages_of_any_text_are_few_and_make_up_its_start(letters, times):
    text = "".join(letters) * times
    parts = passages_of(text)
    assert len(parts) <= MOST_PASSAGES and all(parts)
    assert text.startswith("".join(parts)) and len("".join(parts)) >= min(len(text), 2000)
