"""Several answers to one question: the one that the client goes on with stands, and the others are not seen again."""

import json

import openai
import pytest

from jiyi.formats import export, import_file
from tests.loopback.model import Say, call, refusal
from tests.server.serving import Chat, everything_in

either = pytest.mark.parametrize("session", [None, "s"])
BIRDS = ("Heron", "Plover", "Gannet")
TOOLS = [{"type": "function", "function": {"name": "look_up", "parameters": {"type": "object"}}}]


@pytest.fixture
def user(model, served):
    return served.memory.user("ming")


def named(bird):
    return f"Call the boat {bird}."


def birds_in(data):
    return [bird for bird in BIRDS if bird in json.dumps(data)]


def tries(model, chat, answers, question="What shall I call the boat?"):
    """Each attempt's copy of the conversation."""
    before, copies = chat.messages, []
    for answer in answers:
        model.script.append(answer)
        chat.messages = [*before]
        chat.say(question)
        copies.append(chat.messages)
    return copies


def opened(client, session=None, **fields):
    chat = Chat(client, session, **fields)
    chat.say("Hello")
    return chat


def recalled(model, client):
    Chat(client).say("Which name did you suggest to call the boat?")
    return birds_in(model.turns[-1])


@either
@pytest.mark.parametrize(("kept", "stream"), [(0, False), (1, True), (2, False)])
def test_the_answer_that_the_client_goes_on_with_is_the_only_one_seen(model, client, user, session, stream, kept):
    chat = opened(client, session, stream=stream)
    chat.messages = tries(model, chat, map(named, BIRDS))[kept]
    assert birds_in(model.turns) == []
    chat.say("Why that name for the boat?")
    assert birds_in(model.turns[-1]) == [BIRDS[kept]] and len(user.sessions()) == 1
    assert birds_in(everything_in(user)) == list(BIRDS)
    assert recalled(model, client) == [BIRDS[kept]]


def test_until_the_client_goes_on_the_last_answer_stands(model, client, user):
    chat = opened(client)
    tries(model, chat, [named("Heron")])
    assert recalled(model, client) == ["Heron"]
    chat.messages.pop()
    model.script.append(named("Plover"))
    chat.send()
    assert recalled(model, client) == ["Plover"]


@either
@pytest.mark.parametrize("kept", range(2))
def test_the_first_answer_of_a_conversation_can_be_regenerated_too(model, client, user, session, kept):
    chat = Chat(client, session)
    chat.messages = tries(model, chat, map(named, BIRDS[:2]))[kept]
    chat.say("Why that name for the boat?")
    assert birds_in(model.turns[-1]) == recalled(model, client) == [BIRDS[kept]]


def test_two_conversations_that_open_alike_and_both_go_on_keep_their_answers(model, client, user):
    chat = Chat(client)
    for copy, bird in zip(tries(model, chat, map(named, BIRDS[:2])), BIRDS, strict=False):
        chat.messages = copy
        chat.say("Why?")
        assert model.turns[-1]["messages"][2]["content"] == named(bird)
    assert not any(message.is_discarded for session in user.sessions() for message in user.messages(session))


def test_each_branch_is_shown_its_own_answer_whenever_it_goes_on(model, client, user):
    chat = opened(client)
    branches = tries(model, chat, map(named, BIRDS[:2]))
    for number in (1, 1, 0, 1, 0, 0):
        chat.messages = branches[number]
        chat.say(f"Go on with branch {number}.")
        assert birds_in(model.turns[-1]) == [BIRDS[number]]


def test_an_answer_that_was_stopped_early_is_still_told_from_the_other(model, client, user):
    chat = opened(client)
    chat.messages = tries(model, chat, [f"{bird} is a fine name for a boat." for bird in BIRDS[:2]])[0]
    chat.messages[-1]["content"] = "Her"
    chat.say("Why?")
    assert birds_in(model.turns[-1]) == ["Heron"]


def test_an_answer_that_was_continued_stands_whole(model, client, user):
    chat = opened(client)
    tries(model, chat, ["Call it Heron,"])
    model.respond, respond = lambda request: model._completion(Say(" or else Plover."), request.body), model.respond
    chat.send()
    model.respond = respond
    chat.messages[-2:] = [{"role": "assistant", "content": "Call it Heron, or else Plover."}]
    chat.say("Why?")
    assert birds_in(model.turns[-1]) == ["Heron", "Plover"]
    assert json.dumps(everything_in(user)).count("Heron") == 1


@pytest.mark.parametrize("keeps_calls", [True, False])
@pytest.mark.parametrize("kept", range(2))
def test_the_tool_calls_of_an_answer_stand_or_go_with_it(model, client, user, kept, keeps_calls):
    chat, copies = opened(client, tools=TOOLS), []
    before = chat.messages
    for bird in BIRDS[:2]:
        chat.messages = before
        tries(model, chat, [call("look_up", q=bird)])
        made = chat.messages[-1]["tool_calls"][0]["id"]
        chat.messages.append({"role": "tool", "tool_call_id": made, "content": f"{bird} is free"})
        model.script.append(named(bird))
        chat.send()
        copies.append(chat.messages if keeps_calls else [*chat.messages[:3], chat.messages[-1]])
    chat.messages = copies[kept]
    chat.say("Why?")
    assert birds_in(model.turns[-1]) == [BIRDS[kept]] and f"{BIRDS[kept]} is free" in model.prompt()
    assert [len(stored) for stored in everything_in(user)] == [11]


def test_only_the_answer_after_a_tool_result_can_be_regenerated(model, client, user):
    chat = opened(client, tools=TOOLS)
    tries(model, chat, [call("look_up")])
    chat.messages.append({"role": "tool", "tool_call_id": chat.messages[-1]["tool_calls"][0]["id"], "content": "free"})
    model.script += map(named, BIRDS[:2])
    chat.send()
    chat.messages.pop()
    chat.send()
    chat.say("Why?")
    assert [message["content"] for message in model.turns[-1]["messages"][4:7]] == ["", "free", named("Plover")]
    assert everything_in(user)[0].count("free") == 1


@either
@pytest.mark.parametrize("kept", [0, 2])
def test_the_answer_to_a_question_that_was_edited_away_is_discarded(model, client, user, session, kept):
    chat, copies = opened(client, session), []
    before = chat.messages
    for bird, kind in zip(BIRDS, ("red", "blue", "green"), strict=True):
        chat.messages = before
        copies += tries(model, chat, [named(bird)], f"What shall I call the {kind} boat?")
    assert birds_in(model.turns) == []
    chat.messages = copies[kept]
    chat.say("Why that name for the boat?")
    assert birds_in(model.turns[-1]) == recalled(model, client) == [BIRDS[kept]]


def test_a_regeneration_that_fails_leaves_the_first_answer_standing(model, client, user):
    chat = opened(client)
    with pytest.raises(openai.BadRequestError):
        tries(model, chat, [named("Heron"), refusal(400, "No.")])
    assert recalled(model, client) == ["Heron"]


def test_going_back_to_an_answer_brings_back_nothing_that_was_forgotten_in_it(model, client, user):
    chat = opened(client)
    chat.messages = tries(model, chat, ["Call it Heron, after Zhengzhou.", named("Plover")])[0]
    user.forget(about="Zhengzhou")
    chat.say("Why?")
    assert birds_in(model.turns[-1]) == ["Heron"]
    assert "Zhengzhou" not in json.dumps([model.turns, everything_in(user)])


def test_regenerating_from_a_forgotten_tool_result_stores_nothing(model, client, user):
    chat = opened(client, tools=TOOLS)
    tries(model, chat, [call("look_up")])
    made = chat.messages[-1]["tool_calls"][0]["id"]
    chat.messages.append({"role": "tool", "tool_call_id": made, "content": "It is moored in Zhengzhou."})
    chat.send()
    user.forget(about="Zhengzhou")
    chat.messages.pop()
    model.script.append("Call it Zhengzhou.")
    chat.send()
    assert "Zhengzhou" not in json.dumps(everything_in(user))
    assert "Nothing was saved" in chat.headers["x-jiyi-warning"]


@pytest.mark.parametrize("rounds_before", [2, 5])
def test_a_discarded_answer_is_in_no_summary_even_one_written_before(model, served, client, user, rounds_before):
    def summary(body):
        return " ".join(["They chatted.", *(f"The boat is {bird}." for bird in birds_in(body))])

    model.default_background = summary
    chat = Chat(client)
    for number in range(rounds_before):
        chat.say(f"Line {number}")
    tries(model, chat, [named("Heron")])
    served.memory.flush()
    assert birds_in(model.background_calls) == ["Heron"] * (rounds_before == 5)
    chat.messages.pop()
    model.script.append(named("Plover"))
    chat.send()
    for number in range(12):
        chat.say(f"More {number}")
        served.memory.flush()
    assert birds_in(model.turns) == birds_in(model.turns[-1]["messages"][0]) == ["Plover"]


def test_an_export_keeps_which_answer_stands(model, served, client, user, tmp_path):
    tries(model, opened(client), map(named, BIRDS[:2]))
    export(served.memory, tmp_path / "ming.jsonl", user="ming")
    import_file(served.memory, tmp_path / "ming.jsonl", user="copy")
    assert birds_in([hit.text for hit in served.memory.user("copy").search("call the boat")]) == ["Plover"]


def test_an_export_from_before_a_regeneration_adds_nothing(model, served, client, user, tmp_path):
    chat = opened(client)
    tries(model, chat, [named("Heron")])
    export(served.memory, tmp_path / "ming.jsonl", user="ming")
    chat.messages.pop()
    chat.send()
    before = everything_in(user)
    import_file(served.memory, tmp_path / "ming.jsonl", user="ming")
    assert everything_in(user) == before
