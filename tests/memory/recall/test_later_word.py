import pytest

from tests.talk import say

BOOKED, QUESTION = "We booked Hotel Lumen for the offsite.", "Where is the offsite?"
CANCELLED = "Lumen cancelled on us, so it's Casa Azul."


def recalled(user, clock, query, *texts):
    for text in texts:
        say(user, text, session=f"{clock.now:%F}")
        clock.wait(days=9)
    return [hit.text for hit in user.context(query).recalled]


@pytest.mark.parametrize(
    ("first", "change", "query"),
    [
        (BOOKED, CANCELLED, QUESTION),
        (BOOKED, "Lumen cancelled, can you find directions to Casa Azul?", QUESTION),
        ("年会定在望江楼了。", "望江楼订满了，改去海棠居。", "年会在哪里办？"),
    ],
)
def test_a_hit_comes_with_what_the_user_said_of_it_later_in_other_words(user, clock, first, change, query):
    assert recalled(user, clock, query, first, "We painted the kitchen.", change, "地铁上人太多了。") == [first, change]


def test_of_several_later_words_the_last_is_shown(user, clock):
    last = "Lumen has rooms after all."
    assert last in recalled(user, clock, QUESTION, BOOKED, CANCELLED, last)


@pytest.mark.parametrize(
    "texts",
    [
        ["Lumen has a fine garden.", BOOKED],
        [BOOKED, "Does Lumen have parking?"],
        [BOOKED, "We booked a table at the harbour."],
    ],
    ids=["earlier", "a question", "the same verb"],
)
def test_what_is_no_later_word_stays_out(user, clock, texts):
    assert recalled(user, clock, QUESTION, *texts) == [BOOKED]


def test_one_plain_word_in_common_is_chance(user, clock):
    first = "The ladder is in the garage."
    assert recalled(user, clock, "Where is the ladder?", first, "The car is in the garage.") == [first]


def test_another_speakers_word_and_the_assistants_are_not_the_users(user, clock):
    user.add([{"role": "user", "name": "Ann", "content": BOOKED}], session="a")
    clock.wait(days=1)
    user.add([{"role": "user", "name": "Bo", "content": CANCELLED}, {"role": "assistant", "content": CANCELLED}])
    assert recalled(user, clock, QUESTION) == [BOOKED]


def test_a_forgotten_later_word_is_gone(user, clock):
    assert CANCELLED in recalled(user, clock, QUESTION, BOOKED, CANCELLED)
    user.forget(user.search("Casa Azul")[0].id)
    assert recalled(user, clock, QUESTION) == [BOOKED]


def test_a_later_word_is_found_by_stored_vectors_and_nothing_more_is_embedded(opened, topics):
    user = (memory := opened(topics)).user("u")
    first, change = "Our neighbour Zofia minds the dog on Mondays.", "小狗以后送去寄养。"
    for number, text in enumerate([first, *(f"Line {'x' * n}" for n in range(60)), change]):
        say(user, text, session=str(number))
    memory.flush()
    asked, embed = [], topics.embed_query
    topics.embed_query = lambda text: asked.append(text) or embed(text)
    assert change in [hit.text for hit in user.context("What does Zofia do?").recalled]
    assert asked == ["What does Zofia do?"]
