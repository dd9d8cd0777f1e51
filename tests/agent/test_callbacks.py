"""`config=`: a caller's callbacks see all that a turn leads to."""

import asyncio
from itertools import repeat

import pytest
from langchain.agents import create_agent
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.runnables import RunnableConfig
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

from jiyi import Agent, JiyiError, Memory, MemoryMiddleware
from tests.loopback.model import call
from tests.plans.jobs import JOB, Desk, plan, step


async def gathered(stream):
    return "".join([piece async for piece in stream])


WAYS = {
    "ask": lambda agent, text, **more: agent.ask(text, **more).text,
    "aask": lambda agent, text, **more: asyncio.run(agent.aask(text, **more)).text,
    "stream": lambda agent, text, **more: "".join(agent.stream(text, **more)),
    "astream": lambda agent, text, **more: asyncio.run(gathered(agent.astream(text, **more))),
}


class Calls(BaseCallbackHandler):
    def __init__(self):
        self.seen = []

    def on_chat_model_start(self, *_, tags, metadata, **__):
        self.seen.append(("jiyi:background" in tags, "mine" in tags, metadata.get("app")))


def within(run):
    return [run, *(inner for child in run.child_runs for inner in within(child))]


@pytest.mark.parametrize("way", WAYS)
def test_a_turn_is_one_run_with_its_plan_its_tools_and_its_model_calls(model, memory, way, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    collector = RunCollectorCallbackHandler()
    model.script += [plan(step("a"), step("b")), call("look_up", key="c"), "Done."]
    config = {"callbacks": [collector], "run_name": "support"}
    assert WAYS[way](Agent(memory, tools=Desk().tools), JOB, config=config) == "Done."
    (run,) = collector.traced_runs
    kinds = [one.run_type for one in within(run)]
    assert (run.name, run.inputs, kinds.count("llm")) == ("support", {"input": JOB}, 3)
    assert [one.name for one in within(run) if one.run_type == "tool"] == ["look_up"] * 3


def test_callbacks_see_no_secret_and_a_tool_sees_the_configurable(model, memory):
    def tenant(config: RunnableConfig) -> str:
        """Whose it is."""
        return config["configurable"]["tenant"]

    collector = RunCollectorCallbackHandler()
    model.script.append(call("tenant"))
    config = {"callbacks": [collector], "configurable": {"tenant": "acme"}}
    reply = Agent(memory, tools=[tenant]).ask("My password is hunter2xyz!", config=config)
    assert "acme" in reply.tool_calls[0].result
    assert not any("hunter2xyz" in f"{run.inputs}{run.outputs}" for run in within(collector.traced_runs[0]))


@pytest.mark.parametrize("way", ["ask", "astream", "middleware"])
def test_the_background_call_has_the_callers_config_and_is_not_streamed(model, agent, memory, way):
    calls, shown = Calls(), ""
    config = {"callbacks": [calls], "tags": ["mine"], "metadata": {"app": "desk"}, "configurable": {"user_id": "u"}}
    graph = create_agent(agent.model, [], middleware=[MemoryMiddleware(memory)])
    for number in range(6):
        if way == "middleware":
            for piece, _ in graph.stream({"messages": f"Line {number}"}, config, stream_mode="messages"):
                shown += piece.text
        else:
            shown += WAYS[way](agent, f"Line {number}", config=config)
        memory.flush()
    assert calls.seen == [(False, True, "desk")] * 6 + [(True, True, "desk")]
    assert shown == "OK." * 6 and not model.background_calls[0].get("stream")


@pytest.mark.parametrize("way", ["ask", "middleware"])
def test_a_memorys_own_model_is_called_under_the_callers_config_too(model, tmp_path, way):
    calls, cheap = Calls(), GenericFakeChatModel(messages=repeat('{"facts": []}'))
    config = {"callbacks": [calls], "tags": ["mine"], "configurable": {"user_id": "u"}}
    with Memory(tmp_path / "own", model=cheap) as memory:
        agent = Agent(memory)
        graph = create_agent(agent.model, [], middleware=[MemoryMiddleware(memory)])
        for text in (f"I finished chapter {number} today." for number in range(6)):
            agent.ask(text, config=config) if way == "ask" else graph.invoke({"messages": text}, config)
            memory.flush()
    assert calls.seen.count((True, True, None)) == 1 and not model.background_calls


def test_a_confirmed_call_is_seen_too(model, memory):
    def pay() -> str:
        """Pay."""
        return "paid"

    pay.metadata = {"confirm": True}
    agent, collector = Agent(memory, tools=[pay]), RunCollectorCallbackHandler()
    model.script.append(call("pay"))
    agent.ask("Pay it.")
    agent.confirm(True, config={"callbacks": [collector]})
    assert "pay" in [run.name for run in within(collector.traced_runs[0])]


def test_a_config_that_is_no_dict_is_refused_before_anything_is_stored(agent, memory):
    with pytest.raises(JiyiError, match="config must be a dict"):
        agent.ask("Hello.", config=[Calls()])
    assert memory.users() == []
