"""A client that resends its history: which session it is, what is stored, and what stays forgotten."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.server.serving import Chat, everything_in

either = pytest.mark.parametrize("session", [None, "周一/1"])


@pytest.fixture
def user(served):
    return served.memory.user("ming")


def window_of(model):
    return [message["content"] for message in model.turns[-1]["messages"][1:-1]]


def history(*texts):
    return [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(texts)]


@either
def test_each_message_is_stored_once_even_if_the_user_repeats_it(model, client, user, session):
    chat = Chat(client, session)
    for text in ("go on", "go on", "stop", "go on", "go on", "go on", "go on", "go on"):
        chat.say(text)
    assert everything_in(user) == [[message["content"] for message in chat.messages]]
    assert user.sessions() == [session or chat.headers["x-jiyi-session"]]


def test_two_conversations_that_open_alike_do_not_mix(model, client, user):
    one, other = Chat(client), Chat(client)
    for texts in (("Hi", "Hi"), ("About cats", "About dogs"), *[("go on", "go on")] * 5):
        for chat, text in zip((one, other), texts, strict=True):
            chat.say(text)
            assert window_of(model) == [message["content"] for message in chat.messages[:-2]]
    assert sorted(everything_in(user)) == [[m["content"] for m in chat.messages] for chat in (one, other)]


def test_conversations_that_open_alike_at_the_same_moment_do_not_mix(model, client, user):
    def talk(number):
        chat = Chat(client)
        for text in ("Hi", f"About {number}", "go on"):
            chat.say(text)
        return [message["content"] for message in chat.messages]

    with ThreadPoolExecutor(6) as pool:
        talks = list(pool.map(talk, range(6)))
    assert sorted(everything_in(user)) == talks


@either
def test_a_history_from_elsewhere_is_taken_in_once(model, client, user, session):
    chat = Chat(client, session)
    chat.messages = [{"role": "assistant", "content": "Welcome!"}, *history("I live in Leeds.", "Nice.", "Yes.", "So?")]
    chat.say("Hello again.")
    chat.messages += history("Said elsewhere.", "Answered elsewhere.")
    chat.say("Back now.")
    assert everything_in(user) == [[message["content"] for message in chat.messages]]
    assert user.profile() == {"city": "Leeds"}


@pytest.mark.parametrize("kept", [1, 2, 3])
def test_a_client_that_cuts_its_history_short_stays_in_its_session(model, client, user, kept):
    chat = Chat(client)
    model.default = lambda body: f"Answer {len(model.turns)}"
    for number in range(6):
        chat.messages = chat.messages[-kept:]
        chat.say(f"Question {number}")
    assert [len(stored) for stored in everything_in(user)] == [12]


def test_a_client_that_adds_to_the_question_it_sends_stays_in_its_session(model, client, user):
    chat = Chat(client)
    model.default = lambda body: f"This is answer number {len(model.turns)}, which is long enough to tell."
    for number in range(4):
        chat.say(f"Use these documents: ... Question {number}")
        chat.messages[-2]["content"] = f"Question {number}"
    assert [len(stored) for stored in everything_in(user)] == [8]


@either
def test_a_regenerated_answer_joins_its_question_and_takes_the_place_of_the_first(model, client, user, session):
    model.script += ["Hello.", "A first joke.", "A second joke."]
    chat = Chat(client, session)
    chat.say("Hi")
    chat.say("Tell a joke.")
    chat.messages.pop()
    chat.send()
    assert "first joke" not in model.prompt()
    chat.say("Ha.")
    assert window_of(model) == ["Hi", "Hello.", "Tell a joke.", "A second joke."]
    assert everything_in(user) == [["Hi", "Hello.", "Tell a joke.", "A first joke.", "A second joke.", "Ha.", "OK."]]


def test_an_edited_message_branches_off_with_what_came_before_it(model, client, user):
    chat = Chat(client)
    for text in ("One", "Two", "Three"):
        chat.say(text)
    del chat.messages[-4:]
    chat.say("Deux")
    chat.say("Trois")
    assert window_of(model) == ["One", "OK.", "Deux", "OK."]
    assert everything_in(user) == [["Deux", "OK.", "Trois", "OK."], ["One", "OK.", "Two", "OK.", "Three", "OK."]]


FORGETTING = {
    "subject": lambda user, chat: user.forget(about="Zhengzhou"),
    "fact": lambda user, chat: user.forget(user.facts()[0].id),
    "session": lambda user, chat: user.forget(session=user.sessions()[0]),
    "everything": lambda user, chat: user.forget(everything=True),
    "by chat": lambda user, chat: chat.say("Forget that I live in Zhengzhou."),
    "everything by chat": lambda user, chat: (chat.say("Forget everything about me."), chat.say("yes")),
}


@pytest.mark.parametrize(("how", "session"), [*((how, None) for how in FORGETTING), ("session", "s"), ("by chat", "s")])
def test_resent_history_brings_no_forgotten_value_back(model, client, user, session, how):
    model.script += ["Hello.", "A fine city.", "Zhengzhou."]
    chat = Chat(client, session)
    for text in ("Hi", "I live in Zhengzhou.", "Where is my home?"):
        chat.say(text)
    FORGETTING[how](user, chat)
    assert len(model.turns) == 3
    chat.say("And now?")
    chat.say("Really?")
    branch = Chat(client, session)
    branch.messages = chat.messages[:6]
    branch.say("Something else.")
    assert "Zhengzhou" not in json.dumps([model.turns[3:], everything_in(user), user.profile()])


def test_regenerating_does_not_bring_a_forgotten_value_back(model, client, user):
    chat = Chat(client)
    chat.say("Hi")
    chat.say("I live in Zhengzhou.")
    user.forget(about="Zhengzhou")
    chat.messages.pop()
    chat.send()
    assert "Zhengzhou" not in json.dumps([model.turns[-1], everything_in(user), user.profile()])


def test_what_was_forgotten_after_another_way_in_is_not_taken_from_a_history(model, client, user):
    user.add(history("I live in Zhengzhou.", "A fine city."))
    user.forget(about="Zhengzhou")
    chat = Chat(client)
    chat.messages = history("I live in Zhengzhou.", "A fine city.")
    chat.say("Where is my home?")
    assert "Zhengzhou" not in json.dumps([model.turns, everything_in(user)])


def test_what_is_said_anew_after_forgetting_is_remembered_anew(model, client, user):
    for _ in range(2):
        user.forget(everything=True)
        chat = Chat(client)
        chat.say("Hi")
        chat.say("I live in Leeds.")
        assert user.profile() == {"city": "Leeds"}


def test_a_history_past_the_reach_is_taken_in_from_its_end_and_then_recognised(model, client, user):
    chat = Chat(client)
    chat.messages = history(*(f"line {number}" for number in range(440)))
    for text in ("One", "Two", "Three"):
        chat.say(text)
    assert everything_in(user) == [[message["content"] for message in chat.messages[42:]]]
