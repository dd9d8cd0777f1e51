import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jiyi.memory.facts.reader import read
from jiyi.memory.facts.statements import as_statement, read_statements
from jiyi.memory.facts.triggers import may_state_fact
from jiyi.text.own_words import LONGEST_MESSAGE, split_words
from tests.memory.facts.cases import TABLES, facts_after, fault, lines

LINES = [line for table in TABLES for line in lines(table)]
WORDS = sorted({word for line in LINES for word in line.partition(" => ")[0].split()})


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.stem)
def test_sentences_leave_the_facts_they_are_labelled_with(table):
    assert {line: found for line in lines(table) if (found := fault(line))} == {}


@pytest.mark.parametrize("expectation", ["none", "city=York", "!city", "-Leeds", "#2", "safety~Leeds"])
def test_the_judge_of_sentences_reports_an_unmet_expectation(expectation):
    assert fault(f"I live in Leeds => {expectation}")


@pytest.mark.parametrize("name", ["basics", "facts"])
def test_the_shared_cases_that_need_only_rules_hold(shared, name):
    for line in (shared / "cases" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        if "gone" in case:
            continue
        facts = facts_after(case["say"])
        profile = {key: facts[key].value if key in facts else None for key in case.get("profile", {})}
        assert profile == case.get("profile", {})
        assert all(any(words.lower() in fact.text.lower() for fact in facts.values()) for words in case.get("has", []))
        assert not (case.get("none") and facts)


@pytest.mark.parametrize(
    ("message", "texts"),
    [
        ("你好，我叫小明，我住在郑州。", ["名字是小明", "住在郑州"]),
        ("我女儿叫朵朵，今年五岁", ["女儿叫朵朵", "女儿五岁"]),
        ("我对芒果和海鲜过敏", ["对芒果过敏", "对海鲜过敏"]),
        ("我對雞蛋過敏，也不喜歡喝牛奶", ["對雞蛋過敏", "不喜歡喝牛奶"]),
        ("I've moved to Cork and I'm allergic to shellfish.", ["Lives in Cork", "Allergic to shellfish"]),
        ("My sister lives in Oslo. Her name is Ida.", ["Sister lives in Oslo", "Sister's name is Ida"]),
        ("I don't eat pork or beef", ["Does not eat pork", "Does not eat beef"]),
        ("From now on, reply in French, and keep it short.", ["Reply in French", "Keep it short"]),
    ],
)
def test_each_text_holds_one_fact_in_the_users_script_with_no_first_person(message, texts):
    assert [statement.text for statement in read_statements(message) if not statement.retracts] == texts


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("我喜欢喝咖啡", "我最爱咖啡"),
        ("我住在郑州", "我家在河南省郑州市"),
        ("我妈住在成都", "我母亲定居在成都"),
        ("我对花生过敏", "我吃花生会过敏"),
        ("I like drinking tea", "I'm a big fan of tea"),
        ("Always answer in French", "From now on, use French"),
        ("My mum lives in Derby", "my mother moved to derby"),
    ],
)
def test_a_repeat_in_other_words_has_the_same_key_and_value(first, again):
    (one,), (other,) = read_statements(first), read_statements(again)
    assert (one.key, one.value) == (other.key, other.value)


@pytest.mark.parametrize(
    ("text", "kind", "key"),
    [
        ("对花生过敏", "safety", "allergy:花生"),
        ("用户住在郑州。", "identity", "city"),
        ("名字是小明", "identity", "name"),
        ("女儿叫朵朵", "person", "person:daughter:name"),
        ("喜欢喝咖啡", "preference", "preference:咖啡"),
        ("回答要简洁", "instruction", "instruction:length"),
        ("Drinks oolong", "preference", "preference:oolong"),
        ("The user is allergic to peanuts.", "safety", "allergy:peanut"),
        ("The user's name is Ann", "identity", "name"),
        ("User's sister lives in Oslo", "person", "person:sister:city"),
        ("Allergic to nuts and eggs", "safety", "note:allergic to nuts and eggs"),
        ("Use metric units", "instruction", "instruction:units"),
        ("Keeps bees", "note", "note:keeps bees"),
        ("The user keeps  BEES.", "note", "note:keeps bees"),
        ("Does not live in Leeds", "note", "note:does not live in leeds"),
        ("Locker number is 12", "note", "note:locker number"),
    ],
)
def test_a_given_text_is_kept_whole_in_the_slot_that_the_rules_give_it(text, kind, key):
    statement = as_statement(text)
    assert (statement.kind, statement.key, statement.text, statement.retracts) == (kind, key, text, False)


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        ("I love sci-fi", "sci-fi"),
        ("I like Dr. Pepper", "Dr. Pepper"),
        ("My wife likes hip-hop", "hip-hop"),
        ("I live in St. Louis", "St. Louis"),
        ("Remember that the lift doesn't stop at 3", "the lift doesn't stop at 3"),
    ],
)
def test_what_forgetting_looks_for_is_spelt_as_it_was_typed(message, typed):
    (statement,) = read_statements(message)
    assert (statement.key.partition("preference:")[2] or statement.value).lower() == typed.lower()


def test_the_quick_test_turns_away_no_message_that_the_rules_would_read():
    said = {text for line in LINES for text in line.partition(" => ")[0].split(" >> ")}
    assert [text for text in said if not may_state_fact(text) and read(split_words(text).own)] == []


def test_long_notes_that_open_alike_keep_their_own_slots():
    opening = "I live in Leeds. " + "word " * LONGEST_MESSAGE
    assert len({as_statement(opening + "one").key, as_statement(opening + "two").key, "city"}) == 3


def test_only_the_opening_paragraph_of_a_long_message_is_read():
    message = "I live in Leeds.\n" + "I live in York. " * 12_000
    assert [statement.value for statement in read_statements(message)] == ["Leeds"]


@pytest.mark.parametrize("unit", ["我", "我喜欢", "i like a, ", '"', " ", "a. "])
def test_the_rules_see_a_bounded_part_of_any_message(unit):
    assert len(split_words(unit * 200_000).own) <= LONGEST_MESSAGE


def test_a_sentence_cut_by_the_limit_gives_no_fact():
    message = "Well. " * ((LONGEST_MESSAGE - 14) // 6) + "I live in Santiago de Compostela."
    assert read_statements(message) == []


messages = st.text() | st.lists(st.sampled_from(WORDS) | st.characters(), max_size=8).map(" ".join)


@given(st.lists(st.tuples(messages, messages), min_size=10, max_size=10))
def test_any_text_is_read_without_an_error(pairs):
    for text, previous in pairs:
        assert all(found.key and found.text for found in read_statements(text, previous))
        assert as_statement(text).text == text


@pytest.mark.parametrize("unit", ["刚", "说错了", "我希望你", "哈", "please ", "sorry, ", "a, ", "'", "<a>"])
def test_repeated_words_that_a_pattern_could_split_many_ways_give_no_fact(unit):
    """A pattern that tried every split would never return from these."""
    assert read_statements("我" + unit * (110 // len(unit)) + "x吧", "我住在北京") == []
    assert read_statements(unit * (110 // len(unit)) + "x吧", "我住在北京") == []
