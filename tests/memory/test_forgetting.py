import pytest

from jiyi import JiyiError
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
