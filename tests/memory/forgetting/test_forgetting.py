import uuid
from collections import defaultdict
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jiyi import JiyiError, Memory
from jiyi.memory.facts.statements import read_statements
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


def test_a_session_can_go_alone_and_leave_what_was_learnt_from_it(user, tmp_path):
    say(user, "I live in Leeds. The boat is Quillon.")
    say(user, "Where do I live?", session="other", answer="You live in Leeds.")
    with pytest.raises(JiyiError, match="only with session"):
        user.forget(about="Leeds", keep_facts=True)
    gone = user.forget(session="s", keep_facts=True)
    assert (gone.facts, [item.text for item in gone.kept]) == (0, ["Lives in Leeds"])
    assert (user.sessions(), texts(user, "other")[-1]) == (["other"], "You live in Leeds.")
    assert ([fact.source for fact in user.facts()], files_holding(tmp_path, "Quillon")) == ([None], [])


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


@pytest.mark.parametrize(
    ("told", "question", "echo", "other_sense"),
    [
        ("My name is Will.", "Hello", "Hello, Will!", "Will you stay? I will wait."),
        ("I live in Nice.", "Hello", "It is sunny in Nice today.", "That is nice."),
        ("I like pandas.", "How do I read a CSV?", "You love pandas, I know.", "Try `import pandas`: pandas is fast."),
        ("I work at Apple.", "Any snack?", "You work at Apple.", "Eat an apple. Apple pie is fine too."),
        ("I have asthma.", "Any tips?", "Mind the asthma.", "Run\n```\nasthma = load_asthma()\n```"),
        ("I live in London.", "Who wrote it?", "A man in London.", "It was Jack London, in Europe/London time."),
        ("I live in London.", "Which city is the capital?", "You live in London.", "London."),
        ("My name is Max.", "Which is larger?", "Sure, Max.", "Use Math.Max(a, b)."),
        ("I work at Globex.", "Write my bio", "I spent five years at Globex.", "Buy Globex shares."),
        ("My birthday is 3 March 1990.", "Hello", "See you on March 3rd!", "March is cold, and March 30 too."),
        ("我住在北京。", "中国的首都是哪里？", "你在北京，应该知道。", "中国的首都是北京，有北京烤鸭。"),
        ("我叫高兴。", "我升职了", "恭喜你，高兴！", "很高兴听到这个消息。"),
        ("我喜欢花。", "周末做什么？", "你喜欢花。", "别花太多钱。"),
        ("I live in Leeds.", "How far is Leeds from York?", "You live in Leeds.", "Leeds is 25 miles from York."),
    ],
)
@pytest.mark.parametrize("how", ["fact", "session"])
def test_an_answer_loses_an_echo_and_keeps_the_word_in_another_sense(user, told, question, echo, other_sense, how):
    say(user, question, session="before", answer=echo)
    say(user, told)
    say(user, question, session="echo", answer=echo)
    say(user, question, session="other", answer=other_sense)
    user.forget(user.facts()[0].id) if how == "fact" else user.forget(session="s")
    assert (texts(user, "before"), texts(user, "other")) == ([question, echo], [question, other_sense])
    assert texts(user, "echo")[0] == question and "[" in texts(user, "echo")[1]


def test_a_fact_takes_no_other_fact_from_its_clause_or_its_answer(user):
    say(user, "我喜欢花，我对花生过敏", answer="你喜欢花，对花生过敏。")
    say(user, "I like tea, coffee and jazz", session="list")
    for key in ("preference:花", "preference:coffee"):
        user.forget(next(fact.id for fact in user.facts() if fact.key == key))
    assert [fact.key for fact in user.facts()] == ["allergy:花生", "preference:tea", "preference:jazz"]
    assert texts(user) == ["[已忘记]，我对花生过敏", "你[已忘记]，对花生过敏。"]
    assert texts(user, "list") == ["I like tea, [forgotten] and jazz"]


@pytest.mark.parametrize("spelling", ["85000", "85,000", "85 000", "$85k", "8.5万"])
def test_a_number_goes_in_its_usual_spellings_and_a_longer_one_stays(user, spelling):
    say(user, "My salary is 85,000.")
    say(user, "Can I afford it?", answer=f"On {spelling}, yes: it costs 185,000 or 85,000,000 yen.")
    user.forget(about="my salary")
    assert texts(user)[2].replace("$", "") in [
        f"On {mark}, yes: it costs 185,000 or 85,000,000 yen." for mark in ("[forgotten]", "[已忘记]")
    ]


def test_what_is_only_joined_to_the_clause_stays(user):
    say(user, "I live in Leeds and need a script that renames my photos.")
    user.forget(user.facts()[0].id)
    assert texts(user) == ["[forgotten] and need a script that renames my photos."]


def test_a_phone_number_has_no_other_sense_and_goes_from_the_users_later_messages(user):
    say(user, "My phone number is 07700 900123.", "Text +44 7700900123 when it is done.")
    user.forget(user.facts()[0].id)
    assert texts(user) == ["[forgotten].", "Text +44 [forgotten] when it is done."]


@pytest.mark.parametrize("what", [{"about": "Leeds"}, {"session": "s"}, {"everything": True}, {"id": "f1"}])
def test_a_dry_run_changes_nothing_and_tells_what_the_real_one_does(user, what):
    say(user, "I live in Leeds, I like tea.", answer="Leeds, noted.")
    before = texts(user), user.facts()
    shown = user.forget(**what, dry_run=True)
    assert (texts(user), user.facts()) == before
    done = user.forget(**what)
    assert (shown, shown.items) == (done, done.items) and shown.items[0].text == "Lives in Leeds"
    assert [item.left for item in shown.items if item.left] == texts(user)


@pytest.mark.parametrize("what", [{"about": "zebra"}, {"session": "never"}])
def test_forgetting_nothing_writes_nothing(memory, user, outage, what):
    say(user, "I live in Leeds.")
    memory.flush()
    with outage(memory, "write"):
        assert user.forget(**what).messages == 0


WORDS = ["Will", "Mark", "Rose", "Nice", "Reading", "Bath"]
STATEMENTS = ["My name is {}.", "I live in {}.", "My dog is called {}.", "I like {}s.", "I'm allergic to {} oil."]
OTHER_USES = ["We saw the {} today.", "What is a {}?", "Remember that the {} is on the shelf."]


@given(
    st.lists(
        st.tuples(st.sampled_from(STATEMENTS + OTHER_USES), st.sampled_from(WORDS), st.sampled_from("ab")),
        min_size=2,
        max_size=10,
    ),
    st.sampled_from(["fact", "message", "session"]),
    st.data(),
)
def test_after_any_forget_each_fact_and_message_that_was_not_named_is_unchanged(memory, script, how, data):
    user, stating = memory.user(uuid.uuid4().hex), defaultdict(set)
    for form, word, session in script:
        text = form.format(word if form in STATEMENTS[:3] else word.lower())
        (id,) = say(user, text, session=session, answer=f"There are many kinds of {word.lower()}.")
        for statement in read_statements(text):
            stating[statement.key].add(id)
    facts = user.facts(history=True)
    messages = [message for session in "ab" for message in user.messages(session)]
    if how == "fact" and facts:
        user.forget((fact := data.draw(st.sampled_from(facts))).id)
        questions, named = stating[fact.key], {other.id for other in facts if other.key == fact.key}
    else:
        chosen = data.draw(st.sampled_from([message for message in messages if message.role == "user"]))
        user.forget(session=chosen.session) if how == "session" else user.forget(chosen.id)
        questions = {
            one.id for one in messages if one == chosen or (how == "session" and one.session == chosen.session)
        }
        named = {fact.id for fact in facts if fact.source in questions}
    rounds = {(message.session, message.round) for message in messages if message.id in questions}
    left = [message for session in "ab" for message in user.messages(session)]
    assert [one for one in messages if one not in left and (one.session, one.round) not in rounds] == []
    assert [one for one in messages if one.id in questions and one in left] == []
    assert [fact for fact in facts if fact.id not in named and fact not in user.facts(history=True)] == []
