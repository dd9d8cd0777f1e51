"""/v1/responses through the official client, ahead of an endpoint that has that API and of one that lacks it."""

import json

import openai
import pytest
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from openai.types.responses import Response as Typed
from openai.types.responses import ResponseStreamEvent
from pydantic import BaseModel, TypeAdapter

from tests.loopback.model import NAME, NUMBERINGS, SIGNED, Model, Say, call, refusal, wants_signatures
from tests.loopback.native import SIGNATURE, OpenAI
from tests.server.serving import ADMIN, events_of, everything_in
from tests.talk import files_holding

TOOLS = [{"type": "function", "name": "look_up", "parameters": {"type": "object"}, "strict": False}]
PICTURE = {"type": "input_image", "image_url": "data:image/png;base64,QUJD", "detail": "auto"}
both_ways = pytest.mark.parametrize("stream", [False, True])
both_endpoints = pytest.mark.parametrize("model", [Model, OpenAI], indirect=True)
native = pytest.mark.parametrize("model", [OpenAI], indirect=True)


def ask(client, input, stream=False, **fields):
    if not stream:
        return client.responses.create(model="jiyi", input=input, **fields)
    with client.responses.stream(model="jiyi", input=input, **fields) as events:
        pieces = [event.delta for event in events if event.type == "response.output_text.delta"]
        response = events.get_final_response()
    assert "".join(pieces) == response.output_text
    return response


def results(response, *outputs):
    made = [item for item in response.output if item.type == "function_call"]
    pairs = zip(made, outputs, strict=True)
    return [{"type": "function_call_output", "call_id": one.call_id, "output": output} for one, output in pairs]


def stored(served):
    return everything_in(served.memory.user("ming"))


@both_endpoints
@both_ways
def test_a_client_gains_memory(model, served, client, stream):
    model.script += ["Noted, thank you.", "It is 481."]
    assert ask(client, "My locker number is 481.", stream).output_text == "Noted, thank you."
    response = ask(client, "What is my locker number?", stream, instructions="Be brief.")
    assert (response.output_text, response.usage.total_tokens, response.instructions) == (
        "It is 481.",
        118,
        "Be brief.",
    )
    assert "My locker number is 481." in model.prompt() and model.prompt().count("Be brief.") == 1
    assert stored(served)[0] == ["What is my locker number?", "It is 481."]


@both_endpoints
@both_ways
@pytest.mark.parametrize("by_id", [False, True])
def test_a_conversation_with_tools_is_stored_once_whether_it_is_resent_or_named(model, served, client, stream, by_id):
    both = Say("One moment.", [("look_up", {"q": "a"}), ("look_up", {"q": "b"})])
    model.script += ["Hello.", both, call("look_up", q="c"), "All are found.", "You are welcome."]
    history, last = [], None

    def send(new):
        nonlocal last
        history.extend(new)
        previous = {"previous_response_id": last.id} if by_id and last else {}
        last = ask(client, new if by_id else history, stream, tools=TOOLS, **previous)
        history.extend(last.output)

    send([{"role": "user", "content": "Hi."}])
    send([{"role": "user", "content": "Find them."}])
    send(results(last, "a is 1", "b is 2"))
    send(results(last, "c is 3"))
    assert all(model.prompt().count(text) == 1 for text in ("Hello.", "Find them.", "a is 1", "c is 3"))
    send([{"role": "user", "content": "Thanks."}])
    found = ["One moment.", "a is 1", "b is 2", "", "c is 3", "All are found."]
    assert stored(served) == [["Hi.", "Hello.", "Find them.", *found, "Thanks.", "You are welcome."]]


@both_endpoints
@both_ways
def test_a_langchain_agent_works_through_it(model, served, stream):
    def look_up(q: str):
        """Look it up."""
        return "a is 1"

    model.script += [call("look_up", q="a"), "It is 1."]
    chat = ChatOpenAI(
        model="jiyi", base_url=f"{served.url}/v1", api_key=ADMIN, use_responses_api=True, streaming=stream
    )
    assert create_agent(chat, [look_up]).invoke({"messages": ["Find a."]})["messages"][-1].text == "It is 1."
    assert everything_in(served.memory.user("default")) == [["Find a.", "", "a is 1", "It is 1."]]


@both_endpoints
@both_ways
def test_what_is_forgotten_is_gone_from_a_conversation_that_goes_on_by_id(model, served, client, stream):
    first = ask(client, "I live in Leeds.", stream)
    erased = ask(client, "Forget where I live.", stream, previous_response_id=first.id)
    assert len(model.turns) == 1 and erased.output_text
    ask(client, "Where do I live?", stream, previous_response_id=erased.id)
    assert "Leeds" not in model.prompt() and len(stored(served)) == 1


def test_an_erasure_that_is_asked_about_is_made_after_a_yes_that_follows_by_id(model, served, client):
    ask(client, "I live in Leeds.")
    asked = ask(client, "Forget everything about me.")
    assert served.memory.user("ming").profile()
    ask(client, "Yes.", previous_response_id=asked.id)
    assert (served.memory.user("ming").profile(), len(model.turns)) == ({}, 1)


def test_the_same_words_after_the_last_response_are_a_new_round(model, served, client):
    last = ask(client, "Go on.")
    for _ in range(2):
        last = ask(client, "Go on.", previous_response_id=last.id)
    assert stored(served) == [["Go on.", "OK."] * 3] and model.prompt().count("Go on.") == 3


def test_a_space_is_drawn_on_only_with_a_key_that_may_read_it(model, served, client):
    served.memory.space("team").add_document("The hotel limit is 120 a night.", name="handbook.md")
    fields = {"input": "What is the hotel limit?", "extra_headers": {"X-Jiyi-Spaces": "team"}}
    with pytest.raises(openai.PermissionDeniedError):
        ask(client, **fields)
    ask(served.openai(ADMIN), **fields)
    assert len(model.turns) == 1 and "120 a night" in model.prompt()


def test_another_users_response_id_reaches_nothing_of_theirs(model, served, client):
    model.script.append(call("look_up", q="481"))
    theirs, other = ask(client, "My locker number is 481.", tools=TOOLS), served.openai(served.key_of("hong"))
    ask(other, "What did I say?", previous_response_id=theirs.id)
    assert "481" not in model.prompt()
    with pytest.raises(openai.BadRequestError, match="not stored here"):
        ask(other, results(theirs, "found"), previous_response_id=theirs.id)


@both_endpoints
@both_ways
@pytest.mark.parametrize("preamble", [None, "One moment."])
def test_a_call_with_a_mask_in_it_never_reaches_the_client(model, served, client, stream, preamble):
    model.script.append(Say(preamble, [("look_up", {"login": "[masked password]"})]))
    response = ask(client, "Log in. My password is hunter2xyz!", stream, tools=TOOLS)
    assert "No tool was run" in response.output_text and not results(response)
    assert "hunter2xyz" not in model.prompt() and stored(served)[0][1] == response.output_text


@both_endpoints
def test_a_picture_reaches_the_model_in_later_rounds_too(model, served, client):
    history = [{"role": "user", "content": [{"type": "input_text", "text": "What is this?"}, PICTURE]}]
    history += [*ask(client, history).output, {"role": "user", "content": "And its colour?"}]
    ask(client, history)
    assert model.prompt().count("QUJD") == 1
    assert stored(served) == [["What is this?", "OK.", "And its colour?", "OK."]]


@both_endpoints
def test_errors_reach_the_client_and_half_an_answer_is_not_saved(model, served, client):
    model.script += [refusal(429, "Slow down."), Say("half an answer", break_after=2)]
    with pytest.raises(openai.RateLimitError, match="Slow down"):
        ask(client, "Hello there.", stream=True)
    with pytest.raises(openai.APIError, match="broke off"):
        ask(client, "Hello there.", stream=True)
    assert stored(served) == [["Hello there."]]


@native
@both_ways
def test_an_endpoint_that_has_the_api_gets_the_clients_own_tools_and_items_and_stores_none(model, client, stream):
    search = {"type": "web_search_call", "action": {"type": "search", "query": "a"}}
    model.script.append(Say(None, [("look_up", {})], {"items": [search]}))
    fields = {"tools": [{"type": "web_search"}, *TOOLS], "reasoning": {"effort": "high"}, "metadata": {"a": "b"}}
    history = [{"role": "developer", "content": "Be brief."}, {"role": "user", "content": "Find a."}]
    first = ask(client, history, stream, **fields)
    ask(client, [*history, *first.output, *results(first, "a is 1")], stream, **fields)
    sent = dict(model.turns[-1])
    items = sent.pop("input")
    assert sent == fields | {"model": NAME, "store": False} | ({"stream": True} if stream else {})
    kinds = ["developer", "user", "reasoning", "web_search_call", "function_call", "function_call_output"]
    assert [item.get("role", item["type"]) for item in items] == kinds


def test_an_endpoint_that_lacks_the_api_gets_the_same_request_as_a_completion(model, client):
    class City(BaseModel):
        name: str

    model.script.append('{"name": "Leeds"}')
    fields = {"max_output_tokens": 50, "reasoning": {"effort": "low"}, "store": True, "extra_body": {"top_k": 5}}
    response = client.responses.parse(model=NAME, input="A city?", text_format=City, tools=TOOLS, **fields)
    assert response.output_parsed == City(name="Leeds")
    sent = dict(model.turns[0], messages=None)
    assert sent.pop("response_format")["json_schema"]["schema"]["required"] == ["name"]
    assert sent.pop("tools")[0]["function"] == {"name": "look_up", "parameters": {"type": "object"}, "strict": False}
    assert sent == {"model": NAME, "messages": None, "max_tokens": 50, "reasoning_effort": "low", "top_k": 5}


def test_each_event_that_is_made_from_a_completion_is_as_the_client_types_it(model, ming):
    calls = [("look_up", {"q": "a"}), ("look_up", {"q": "b"})]
    model.script.append(Say("One moment.", calls, {"reasoning_content": "Hmm."}, pieces=NUMBERINGS["always 0"]))
    named = events_of(ming.post("/v1/responses", json={"input": "Find them.", "tools": TOOLS, "stream": True}))
    events = TypeAdapter(list[ResponseStreamEvent]).validate_python([data for _, data in named])
    assert [(event.type, event.sequence_number) for event in events] == [(n, i) for i, (n, _) in enumerate(named)]
    assert [json.loads(item.arguments) for item in events[-1].response.output[2:]] == [{"q": "a"}, {"q": "b"}]


def test_an_answer_that_was_cut_short_says_so(model, ming):
    model.script.append(Say("Once upon a", reason="length"))
    response = Typed.model_validate(ming.post("/v1/responses", json={"input": "A story."}).json())
    assert (response.status, response.incomplete_details.reason) == ("incomplete", "max_output_tokens")


@both_ways
def test_what_a_provider_adds_to_a_call_returns_to_it_through_the_client(model, client, stream):
    model.refuse = wants_signatures
    model.script.append(Say(None, [("look_up", {})], {"reasoning_content": "Hmm."}, signature=SIGNED))
    history = [{"role": "user", "content": "Find a."}]
    first = ask(client, history, stream, tools=TOOLS)
    ask(client, [*history, *first.output, *results(first, "a is 1")], stream, tools=TOOLS)
    step = model.turns[1]["messages"][-2]
    assert step["reasoning_content"] == "Hmm." and SIGNATURE in str(step["tool_calls"])
    assert (
        ask(client, results(first, "a is 1"), stream, tools=TOOLS, previous_response_id=first.id).output_text == "OK."
    )


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"tools": [{"type": "web_search"}]}, "'web_search' needs an endpoint that has the Responses API"),
        ({"input": [{"type": "item_reference", "id": "msg_1"}]}, "'item_reference' needs"),
        ({"input": [{"type": "reasoning"}]}, "holds no message"),
        ({"input": [{"role": "narrator"}]}, "input"),
        ({"input": []}, "input"),
        ({"previous_response_id": "resp_0123"}, "not stored here"),
        ({"previous_response_id": "resp_jiyi_0_é"}, "not stored here"),
        ({"conversation": "conv_1"}, "`conversation` is not supported"),
        ({"background": True}, "`background` is not supported"),
    ],
)
def test_what_cannot_be_served_is_refused_with_its_cause_and_nothing_is_stored(model, served, ming, fields, said):
    refused = ming.post("/v1/responses", json={"input": "Hello there."} | fields)
    assert refused.status_code in (400, 422) and said in refused.json()["error"]["message"]
    assert (model.requests, stored(served)) == ([], [])


@both_ways
def test_with_no_model_configured_the_offline_model_answers(client, stream):
    ask(client, "我住在郑州。", stream)
    assert "郑州" in ask(client, "我住在哪里？", stream).output_text
    (made,) = ask(client, "今天天气怎么样？", stream, tools=[{"type": "function", "name": "get_weather"}]).output
    assert json.loads(made.arguments)["city"] == "郑州"


class Said(BaseModel):
    text: str


def passing_on(body):
    last = (body.get("messages") or body["input"])[-1]["content"]
    return json.dumps({"text": last.partition("of your answer:]\n")[2]})


@both_endpoints
def test_a_client_that_wants_json_gets_memorys_own_answer_in_that_shape(model, served, client, tmp_path):
    history = [{"role": "user", "content": "I live in Leeds."}]
    history += [*ask(client, history).output, {"role": "user", "content": "Forget where I live."}]
    model.script.append(passing_on)
    erased = client.responses.parse(model="jiyi", input=history, text_format=Said, tools=TOOLS)
    assert "Lives in Leeds" in erased.output_parsed.text and model.turns[-1]["tool_choice"] == "none"
    ask(
        client, [*history, {"role": "assistant", "content": erased.output_text}, {"role": "user", "content": "Thanks."}]
    )
    assert "Leeds" not in model.prompt() and files_holding(tmp_path, "Leeds") == []
    assert [len(session) for session in stored(served)] == [6]


@pytest.mark.parametrize("is_shown", [True, False])
def test_a_yes_counts_only_if_the_json_held_the_question(model, served, client, is_shown):
    ask(client, "我住在郑州。")
    model.script.append(passing_on if is_shown else '{"text": "Hello."}')
    asked = client.responses.parse(model="jiyi", input="忘掉关于我的一切", text_format=Said)
    ask(client, "确认", previous_response_id=asked.id)
    assert bool(served.memory.user("ming").profile()) != is_shown


@both_endpoints
def test_a_picture_in_a_tools_result_reaches_the_model(model, client):
    model.script.append(call("look_up"))
    first = ask(client, "Take a screenshot.", tools=TOOLS)
    output = [{"type": "input_text", "text": "Taken."}, PICTURE]
    ask(client, results(first, output), tools=TOOLS, previous_response_id=first.id)
    assert "QUJD" in model.prompt()
