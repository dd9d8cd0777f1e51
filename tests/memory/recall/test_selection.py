import pytest
from hypothesis import given
from hypothesis import strategies as st

from jiyi.memory.recall.cues import is_follow_up
from jiyi.memory.recall.embeddings.cutting import passages_of
from jiyi.memory.recall.excerpts import matching_part
from jiyi.text import fold
from jiyi.text.tokens import CUT_MARK, count_tokens
from tests.talk import say

OTHERS = ["We painted the kitchen green.", "地铁上人太多了。", "My boss wants the slides soon.", "最近在学吉他。"]


def lines(user, query, session="new"):
    return [hit.text for hit in user.context(query, session=session).recalled]


def apart(user, *texts):
    for text in texts:
        say(user, text, session=text[:40])


@pytest.mark.parametrize("query", ["thanks", "好的，谢谢！", "Who composed the opera Carmen?", "珠穆朗玛峰有多高？"])
def test_small_talk_and_a_question_about_nothing_stored_recall_nothing(user, query):
    apart(user, "Thanks, the ladder is back in the garage.", "好的，谢谢你的建议。", *OTHERS)
    assert lines(user, query) == []


def test_a_search_still_finds_small_talk(user):
    apart(user, "Thanks!", *OTHERS)
    assert [hit.text for hit in user.search("thanks")] == ["Thanks!"]


def test_a_near_repeat_is_dropped_but_not_a_line_with_another_number_or_a_denial(user):
    apart(
        user,
        "The room number is 1234.",
        "the room number is 1234!!",
        "The room number is 5678.",
        "The room number is not 1234",
    )
    assert sorted(fold(line).rstrip(".!") for line in lines(user, "What is the room number?")) == [
        "the room number is 1234",
        "the room number is 5678",
        "the room number is not 1234",
    ]


def test_neither_the_query_nor_the_window_is_recalled_from_an_earlier_saying(user):
    apart(user, "Where is the ladder?", "The ladder is in the garage.")
    say(user, "The ladder is in the garage.", session="new")
    assert lines(user, "where is the ladder") == []


def test_a_short_reply_comes_with_its_question(user):
    apart(user, *OTHERS)
    user.add([{"role": "assistant", "content": "Which floor is it on?"}, {"role": "user", "content": "Seventh, 7B."}])
    assert lines(user, "what was 7B about, the seventh?")[:2] == ["Which floor is it on?", "Seventh, 7B."]


def test_a_question_comes_with_its_answer(user):
    apart(user, *OTHERS)
    say(user, "What wine goes with paella?", answer="Albariño, well chilled.")
    assert lines(user, "that wine for paella")[:2] == ["What wine goes with paella?", "Albariño, well chilled."]


@pytest.mark.parametrize(
    ("memory_line", "before", "query"),
    [
        ("Hotel Lumen in Porto was quiet.", "Flying to Porto on Monday.", "and there?"),
        ("成都的宽窄巷子人很多。", "要去成都。", "那边呢？"),
    ],
)
def test_a_follow_up_uses_the_turn_before_it(user, memory_line, before, query):
    apart(user, memory_line, *OTHERS)
    say(user, before, session="new", answer="OK.")
    assert memory_line in lines(user, query)
    assert lines(user, query, session="another") == lines(user, "Who composed Carmen?") == []


@pytest.mark.parametrize("text", ["What about Bo?", "is she coming", "how much is it?", "why?", "那上海呢", "它多少钱"])
def test_what_points_back_is_a_follow_up(text):
    assert is_follow_up(fold(text))


@pytest.mark.parametrize("text", ["Is there a ladder?", "Why is the sky blue?", "我的吉他在哪里", "and so on " * 9])
def test_what_stands_alone_is_no_follow_up(text):
    assert not is_follow_up(fold(text))


def test_a_long_hit_is_cut_to_the_sentence_with_the_rarer_word_and_its_surroundings():
    text = "The trip was long. " * 50 + "We stopped twice. Ana had the passport."
    part = matching_part(text, "the long trip passport", 30)
    assert part.endswith("We stopped twice. Ana had the passport.") and count_tokens(part) <= 30


FILLER = "Nothing of note happens in this sentence. " * 30


@pytest.mark.parametrize(
    ("text", "query", "wanted"),
    [
        (f"The rent is 900. {FILLER}Correction on the rent. Make that 950. {FILLER}", "the rent", ["900", "950"]),
        (f"The rent is due soon. {FILLER}" * 9 + "The rent is 950.", "How much is the rent?", ["950"]),
        (f"{FILLER}Packing list:\n- tent\n- stove\n\n{FILLER}", "packing", ["list:\n- tent\n- stove"]),
        (f"{FILLER}By the way, I am off gluten.", "Any dinner ideas?", ["off gluten"]),
        ("今天没什么事，" * 60 + "保险箱的号码是四七一九，" + "明天也没什么事，" * 60, "保险箱", ["四七一九"]),
    ],
    ids=["said twice", "a number is asked for", "a list", "no shared word", "one long sentence"],
)
def test_an_excerpt_keeps_the_answer(text, query, wanted):
    part = matching_part(text, query, 130)
    assert all(each in part for each in wanted) and count_tokens(part) <= 130


def test_an_excerpt_is_of_the_passage_nearest_in_meaning_where_no_word_is_shared():
    text = f"{FILLER}Biscuit barked all night. {FILLER}"
    nearest = next(at for at, passage in enumerate(passages_of(text)) if "Biscuit" in passage)
    assert "Biscuit" in matching_part(text, "我的狗叫什么", 200, nearest)
    assert "Biscuit" not in matching_part(text, "我的狗叫什么", 200)


@given(st.text("ab 梯子.\n，", max_size=900), st.integers(0, 200), st.none() | st.integers(0, 7))
def test_an_excerpt_fits_and_holds_only_what_was_written(text, tokens, passage):
    part = matching_part(text, "ab 梯子", tokens, passage)
    assert count_tokens(part) <= tokens and all(run in text for run in part.split(CUT_MARK))


def test_a_message_that_left_the_window_is_recalled_with_its_vector(opened, topics):
    user = (memory := opened(topics)).user("u")
    for text in ["Biscuit the puppy barked all night.", *(f"Line {'x' * n}" for n in range(8))]:
        assert lines(user, "我的狗叫什么", "s") == []
        say(user, text)
        memory.flush()
    assert lines(user, "我的狗叫什么", "s")[0] == "Biscuit the puppy barked all night."


def answered(user, said, answer):
    user.add([{"role": "user", "content": said}, {"role": "assistant", "content": answer}], session=said)


@pytest.mark.parametrize(
    ("said", "answer", "query"),
    [
        ("I moved to Leeds.", "Got it, you live in Leeds.", "Leeds"),
        ("我叫小华，对花生过敏", "很高兴认识你，小华。知道了，你对花生过敏。", "花生过敏"),
    ],
)
def test_an_answer_that_only_confirms_is_neither_recalled_nor_found(user, said, answer, query):
    answered(user, said, answer)
    found = [hit.text for hit in user.search(query)]
    assert said in found
    assert answer not in found + lines(user, query)


@pytest.mark.parametrize("answer", ["Noted, the ladder is in the shed until June.", "Noted, the ladder is not there."])
def test_an_acknowledgement_that_adds_a_word_is_found(user, answer):
    answered(user, "The ladder is in the shed.", answer)
    assert answer in [hit.text for hit in user.search("ladder")]


def test_confirmations_leave_their_places_to_other_hits(user):
    for thing in ("ladder", "drill", "rake", "saw"):
        answered(user, f"The {thing} is somewhere at the back of the shed.", f"Noted: {thing}, shed.")
    assert [hit.role for hit in user.search("shed", 4)] == ["user"] * 4
