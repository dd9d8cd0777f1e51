"""Each provider, through its own client library."""

import asyncio
import gzip
import json
import sys

import pytest
from langchain_core.tools import StructuredTool

from jiyi import Agent, JiyiError, Memory, Settings
from jiyi.agent.models import configured_model
from tests.agent.test_failures import WAYS, WHO, texts
from tests.loopback.model import (
    NAME,
    NUMBERINGS,
    SIGNED,
    Say,
    call,
    refusal,
    wants_reasoning,
    wants_signatures,
)
from tests.loopback.native import SIGNATURE, Azure, Claude, Gemini, OpenAI
from tests.loopback.server import Response, dead_url
from tests.talk import files_holding


async def _astream(agent, text):
    return "".join([piece async for piece in agent.astream(text, **WHO)])


WAYS = WAYS | {"astream": lambda agent, text: asyncio.run(_astream(agent, text))}
SUMS = [("calculate", {"expression": "17*23"}), ("calculate", {"expression": "2+2"})]
every_way = pytest.mark.parametrize("way", WAYS)


def on(*providers):
    return pytest.mark.parametrize("model", providers, indirect=True)


@on(Claude, Gemini, Azure, OpenAI)
def test_a_provider_is_chosen_by_name_and_calls_tools_with_the_memory(model, agent, memory, tmp_path):
    agent.ask("My locker number is 481.", user="u", session="earlier")
    for way in WAYS.values():
        model.script += [Say(None, SUMS), "391 and 4."]
        assert way(agent, "Do two sums, and tell me my locker number.") == "391 and 4."
        assert "391" in model.prompt() and "481" in model.prompt()
    assert len(model.turns) == 9
    memory.flush()
    assert files_holding(tmp_path, "Private thoughts") == files_holding(tmp_path, SIGNATURE) == []


@on(Claude, Gemini, Azure)
def test_a_providers_failures_name_its_own_variables(model, monkeypatch, memory):
    name, key, url = model.env
    for variable, value, cause in [
        (key, "wrong-key-123456", f"refused the API key.*Check {key}"),
        (key, " ", f"needs {key}"),
        (key, "“quoted”", f"{key} is not valid"),
        (url, "localhost", f"{url} is not valid"),
        (url, dead_url(), f"cannot be reached. Check {url}"),
        (name, model.env[name].replace(NAME, "no-such"), f"was not found.*{url}"),
    ]:
        with monkeypatch.context() as broken, pytest.raises(JiyiError, match=cause) as raised:
            broken.setenv(variable, value)
            Agent(memory, model=Settings.from_env().model_name).ask("hi")
        assert "wrong-key" not in str(raised.value) and "{" not in str(raised.value)


@on(Claude, Gemini, Azure, OpenAI)
def test_a_providers_stream_that_breaks_off_is_not_saved(model, agent, memory):
    model.default = Say("half an answer", break_after=2)
    with pytest.raises(JiyiError, match="broke off"):
        WAYS["stream"](agent, "hi")
    assert texts(memory) == ["hi"]


@on(Claude)
def test_a_providers_missing_package_is_named(model, memory, monkeypatch):
    from langchain.chat_models.base import _get_chat_model_creator

    _get_chat_model_creator.cache_clear()
    monkeypatch.setitem(sys.modules, "langchain_anthropic", None)
    with pytest.raises(JiyiError, match=r"jiyi\[anthropic\]"):
        Agent(memory)


@on(Azure)
def test_an_older_azure_is_not_sent_what_it_does_not_know(model, memory, monkeypatch):
    monkeypatch.setenv("OPENAI_API_VERSION", "2024-06-01")
    assert Agent(memory).ask("hi").text == "OK."


def test_a_second_model_may_be_another_providers(model, monkeypatch):
    with Claude() as claude:
        monkeypatch.setenv("ANTHROPIC_API_KEY", claude.key)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", claude.url)
        configured_model(Settings.from_env(), f"anthropic:{NAME}").invoke("hi")
        assert (len(claude.turns), model.turns) == (1, [])


@pytest.mark.parametrize(
    ("name", "sent"),
    [("gpt-oss:20b",) * 2, ("ft:gpt:org::id",) * 2, ("anthropic:claude",) * 2, ("openai:qwen3:8b", "qwen3:8b")],
)
def test_other_names_with_a_colon_go_to_the_configured_endpoint(model, memory, name, sent):
    with pytest.raises(JiyiError, match="was not found"):
        Agent(memory, model=name).ask("hi")
    assert model.turns[0]["model"] == sent


def test_the_default_model_is_current_and_calls_tools():
    profile = configured_model(Settings(base_url=dead_url())).profile
    assert profile["tool_calling"] and profile.get("status") != "deprecated"


@on(OpenAI)
@pytest.mark.parametrize("way", ["ask", "stream"])
def test_a_model_that_wants_the_responses_api_gets_it_and_nothing_is_stored_there(model, monkeypatch, tmp_path, way):
    monkeypatch.delenv("JIYI_RESPONSES_API")
    model.refuse = lambda _: refusal(400, "To use function tools, use /v1/responses or set reasoning_effort to 'none'.")
    model.script += [Say(None, SUMS), "391."]
    with Memory(tmp_path) as memory:
        assert WAYS[way](Agent(memory), "Sums.") == "391."
    assert [body.get("store") for body in model.turns] == [None, False, False]
    assert SIGNATURE in model.prompt()


@on(OpenAI, Azure)
def test_nothing_is_stored_where_langchain_picks_the_responses_api_by_itself(model, monkeypatch, tmp_path):
    monkeypatch.delenv("JIYI_RESPONSES_API", raising=False)
    monkeypatch.setenv("MODEL_NAME", model.env["MODEL_NAME"].replace(NAME, "gpt-6-luna"))
    with Memory(tmp_path) as memory, pytest.raises(JiyiError, match="does not exist"):
        Agent(memory).ask("hi")
    assert model.requests[0].path.endswith("/responses") and model.turns[0]["store"] is False


@pytest.mark.parametrize("numbering", NUMBERINGS)
@pytest.mark.parametrize("way", ["stream", "astream"])
def test_streamed_calls_are_told_apart_however_they_are_numbered(model, agent, memory, numbering, way):
    model.script += [Say(None, SUMS, pieces=NUMBERINGS[numbering]), "Done."]
    WAYS[way](agent, "Sums.")
    made = memory.user("u").messages("s")[1].tool_calls
    assert [(one.id, one.name, one.args) for one in made] == [("call00000", *SUMS[0]), ("call00001", *SUMS[1])]


@pytest.mark.parametrize("way", ["stream", "astream"])
def test_a_stream_may_end_with_no_reason_or_with_no_done_and_may_be_compressed(model, agent, way):
    chunk = {"choices": [{"index": 0, "delta": {"role": "assistant", "content": "a\u2028b"}, "finish_reason": "stop"}]}
    packed = gzip.compress(b": waiting\r\n\r\ndata:" + json.dumps(chunk, ensure_ascii=False).encode())
    model.script += [Say(None, SUMS, reason=None), Say("Done.", reason=None)]
    model.script.append(Response(chunks=[packed[:30], packed[30:]], headers={"Content-Encoding": "gzip"}))
    assert [WAYS[way](agent, text) for text in ("Sums.", "More.")] == ["Done.", "a\u2028b"]


@every_way
def test_what_a_provider_adds_to_a_call_goes_back_within_the_turn_and_is_not_stored(model, agent, tmp_path, way):
    added = {"reasoning_content": "Private thoughts.", "reasoning_details": [{"type": "encrypted", "data": "e"}]}
    model.refuse = lambda body: wants_signatures(body) or wants_reasoning(body)
    model.script += [Say(None, SUMS, added | {"channel": "analysis"}, signature=SIGNED), "Done."]
    assert WAYS[way](agent, "Sums.") == "Done."
    _, second = model.turns
    calls = second["messages"][-3].pop("tool_calls")
    assert second["messages"][-3] == {"role": "assistant", "content": None} | added
    assert [one.get("extra_content") for one in calls] == [SIGNED["extra_content"], None]
    agent.memory.flush()
    assert files_holding(tmp_path, "Private thoughts") == files_holding(tmp_path, SIGNATURE) == []


def test_reasoning_that_is_streamed_in_pieces_goes_back_whole(model, agent):
    block, sealed = {"type": "reasoning.text", "format": "claude-v1", "index": 0}, {"type": "encrypted", "index": 0}
    details = [block | {"text": "One, "}, block | {"text": "two."}, block | {"signature": "s"}, sealed]
    thoughts = [{"reasoning_details": [one], "reasoning": one.get("text")} for one in details]
    model.script += [Say(None, SUMS, pieces=lambda calls: [*thoughts, {"tool_calls": calls}]), "Done."]
    WAYS["stream"](agent, "Sums.")
    sent = model.turns[1]["messages"][-3]
    assert sent["reasoning"] == "One, two."
    assert sent["reasoning_details"] == [block | {"text": "One, two.", "signature": "s"}, sealed]


def test_a_provider_that_wants_an_earlier_turns_reasoning_is_told_not_to_think(model, agent):
    model.refuse = wants_reasoning
    model.script += [Say(None, SUMS, {"reasoning_content": "Hmm."}), "Done."]
    assert [agent.ask(text, **WHO).text for text in ("Sums.", "Thanks.")] == ["Done.", "OK."]
    assert ["thinking" in body for body in model.turns] == [False, False, False, True]


def test_a_confirmed_call_which_gemini_did_not_sign_in_this_turn_is_taken(model, memory):
    def pay():
        """Pay the bill."""
        return "paid"

    agent = Agent(memory, tools=[StructuredTool.from_function(pay, metadata={"confirm": True})])
    model.refuse = wants_signatures
    model.script += [call("pay"), "It is paid."]
    agent.ask("Pay.", **WHO)
    reply = agent.confirm(True, **WHO)
    assert (reply.text, reply.warnings) == ("It is paid.", [])
