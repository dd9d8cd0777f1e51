import asyncio
import json

import pytest

from jiyi import Agent, JiyiError, Memory
from jiyi.text.tokens import count_tokens
from tests.loopback.model import Say, refusal
from tests.loopback.server import Response, dead_url
from tests.talk import files_holding, say

WHO = {"user": "u", "session": "s"}
WAYS = {
    "ask": lambda agent, text: agent.ask(text, **WHO).text,
    "aask": lambda agent, text: asyncio.run(agent.aask(text, **WHO)).text,
    "stream": lambda agent, text: "".join(agent.stream(text, **WHO)),
}


def texts(memory):
    return [message.text for message in memory.user("u").messages("s")]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("OPENAI_API_KEY", "wrong-key-123456", "refused the API key.*OPENAI_API_KEY"),
        ("MODEL_NAME", "no-such", "no-such .* was not found.*MODEL_NAME"),
        ("MODEL_BASE_URL", None, "cannot be reached.*MODEL_BASE_URL"),
    ],
)
def test_a_failure_is_one_line_and_asking_again_stores_the_question_once(
    model, monkeypatch, tmp_path, way, variable, value, cause
):
    with monkeypatch.context() as broken:
        broken.setenv(variable, value or dead_url())
        with Memory(tmp_path) as memory:
            with pytest.raises(JiyiError, match=cause) as raised:
                WAYS[way](Agent(memory), "I live in Leeds.")
            assert (texts(memory), memory.user("u").profile()) == (["I live in Leeds."], {"city": "Leeds"})
            assert memory.user("u").traces()[0].details["error"] == str(raised.value)
    assert "\n" not in str(raised.value) and "wrong-key" not in str(raised.value)
    assert files_holding(tmp_path, "wrong-key") == []
    with Memory(tmp_path) as memory:
        assert WAYS[way](Agent(memory), "I live in Leeds.") == "OK."
        assert texts(memory) == ["I live in Leeds.", "OK."]
    assert model.prompt().count("I live in Leeds.") == 1


def test_unanswered_questions_stay_in_the_window_and_any_of_them_can_be_retried(model, agent, memory):
    model.script += ["", ""]
    for text in ("first", "second"):
        with pytest.raises(JiyiError, match="empty answer"):
            agent.ask(text, **WHO)
    agent.ask("first", **WHO)
    assert "second" in model.prompt()
    assert texts(memory) == ["first", "OK.", "second"]


def test_the_same_words_after_an_answer_are_a_new_round(model, agent, memory):
    agent.ask("again", **WHO)
    agent.ask("again", **WHO)
    assert texts(memory) == ["again", "OK."] * 2


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Say("<think>only thoughts</think>"), "empty answer"),
        (Say(None, extra={"reasoning_content": "only thoughts"}), "empty answer"),
        (refusal(429, "Slow down"), "rate limit"),
        (refusal(503, "Overloaded"), r"failed \(503: Overloaded\)"),
        (Response([{"error": {"code": 400, "message": "No such field."}}], 400), r"\(400: No such field\)"),
        (Response({"error": "No such field."}, 400), r"\(400: No such field\)"),
        (Response({"detail": "No such field."}, 400), r"\(400: No such field\)"),
        (Response({"detail": [{"loc": ["body"], "msg": "No such field."}]}, 422), r"\(422: No such field\)"),
        (Response({"error": {"message": "Provider error", "metadata": {"raw": "No such field."}}}, 400), "No such"),
        (Response({"code": 7, "why": "No such field."}, 400), "No such field"),
        (Response(b"No such field.", 400), r"\(400: No such field\)"),
        (Response(b"<html>\n<h1>Sign in</h1>"), "no usable answer"),
        (Response({"choices": []}), "no usable answer"),
    ],
)
def test_a_reply_that_is_no_answer_is_an_error(model, agent, memory, reply, cause):
    model.default = reply
    with pytest.raises(JiyiError, match=cause):
        agent.ask("hi", **WHO)
    assert texts(memory) == ["hi"]


def test_a_silent_model_times_out(model, monkeypatch, tmp_path):
    monkeypatch.setenv("JIYI_MODEL_TIMEOUT", "0.2")
    model.default = lambda _: model.closing.wait() and "late"
    with Memory(tmp_path) as memory, pytest.raises(JiyiError, match="did not answer in time"):
        Agent(memory).ask("hi")


@pytest.mark.parametrize(
    "error",
    [
        {"message": "This model's maximum context length is 2048 tokens. However, you requested more."},
        {"message": "InternalError.Algo.InvalidParameter: Range of input length should be [1, 2048]"},
        {"message": "the request is too large", "type": "exceed_context_size_error", "n_ctx": 2048},
        {"message": "Too long.", "code": "context_length_exceeded"},
    ],
)
def test_an_overflow_shrinks_the_prompt_and_is_retried(model, agent, memory, error):
    say(memory.user("u"), *(f"part {n} " + "word " * 280 for n in range(8)), answer="ok")
    model.refuse = lambda body: count_tokens(json.dumps(body["messages"])) > 2048 and Response({"error": error}, 400)
    reply = agent.ask("and?", **WHO)
    assert (reply.text, len(model.turns)) == ("OK.", 2)
    assert "part 7" in model.prompt() and "JIYI_BUDGET" in reply.warnings[0]
    assert texts(memory).count("and?") == 1


def test_an_overflow_is_retried_only_once(model, agent):
    model.default = refusal(400, "maximum context length is 10 tokens")
    with pytest.raises(JiyiError, match="Lower JIYI_BUDGET"):
        agent.ask("hi", **WHO)
    assert len(model.turns) == 2


@pytest.mark.parametrize(
    ("refused", "message"),
    [
        (lambda body: "temperature" in body, "Unsupported value: 'temperature' does not support 0.2 with this model."),
        (lambda body: "stream_options" in body, "stream_options: Extra inputs are not permitted"),
        (lambda body: body.get("enable_thinking") is not False, "enable_thinking must be set to false"),
        (lambda body: "tools" in body, "gemma does not support tools"),
    ],
)
def test_what_a_provider_refuses_is_not_sent_again(model, agent, refused, message):
    model.refuse = lambda body: refused(body) and refusal(400, message)
    assert [WAYS["stream"](agent, text) for text in ("one", "two")] == ["OK.", "OK."]
    assert len(model.turns) == 3


def test_a_server_that_refuses_tools_as_its_own_failure_is_asked_without(model, agent):
    model.refuse = lambda body: "tools" in body and refusal(500, "tools param requires --jinja flag")
    assert agent.ask("one").text == "OK."


def test_a_refusal_that_its_remedy_does_not_cure_ends(model, agent):
    model.default = refusal(400, "bad temperature")
    with pytest.raises(JiyiError, match="bad temperature"):
        agent.ask("hi")
    assert len(model.turns) == 2


def test_extra_body_fields_are_sent(model, monkeypatch, tmp_path):
    monkeypatch.setenv("JIYI_EXTRA_BODY", '{"top_k": 5}')
    with Memory(tmp_path) as memory:
        Agent(memory).ask("hi")
    assert model.turns[0]["top_k"] == 5


@pytest.mark.parametrize("way", WAYS)
def test_the_environments_proxy_is_used(model, monkeypatch, tmp_path, way):
    monkeypatch.setenv("MODEL_BASE_URL", f"{dead_url()}/v1")
    monkeypatch.setenv("HTTP_PROXY", model.url)
    with Memory(tmp_path) as memory:
        assert WAYS[way](Agent(memory), "hi") == "OK."


@pytest.mark.parametrize("way", WAYS)
def test_a_socks_proxy_for_other_hosts_is_no_obstacle(model, monkeypatch, tmp_path, way):
    monkeypatch.setenv("ALL_PROXY", dead_url().replace("http", "socks5"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Memory(tmp_path) as memory:
        assert WAYS[way](Agent(memory), "hi") == "OK."
