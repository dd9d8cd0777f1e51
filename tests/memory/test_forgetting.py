from datetime import UTC, datetime

import pytest

from jiyi import JiyiError, Memory
from tests.talk import files_holding, say


def texts(user, session="s"):
    return [message.text for message in user.messages(session)]


def test_a_subject_goes_from_every_file_and_the_rest_of_its_message_stays(user, tmp_path):
    say(user, "我叫小明，我住在郑州。", answer="鄭州是个好地方")
    user.forget(about="郑州")
    assert texts(user) == ["我叫小明，我住在[已忘记]。", "[已忘记]是个好地方"]
    assert user.profile() == {"name": "小明"}
    assert files_holding(tmp_path, "郑州") == []


def test_a_fact_goes_with_its_older_versions(user, tmp_path):
    say(user, "I live in Leeds.", "I moved to Cork.")
    user.forget(user.facts()[0].id)
    assert user.facts(history=True) == []
    assert files_holding(tmp_path, "Leeds") == files_holding(tmp_path, "Cork") == []


def test_a_message_goes_with_its_answer_and_its_facts(user):
    (first,) = say(user, "I live in Leeds.", answer="Leeds, noted.")
    say(user, "The ladder is in the garage.")
    user.forget(first)
    assert (texts(user), user.profile()) == (["The ladder is in the garage."], {})


def test_a_forgotten_session_leaves_the_others_and_can_start_again(user):
    say(user, "one")
    say(user, "two", session="other")
    user.forget(session="s")
    assert user.sessions() == ["other"]
    say(user, "three")
    assert texts(user) == ["three"]


def test_a_forgotten_user_leaves_not_even_an_id_and_other_users_keep_all(memory, tmp_path):
    say(memory.user("ada@example.org"), "I live in Leeds.", session="about-the-move")
    say(memory.user("b"), "I live in Cork.")
    memory.user("ada@example.org").forget(everything=True)
    assert [files_holding(tmp_path, text) for text in ("Leeds", "ada@", "about-the-move")] == [[], [], []]
    assert memory.user("b").search("Cork", kind="fact")


def test_another_users_id_forgets_nothing(memory, user):
    (message,) = say(user, "I live in Leeds.")
    for target in (message, user.facts()[0].id):
        with pytest.raises(JiyiError, match="nothing was forgotten"):
            memory.user("other").forget(target)
    assert (texts(user), user.profile()) == (["I live in Leeds."], {"city": "Leeds"})


def test_an_answer_that_quoted_a_forgotten_message_loses_its_words(memory, agent, tmp_path):
    agent.ask("The spare key is under the blue flowerpot.", user="u", session="one")
    assert "flowerpot" in agent.ask("Where is the spare key?", user="u", session="two").text
    memory.user("u").forget(session="one")
    assert files_holding(tmp_path, "flowerpot") == []
    assert texts(memory.user("u"), "two")[0] == "Where is the spare key?"


def test_a_fact_that_was_said_twice_outlives_one_of_its_messages(user):
    (first,) = say(user, "I live in Leeds.")
    (second,) = say(user, "As you know, I live in Leeds.", session="other")
    user.forget(first)
    assert [(fact.value, fact.source) for fact in user.facts()] == [("Leeds", second)]


@pytest.mark.parametrize(
    ("value", "spelling"),
    [
        ("São Paulo", "sao-paulo"),
        ("New York", "q=New%20York"),
        ("peanuts", "a peanut allergy"),
        ("13800138000", "138 0013 8000"),
        ("郑州", '{"city": "\\u90d1\\u5dde"}'),
        ("Leeds", '"a\\nLeeds"'),
    ],
)
def test_a_value_is_found_however_it_is_spelt(user, value, spelling):
    say(user, "Tell me", answer=spelling)
    assert user.forget(about=value).messages == 1


def test_a_short_value_leaves_the_words_that_begin_with_it(user):
    say(user, "Al also has a key.")
    user.forget(about="Al")
    user.forget(about="forgotten")
    assert texts(user) == ["[forgotten] also has a key."]


def test_an_old_copy_brings_nothing_back_but_the_user_can_say_it_anew(user, tmp_path):
    then = datetime(2025, 3, 1, tzinfo=UTC)
    say(user, "I live in Leeds.", at=then)
    user.forget(about="Leeds")
    say(user, "I live in Leeds.", session="copy", at=then)
    assert (user.profile(), files_holding(tmp_path, "Leeds")) == ({}, [])
    say(user, "I live in Leeds.")
    assert user.profile() == {"city": "Leeds"}


def test_another_process_no_longer_finds_it(tmp_path, user):
    say(user, "The ladder is in the garage.")
    with Memory(tmp_path / "store") as other:
        assert other.user(user.id).search("garage")
        user.forget(about="garage")
        assert other.user(user.id).search("garage") == []
