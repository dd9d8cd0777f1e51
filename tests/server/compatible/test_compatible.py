"""The OpenAI-compatible endpoint, through the official client."""

import json
import threading

import openai
import pytest

from jiyi import Agent, Memory, Settings
from tests.loopback.model import NAME, Say, call, refusal
from tests.loopback.server import Response, dead_url
from tests.server.serving import ADMIN, Chat, everything_in, serving, until

TOOLS = [{"type": "function", "function": {"name": "look_up", "parameters": {"type": "object"}}}]
both_ways = pytest.mark.parametrize("stream", [False, True])


@both_ways
def test_a_client_gains_memory_by_changing_its_base_url(model, client, stream):
    model.script += ["Noted, thank you.", "It is 481."]
    assert Chat(client, stream=stream).say("My locker number is 481.") == "Noted, thank you."
    assert Chat(client, stream=stream).say("What is my locker number?") == "It is 481."
    assert "My locker number is 481." in model.prompt()


@both_ways
def test_an_echoed_block_reaches_the_client_but_neither_the_store_nor_the_next_prompt(model, client, memory, stream):
    ming, answer = memory.user("ming"), "It is 481."
    ming.add([{"role": "user", "content": "My locker number is 481."}], "earlier")
    echo = ming.context("What is my locker number?").recalled_block + answer
    model.script += [echo, "Bye."]
    chat = Chat(client, stream=stream)
    assert chat.say("What is my locker number?") == echo != answer
    chat.say("Thanks.")
    session, _ = ming.sessions()
    assert [one.text for one in ming.messages(session)] == ["What is my locker number?", answer, "Thanks.", "Bye."]
    assert model.turns[-1]["messages"][2]["content"] == answer


def test_the_system_prompt_the_fields_and_the_usage_pass_through(model, client):
    model.script.append(Say("Aye.", extra={"reasoning_content": "hmm"}))
    messages = [{"role": "system", "content": "Talk like a pirate."}, {"role": "user", "content": "Hi", "name": "m"}]
    fields = {"temperature": 0.9, "tools": TOOLS, "user": "anyone", "response_format": {"type": "text"}}
    reply = client.chat.completions.create(model=NAME, messages=messages, extra_body={"top_k": None}, **fields)
    assert (reply.usage.total_tokens, reply.choices[0].message.reasoning_content) == (118, "hmm")
    sent = dict(model.turns[0])
    system, question = sent.pop("messages")
    assert sent == {"model": NAME, "top_k": None, **fields}
    assert system["content"].startswith("Talk like a pirate.\n\n")
    assert (question["content"], question["name"]) == ("Hi", "m")


def test_a_stream_is_passed_on_as_it_comes_with_its_usage(model, client):
    first_seen = threading.Event()
    model.script.append(Say("one two", before_piece=lambda count: count and first_seen.wait(20)))
    messages = [{"role": "user", "content": "Count."}]
    chunks = client.chat.completions.create(
        model="jiyi", messages=messages, stream=True, stream_options={"include_usage": True}, timeout=10
    )
    assert next(chunk for chunk in chunks if chunk.choices[0].delta.content).choices[0].delta.content == "one"
    first_seen.set()
    assert list(chunks)[-1].usage.total_tokens == 118


def test_the_user_comes_from_the_key_or_with_the_admins_from_the_field(model, served, client):
    Chat(client, user="hong").say("I live in Leeds.")
    Chat(served.openai(ADMIN), user="../hong").say("I live in York.")
    profiles = {name: served.memory.user(name).profile() for name in ("ming", "hong", "../hong")}
    assert profiles == {"ming": {"city": "Leeds"}, "hong": {}, "../hong": {"city": "York"}}


@both_ways
@pytest.mark.parametrize("session", [None, "s"])
def test_the_clients_own_tools_are_followed_up_and_each_message_is_stored_once(model, served, client, stream, session):
    model.script += [call("look_up", q="a"), call("look_up", q="b"), "Both are found.", "You are welcome."]
    chat = Chat(client, session, stream=stream, tools=TOOLS)
    chat.say("Find a and b.")
    for found in ("a is 1", "b is 2"):
        chat.messages.append(
            {"role": "tool", "tool_call_id": chat.messages[-1]["tool_calls"][0]["id"], "content": found}
        )
        chat.send()
    assert model.turns[-1]["messages"][-4:] == chat.messages[1:5]
    chat.say("Thanks.")
    (stored,) = everything_in(served.memory.user("ming"))
    assert stored == ["Find a and b.", "", "a is 1", "", "b is 2", "Both are found.", "Thanks.", "You are welcome."]
    assert "b is 2" in model.prompt()


@both_ways
def test_the_endpoints_errors_pass_through_without_its_key(model, served, client, stream):
    chat = Chat(client, stream=stream)
    model.script += [refusal(429, "Slow down.", "rate_limit"), refusal(401, f"Incorrect key: {model.key}")]
    with pytest.raises(openai.RateLimitError, match="Slow down") as limited:
        chat.say("Hello there.")
    assert limited.value.code == "rate_limit"
    with pytest.raises(openai.AuthenticationError) as refused:
        chat.send()
    assert model.key not in refused.value.response.text
    model.script.append(Response(b"<html>Bad gateway</html>", 503))
    with pytest.raises(openai.InternalServerError, match="no JSON"):
        chat.send()
    chat.send()
    assert everything_in(served.memory.user("ming")) == [["Hello there.", "OK."]]


def test_a_stream_that_breaks_off_is_an_error_and_is_not_saved(model, served, client):
    model.script.append(Say("half an answer", break_after=2))
    with pytest.raises(openai.APIError, match="broke off"):
        Chat(client, stream=True).say("Hello there.")
    assert everything_in(served.memory.user("ming")) == [["Hello there."]]


def test_an_endpoint_that_cannot_be_reached_is_a_502(tmp_path):
    memory = Memory(tmp_path / "store", settings=Settings(base_url=dead_url(), embeddings="none"))
    with serving(Agent(memory)) as served, pytest.raises(openai.InternalServerError, match="cannot be reached"):
        Chat(served.openai(ADMIN)).say("Hello there.")


def test_a_client_that_stops_reading_loses_no_answer_and_goes_on_in_its_session(model, served, client):
    gone = threading.Event()
    model.script.append(Say("a long answer", before_piece=lambda count: count and gone.wait(20)))
    chat = Chat(client)
    chat.messages = [{"role": "user", "content": "Tell me."}]
    with client.chat.completions.create(model=NAME, messages=chat.messages, stream=True) as chunks:
        next(chunks)
    gone.set()
    chat.messages.append({"role": "assistant", "content": "a l"})
    chat.say("Go on.")
    assert everything_in(served.memory.user("ming")) == [["Tell me.", "a long answer", "Go on.", "OK."]]


def test_a_picture_reaches_the_model_in_later_rounds_too_and_is_not_stored(model, served, client):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,QUJD"}}
    chat = Chat(client)
    chat.say([picture])
    chat.say([{"type": "text", "text": "And this?"}, picture])
    chat.say("Which is larger?")
    assert model.prompt().count("QUJD") == 2
    assert everything_in(served.memory.user("ming")) == [["", "OK.", "And this?", "OK.", "Which is larger?", "OK."]]


def test_a_secret_reaches_neither_the_store_nor_the_model(model, served, client):
    chat = Chat(client)
    chat.say("My password is hunter2xyz!")
    assert "password" in chat.headers["x-jiyi-warning"]
    chat.say("Thanks.")
    assert "hunter2xyz" not in json.dumps([model.turns, everything_in(served.memory.user("ming"))])
    assert len(served.memory.user("ming").sessions()) == 1


@both_ways
@pytest.mark.parametrize("preamble", [None, "One moment."])
def test_a_tool_call_with_a_mask_in_it_never_reaches_the_client(model, served, client, stream, preamble):
    model.script += [Say(preamble, [("look_up", {"login": ["ming", "[masked password]"]})]), call("look_up", q="help")]
    chat = Chat(client, stream=stream, tools=TOOLS)
    answer = chat.say("Log in. My password is hunter2xyz!")
    assert "No tool was run" in answer and "tool_calls" not in chat.messages[-1]
    chat.say("Then look up the help page.")
    assert json.loads(chat.messages[-1]["tool_calls"][0]["function"]["arguments"]) == {"q": "help"}
    (stored,) = everything_in(served.memory.user("ming"))
    assert stored[1:] == [answer, "Then look up the help page.", ""]


@both_ways
def test_with_no_model_configured_the_offline_model_answers(client, stream):
    assert "郑州" in Chat(client, stream=stream).say("我住在郑州。")
    assert "郑州" in Chat(client, stream=stream).say("我住在哪里？")
    assert [listed.id for listed in client.models.list()] == [client.models.retrieve("offline").id]
    chat = Chat(client, stream=stream, tools=[{"type": "function", "function": {"name": "get_weather"}}])
    chat.say("今天天气怎么样？")
    assert json.loads(chat.messages[-1]["tool_calls"][0]["function"]["arguments"])["city"] == "郑州"


def test_the_models_are_the_configured_one_and_those_that_the_endpoint_lists(model, client, monkeypatch):
    assert [listed.id for listed in client.models.list()] == [NAME]
    monkeypatch.setattr(model, "respond", lambda request: Response({"data": [{"id": "a/b"}, {"id": NAME}]}))
    assert [listed.id for listed in client.models.list()] == [NAME, client.models.retrieve("a/b").id]


def test_with_the_store_down_the_clients_history_is_used_and_a_header_says_so(model, tmp_path):
    (tmp_path / "file").touch()
    with serving(Agent(Memory(tmp_path / "file"))) as served:
        chat = Chat(served.openai(ADMIN))
        chat.say("My locker number is 481.")
        assert chat.say("Which number?") == "OK."
    assert "481" in model.prompt()
    assert "Nothing was saved" in chat.headers["x-jiyi-warning"]


def test_a_long_conversation_is_summarised_and_its_prompt_stays_short(model, served, client):
    chat = Chat(client)
    for number in range(20):
        chat.say(f"Line {number}")
    until(lambda: model.background_calls)
    assert 8 <= len(model.turns[-1]["messages"][1:-1]) / 2 <= 14
    assert [len(stored) for stored in everything_in(served.memory.user("ming"))] == [40]


def test_marks_for_caching_and_a_document_sent_ahead_of_the_question_reach_the_model(model, client):
    def cached(text):
        return {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}

    document = "The lease:\n" + " ".join(f"Clause {n}: the tenant pays." for n in range(1500))
    said = [("system", [cached("Be brief.")]), ("user", document), ("user", [cached("Is it fair?")])]
    client.chat.completions.create(model=NAME, messages=[{"role": role, "content": given} for role, given in said])
    system, first, _, question = (message["content"] for message in model.turns[0]["messages"])
    assert (system[0], first) == (cached("Be brief."), document) and "cache_control" in question[0]


@pytest.mark.parametrize("forgets", [False, True])
def test_a_tools_result_only_extends_the_prompt_unless_something_was_forgotten(model, served, client, forgets):
    ming, messages = served.memory.user("ming"), [{"role": "user", "content": "Look it up."}]
    fact = ming.remember("I live in Leeds.")
    model.script.append(call("look_up"))
    asked = client.chat.completions.create(model=NAME, messages=messages, tools=TOOLS).choices[0].message
    ming.forget(fact.id) if forgets else ming.remember("My name is Ming.")
    messages += [asked, {"role": "tool", "tool_call_id": asked.tool_calls[0].id, "content": "Found."}]
    client.chat.completions.create(model=NAME, messages=messages, tools=TOOLS)
    first, second = (turn["messages"] for turn in model.turns)
    assert (second[: len(first)] == first, "Leeds" in model.prompt()) == (not forgets, not forgets)
