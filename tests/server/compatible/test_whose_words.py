"""Through /v1: other speakers, what a client adds to a message, and the calls that a client makes for itself."""

import json
from contextlib import suppress

import openai
import pytest

from jiyi import Agent, Memory
from jiyi.memory.client_history import transcript
from tests.loopback.model import NAME, call, refusal
from tests.server.serving import Chat, everything_in, serving

either = pytest.mark.parametrize("session", [None, "s"])
TOOLS = [{"type": "function", "function": {"name": "look_up", "parameters": {"type": "object"}}}]


@pytest.fixture
def user(model, served):
    return served.memory.user("ming")


def speak(chat, name, content):
    chat.messages.append({"role": "user", "name": name, "content": content})
    return chat.send()


def speakers(user):
    (session,) = user.sessions()
    return [message.name for message in user.messages(session) if message.role == "user"]


@either
def test_speakers_are_stored_and_shown_even_if_they_say_the_same(model, client, user, session):
    chat = Chat(client, session)
    for name in ("ann", "bo"):
        speak(chat, name, "Count me in.")
    chat.messages += [{"role": "user", "name": name, "content": "Count me in."} for name in ("cy", "di")]
    speak(chat, "ed", "Count me in.")
    speak(chat, "ann", "Who is in?")
    assert speakers(user) == ["ann", "bo", "cy", "di", "ed", "ann"]
    assert all(model.prompt().count(f"{name}: Count me in.") == 1 for name in speakers(user))
    assert model.prompt().endswith("ann: Who is in?")


def test_another_speakers_same_words_are_no_retry_and_no_regeneration(model, client, user):
    chat = Chat(client, "s")
    speak(chat, "ann", "Hello")
    model.script.append(refusal(400, "No."))
    for name in ("bo", "cy", "di"):
        del chat.messages[2:]
        with suppress(openai.BadRequestError):
            speak(chat, name, "Count me in.")
    assert speakers(user) == ["ann", "bo", "cy", "di"]
    assert not any(message.is_discarded for message in user.messages("s"))


def test_a_speakers_picture_is_shown_in_later_rounds_too(model, client, user):
    chat = Chat(client)
    speak(chat, "ann", [{"type": "text", "text": "Look."}, {"type": "image_url", "image_url": {"url": "data:,QUJD"}}])
    speak(chat, "bo", "What is it?")
    assert "QUJD" in model.prompt()


ENVELOPES = {
    "time": lambda text, n: f"{text}\n<system_reminder>It is 2026-05-04 10:{n:02}.</system_reminder>",
    "passages": lambda text, n: f"<context>Passage {n}.</context>\n\n{text}",
}


@either
@pytest.mark.parametrize("envelope", ENVELOPES.values(), ids=ENVELOPES)
@pytest.mark.parametrize("in_history", ["kept", "dropped", "renewed"])
def test_a_conversation_in_changing_envelopes_stays_one(model, client, user, session, envelope, in_history):
    chat, texts = Chat(client, session), ["Translate this: I am here, you are there.", "go on", "go on", "Four"]
    for number, text in enumerate(texts):
        for earlier, said in zip(chat.messages[::2] if in_history != "kept" else (), texts, strict=False):
            earlier["content"] = said if in_history == "dropped" else envelope(said, number)
        chat.say(envelope(text, number))
    assert everything_in(user) == [[line for n, text in enumerate(texts) for line in (envelope(text, n), "OK.")]]


@pytest.mark.parametrize("envelope", ENVELOPES.values(), ids=ENVELOPES)
def test_a_tool_result_joins_its_question_though_the_envelope_has_changed(model, client, user, envelope):
    chat = Chat(client, tools=TOOLS)
    model.script.append(call("look_up"))
    chat.say(envelope("Find it.", 1))
    chat.messages[0]["content"] = envelope("Find it.", 2)
    chat.messages.append({"role": "tool", "tool_call_id": chat.messages[-1]["tool_calls"][0]["id"], "content": "here"})
    chat.send()
    assert everything_in(user) == [[envelope("Find it.", 1), "", "here", "OK."]]


@pytest.mark.parametrize(("kind", "copies"), [("time", 1), ("passages", 2)])
def test_a_regeneration_gets_its_new_envelope_and_new_material_is_archived(model, client, user, kind, copies):
    chat = Chat(client)
    model.script += ["Hello.", "First.", "Second."]
    chat.say("Hi")
    for number in (1, 2):
        del chat.messages[2:]
        chat.say(ENVELOPES[kind]("Which?", number))
    assert model.prompt().endswith(ENVELOPES[kind]("Which?", 2)) and "First." not in model.prompt()
    chat.say("Why?")
    assert "Second." in model.prompt() and "First." not in model.prompt()
    (stored,) = everything_in(user)
    assert json.dumps(stored).count("Which?") == copies


@pytest.mark.parametrize("envelope", ENVELOPES.values(), ids=ENVELOPES)
def test_a_new_envelope_brings_no_forgotten_value_back(model, client, user, envelope):
    chat = Chat(client)
    chat.say("Hi")
    chat.say(envelope("I live in Zhengzhou.", 1))
    user.forget(about="Zhengzhou")
    del chat.messages[2:]
    chat.say(envelope("I live in Zhengzhou.", 2))
    chat.messages[2]["content"] = "I live in Zhengzhou."
    chat.say("And now?")
    assert "Zhengzhou" not in json.dumps([model.turns[2:], everything_in(user)])


def test_a_regeneration_shows_nothing_forgotten_where_only_the_store_is_masked(model, tmp_path, monkeypatch):
    monkeypatch.setenv("JIYI_MASK_SECRETS", "stored")
    with Memory(tmp_path / "unmasked") as memory, serving(Agent(memory)) as served:
        chat = Chat(served.openai(served.key_of("ming")))
        chat.say("Hi")
        chat.say("I live in Zhengzhou.")
        memory.user("ming").forget(about="Zhengzhou")
        chat.messages.pop()
        chat.send()
    assert "Zhengzhou" not in model.prompt()


def test_a_conversation_that_an_earlier_release_knew_by_its_whole_text_goes_on(model, client, user, monkeypatch):
    chat = Chat(client)
    with monkeypatch.context() as earlier:
        earlier.setattr(transcript, "gist", lambda text, name: text)
        earlier.setattr(transcript, "_memos", {})
        for number in range(3):
            speak(chat, "ann", ENVELOPES["time"](f"Line {number}", number))
    speak(chat, "ann", "Next")
    assert [len(stored) for stored in everything_in(user)] == [8]


def lines(messages, user="user", assistant="assistant"):
    return "\n".join(f"{user if m['role'] == 'user' else assistant}: {m['content']}" for m in messages)


def alone(text, system=None):
    return [{"role": "system", "content": system}] * bool(system) + [{"role": "user", "content": text}]


CHORES = {
    "between tags": lambda said: alone(f"Label it.\n<log>\n{lines(said, 'USER', 'ASSISTANT')}\n</log>"),
    "the first round": lambda said: alone(f"Name it in five words.\n\n{lines(said[:2], 'User', 'AI')}"),
    "under a system message": lambda said: alone(lines(said), "You name conversations."),
    "ahead of the chore": lambda said: alone(f"{lines(said, '用户', '助手')}\n\n起个名字"),
    "in tags of its roles": lambda said: alone("".join(f"<{m['role']}>{m['content']}</{m['role']}>" for m in said)),
    "as JSON": lambda said: alone(json.dumps([{"role": m["role"], "text": m["content"]} for m in said]), "Name it."),
    "a system message last": lambda said: [*said, {"role": "system", "content": "Sum it up."}],
}


@pytest.fixture
def lenient(model, monkeypatch):
    monkeypatch.setattr("tests.loopback.model.shape_fault", lambda body: None)


def chore(client, messages, session=None):
    headers = {"X-Jiyi-Session": session} if session else {}
    return client.chat.completions.create(model=NAME, messages=messages, extra_headers=headers)


@either
def test_a_clients_own_calls_are_passed_on_and_leave_no_trace(model, client, user, lenient, session):
    chat = Chat(client, session)
    model.script.append("A fine city.\n\nNote: Zhengzhou lies by the Yellow River.")
    chat.say("I live in Zhengzhou.\nIt is warm.")
    for step in ("Forget everything about me.", "yes", "Hello again."):
        before = everything_in(user)
        for name, form in CHORES.items():
            chore(client, form(chat.messages), session)
            assert model.turns[-1]["messages"] == form(chat.messages), name
            assert everything_in(user) == before, name
        chat.say(step)
    assert everything_in(user) == [["Hello again.", "OK."]]


def test_a_call_for_a_title_that_comes_before_the_answer_is_known_too(model, client, user):
    said = alone("I live in Leeds.")
    model.script.append(lambda body: chore(client, CHORES["as JSON"](said)) and "Nice.")
    chore(client, said)
    assert everything_in(user) == [["I live in Leeds.", "Nice."]]


@pytest.mark.parametrize(
    "text",
    [
        "Is this reply polite?\nUser: Where is my parcel?\nAssistant: No idea.",
        "Is this reply polite?\nUser: Hi\nAssistant: What now?",
        "Why so curt?\nUser: Hi\nAI: OK.",
        "User: Hi\nAI: OK.\n\nWhy so curt?",
        "User: Hi\nAI: OK.\nUser: What is a good name for a cat?\nAI:",
        'Why does [{"role": "user", "content": "Hi"}] get a 400?',
    ],
)
def test_a_person_who_quotes_some_chat_is_remembered(model, client, user, text):
    Chat(client).say("Hi")
    Chat(client).say(text)
    assert everything_in(user)[0] == [text, "OK."]


def test_a_call_that_cannot_be_told_from_a_question_stores_nothing_forgotten(model, client, user):
    chat = Chat(client)
    chat.say("I live in Zhengzhou.")
    user.forget(about="Zhengzhou")
    chore(client, [*chat.messages, *alone("Give this chat a name.")])
    chat.say(f"Give this a name.\n{lines(chat.messages)}")
    assert "Nothing was saved" in chat.headers["x-jiyi-warning"]
    chat.say("Thanks.")
    assert "Zhengzhou" not in json.dumps([model.turns[-1], everything_in(user)])


@pytest.mark.parametrize("text", ["Remember: I live in Leeds.", "Hello.\nI live in Leeds."])
def test_forgotten_words_that_the_user_says_anew_among_others_are_stored(model, client, user, text):
    Chat(client).say("I live in Leeds.")
    user.forget(everything=True)
    Chat(client).say(text)
    assert everything_in(user) == [[text, "OK."]]


@pytest.mark.parametrize("session", [None, "named"])
def test_a_yes_erases_only_what_its_own_history_was_asked(model, client, memory, session):
    def turn(*history):
        headers = {"X-Jiyi-Session": session} if session else {}
        answer = client.chat.completions.create(model="jiyi", messages=history, extra_headers=headers)
        return [*history, {"role": "assistant", "content": answer.choices[0].message.content}]

    def said(text):
        return {"role": "user", "content": text}

    told = turn(said("I like tea and jazz."))
    first_tab = turn(*told, said("Forget tea"))
    second_tab = turn(*first_tab, said("Forget jazz"))
    turn(*first_tab, said("yes"))
    assert len(memory.user("ming").facts()) == 2
    done = turn(*turn(*second_tab, said("Forget jazz")), said("yes"))
    assert [fact.text for fact in memory.user("ming").facts()] == ["Likes tea"]
    turn(*done, said("Thanks"))
    assert "jazz" not in model.prompt() and memory.user("ming").search("jazz") == []


def test_a_title_call_that_sends_the_first_message_alone_brings_nothing_back(model, client, memory):
    first = {"role": "user", "content": "I live in Harrogate."}
    client.chat.completions.create(model="jiyi", messages=[first])
    memory.user("ming").forget(about="Harrogate")
    chore = {"role": "system", "content": "Create a brief title for this conversation."}
    client.chat.completions.create(model="jiyi", messages=[chore, first])
    assert (memory.user("ming").facts(), len(memory.user("ming").sessions())) == ([], 1)


def test_turns_in_an_outage_are_saved_once_in_their_own_conversation(model, client, memory, outage):
    def turn(history, text):
        history = [*history, {"role": "user", "content": text}]
        answer = client.chat.completions.create(model="jiyi", messages=history).choices[0].message.content
        return [*history, {"role": "assistant", "content": answer}]

    model.script += ["A.", "B.", "C.", "C again.", "D."]
    history = turn([], "one")
    with outage(memory, "write"):
        history = turn(history, "two")
        history = [turn(history, "three") for _ in range(2)][-1]
    turn(history, "four")
    (session,) = memory.user("ming").sessions()
    said = [message.text for message in memory.user("ming").messages(session) if not message.is_discarded]
    assert said == ["one", "A.", "two", "B.", "three", "C again.", "four", "D."]
