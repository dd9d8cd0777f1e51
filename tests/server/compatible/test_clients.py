"""What other clients and other providers need of /v1."""

import json
from urllib.parse import quote

import openai
import pytest
from langchain_openai import OpenAIEmbeddings

from jiyi import Agent, Memory, Settings
from tests.loopback.embeddings import Endpoint, Topics
from tests.loopback.model import NAME, NUMBERINGS, SIGNED, Say, wants_reasoning
from tests.loopback.native import Azure, Claude, Gemini
from tests.loopback.server import Response
from tests.server.serving import ADMIN, Chat, everything_in, ok, serving

TOOLS = [{"type": "function", "function": {"name": "look_up"}}]
CALLS = [("look_up", {"q": "a"}), ("look_up", {"q": "b"})]
ORIGIN = {"Origin": "http://localhost:5173"}


def test_with_the_admins_key_the_safety_identifier_names_the_user(model, served, client):
    admin = served.openai(ADMIN)
    Chat(admin, safety_identifier="ann").say("I live in Leeds.")
    admin.responses.create(model=NAME, input="I live in York.", safety_identifier="bob")
    Chat(admin, safety_identifier="ann", user="cat").say("I live in Bath.")
    Chat(client, safety_identifier="ann").say("I live in Ely.")
    cities = {name: served.memory.user(name).profile().get("city") for name in ("ann", "bob", "cat", "ming", "default")}
    assert cities == {"ann": "Leeds", "bob": "York", "cat": "Bath", "ming": "Ely", "default": None}


@pytest.mark.parametrize("model", [Claude, Gemini, Azure], indirect=True)
def test_a_named_provider_is_reached_at_its_compatible_address(model, client):
    for name in ("jiyi", model.env["MODEL_NAME"], client.models.list().data[0].id):
        reply = client.chat.completions.create(model=name, messages=[{"role": "user", "content": "Hello."}])
        assert reply.choices[0].message.content == "OK."


def test_embeddings_pass_through_with_nothing_added_or_stored(tmp_path):
    with Endpoint() as endpoint:
        settings = Settings(base_url=f"{endpoint.url}/v1", api_key="right", extra_body={"a": 1}, embeddings="none")
        with serving(Agent(Memory(tmp_path / "store", settings=settings))) as served:
            embedder = OpenAIEmbeddings(base_url=f"{served.url}/v1", api_key=ADMIN, check_embedding_ctx_length=False)
            assert embedder.embed_query("tea") == Topics().embed_query("tea")
            assert endpoint.requests[0].body.keys() == {"input", "model", "encoding_format"}
            with pytest.raises(openai.BadRequestError, match="batch size"):
                embedder.embed_documents(["tea"] * 11)
            assert served.client().post("/v1/embeddings", json={"input": ["tea"]}).status_code == 401
            assert served.memory.users() == []


def test_embeddings_with_no_endpoint_say_what_to_set(client):
    with pytest.raises(openai.NotFoundError, match="MODEL_BASE_URL"):
        client.embeddings.create(model="any", input="tea")


def test_a_page_of_any_origin_may_call_v1_with_a_key_and_nothing_else(served, ming):
    asking = ORIGIN | {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization,x-a"}
    keyless, body = served.client(), {"messages": [{"role": "user", "content": "Hello."}], "stream": True}
    preflight = keyless.options("/v1/chat/completions", headers=asking)
    assert preflight.status_code == 200 and "authorization" in preflight.headers["access-control-allow-headers"]
    for caller, status in ((ming, 200), (keyless, 401)):
        reply = caller.post("/v1/chat/completions", json=body, headers=ORIGIN)
        assert (reply.status_code, reply.headers["access-control-allow-origin"]) == (status, "*")
        assert "access-control-allow-credentials" not in reply.headers
    for reply in (keyless.options("/api/facts", headers=asking), ming.get("/api/facts", headers=ORIGIN)):
        assert "access-control-allow-origin" not in reply.headers


@pytest.mark.parametrize("numbering", NUMBERINGS)
def test_streamed_calls_are_stored_apart_however_they_are_numbered(model, served, client, numbering):
    model.script.append(Say(None, CALLS, pieces=NUMBERINGS[numbering], reason=None))
    Chat(client, "s", stream=True, tools=TOOLS).say("Find them.")
    made = served.memory.user("ming").messages("s")[1].tool_calls
    assert [(one.id, one.name, one.args) for one in made] == [("call00000", *CALLS[0]), ("call00001", *CALLS[1])]


@pytest.mark.parametrize("body", [[{"error": {"message": "No."}}], {"error": "No."}, {"detail": "No."}])
def test_an_errors_reason_is_where_the_client_looks_for_it(model, client, body):
    model.script.append(Response(body, 400))
    with pytest.raises(openai.BadRequestError) as refused:
        Chat(client).say("Hello.")
    assert refused.value.body["message"] == "No."


@pytest.fixture
def reasoned(model, served, ming):
    """A history with a round of tool calls, as a client keeps it whose provider reasons."""
    model.refuse = wants_reasoning
    model.script += [
        Say(None, CALLS[:1], {"reasoning_content": "They live in Leeds."}, signature=SIGNED),
        Say("Found.", extra={"reasoning_content": "That will do."}),
    ]
    history = []

    def send(headers=None, **message):
        history.append(message)
        reply = served.admin.post("/v1/chat/completions", json={"messages": history, "user": "ming"}, headers=headers)
        history.append(ok(reply)["choices"][0]["message"])
        return history

    ok(ming.post("/api/messages", json={"messages": [{"role": "user", "content": "I live in Leeds."}]}))
    send(role="user", content="Find a.")
    send(role="tool", tool_call_id=history[-1]["tool_calls"][0]["id"], content="a is 1")
    return send


def test_reasoning_that_a_client_sends_back_is_passed_on_in_later_turns_and_not_stored(model, served, reasoned):
    for text in ("Thanks.", "Goodbye."):
        history = reasoned(role="user", content=text)
        assert model.turns[-1]["messages"][2:5] == [history[1] | {"content": ""}, *history[2:4]]
    assert len(model.turns) == 4
    assert "will do" not in str(everything_in(served.memory.user("ming")))


@pytest.mark.parametrize("owner", ["user", "space"])
def test_reasoning_that_may_quote_something_forgotten_is_left_out(model, served, reasoned, owner):
    served.memory.space("ming").add_document("The office is in Leeds.", name="office.md")
    getattr(served.memory, owner)("ming").forget(about="Leeds")
    spaces = {"X-Jiyi-Spaces": "ming"} if owner == "space" else {}
    assert reasoned(spaces, role="user", content="Thanks.")[-1]["content"] == "OK."
    assert "They live in Leeds" not in json.dumps(model.turns[2:]) and model.turns[-1]["thinking"] == {
        "type": "disabled"
    }


def test_a_header_gives_a_turn_its_metadata(model, served, client):
    def send(text, header):
        client.responses.create(model=NAME, input=text, extra_headers={"X-Jiyi-Metadata": header})

    send("The kettle leaks.", quote('{"app": "客服"}'))
    for bad in ("{", "[1]", "%ff"):
        with pytest.raises(openai.BadRequestError, match=r"(?i)metadata"):
            send("The tap drips.", bad)
    found = served.memory.user("ming").messages(where={"app": "客服"})
    assert [message.text for message in found] == ["The kettle leaks.", "OK."] and len(model.turns) == 1


def test_the_name_jiyi_is_found_as_the_configured_model(model, client):
    assert client.models.retrieve("jiyi").id == NAME
