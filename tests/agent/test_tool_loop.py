import asyncio
import json
import threading

import pytest
from langchain.tools import ToolRuntime
from langchain_core.tools import StructuredTool, tool

from benchmarks.tool_picking.__main__ import catalogue
from jiyi import Agent, JiyiError, Memory
from jiyi.agent.tool_loop import MAX_STEPS
from jiyi.settings import Settings
from jiyi.text.tokens import count_tokens
from jiyi.tools.results import success
from tests.loopback.model import Say, call

MEMORY_TOOLS = {"record_to_memory", "retrieve_from_memory", "forget_from_memory"}


@pytest.fixture(params=["sync", "async"])
def ask(request):
    return lambda agent, text: agent.ask(text) if request.param == "sync" else asyncio.run(agent.aask(text))


def square(n: int) -> int:
    """Square a number."""
    return n * n


def shown(body):
    return {each["function"]["name"] for each in body["tools"]} - MEMORY_TOOLS


def last_result(body):
    return json.loads(body["messages"][-1]["content"])


def test_only_the_listed_tools_are_shown_and_run_and_errors_are_corrected(model, memory, ask):
    model.script += [call("calculate", expression="3*3"), call("square", n="three"), call("square", n=3), "Nine."]
    results = [json.loads(made.result) for made in ask(Agent(memory, tools=[square]), "3²?").tool_calls]
    assert [result["error"]["code"] for result in results[:2]] == ["unknown_tool", "invalid_input"]
    assert results[2] == last_result(model.turns[-1]) == {"ok": True, "data": 9}
    assert shown(model.turns[0]) == {"square"}


@pytest.mark.parametrize("name", ["read_more", "record_to_memory"])
def test_a_tool_cannot_take_the_name_of_one_of_the_agents_own(memory, name):
    with pytest.raises(JiyiError, match="Rename yours"):
        Agent(memory, tools=[tool(name)(square)])


def test_async_tools_and_tools_that_take_the_runtime_work(model, memory, ask):
    async def whose(runtime: ToolRuntime) -> str:
        return runtime.tool_call_id

    model.script.append(call("whose"))
    (made,) = ask(Agent(memory, tools=[whose]), "Go.").tool_calls
    assert json.loads(made.result)["data"] == made.id


def test_the_calls_of_one_step_run_together(model, memory, ask):
    together = threading.Barrier(12, timeout=20)

    def meet(n: int):
        together.wait()
        return n

    model.script.append(Say(None, [("meet", {"n": n}) for n in range(12)]))
    assert [made.result for made in ask(Agent(memory, tools=[meet]), "Go.").tool_calls] == [*map(success, range(12))]


def test_a_hung_tool_does_not_hold_up_the_turn(model, monkeypatch, ask):
    monkeypatch.setenv("JIYI_TOOL_TIMEOUT", "0.1")
    released = threading.Event()

    def hang():
        released.wait()

    model.script += [call("hang"), "It is down."]
    with Memory("store") as memory:
        assert ask(Agent(memory, tools=[hang]), "Go.").text == "It is down."
    released.set()
    assert last_result(model.turns[-1])["error"]["code"] == "timeout"


@pytest.mark.parametrize("each_step", [1, 5])
def test_the_same_call_is_stopped_at_its_third_time(model, memory, each_step):
    ran = []

    def look(a: int, b: int):
        ran.append(a)
        return "the needle"

    model.default = Say(None, [("look", {"a": 1, "b": 2})] * each_step)
    model.script.append(call("look", b=2, a=1))
    reply = Agent(memory, tools=[look]).ask("Go.")
    assert len(ran) == 2 and len(model.turns) <= 4
    assert "same tool call" in reply.text and reply.text.endswith("- look: the needle")


def test_at_the_step_limit_the_user_gets_what_was_found(model, memory):
    model.script += [call("square", n=n) for n in range(10, 30)]
    reply = Agent(memory, tools=[square]).ask("一直算下去")
    assert len(reply.tool_calls) == MAX_STEPS
    assert "目前查到的是" in reply.text and "- square: 100\n- square: 121" in reply.text


def test_a_return_direct_tool_answers_unless_it_fails(model, memory):
    model.script += [call("square", n="x"), call("square", n=4)]
    assert Agent(memory, tools=[tool(return_direct=True)(square)]).ask("Go.").text == "16"


def test_a_large_result_is_cut_and_can_be_read_to_its_end(model, memory):
    text, pages = "".join(f'第{n}行 "line"\n' for n in range(1000)), []

    def read_on(body):
        result = last_result(body)
        pages.append(result["data"])
        assert count_tokens(body["messages"][-1]["content"]) <= 2000 and "read_more" in shown(body)
        more = result.get("more")
        return call("read_more", result=more["result"], offset=more["offset"]) if more else "Read."

    model.script.append(call("dump"))
    model.default = read_on
    assert Agent(memory, tools=[StructuredTool.from_function(lambda: text, name="dump", description="Dump.")]).ask(
        "Go."
    )
    assert "".join(pages) == text and len(pages) > 4


def test_a_place_in_a_large_result_can_be_looked_for_but_only_in_its_turn(model, memory):
    def dump():
        return [{"row": n, "text": "Needle" if n == 40_000 else "hay"} for n in range(50_000)]

    agent = Agent(memory, tools=[dump])
    model.script += [call("dump"), lambda b: call("read_more", result=last_result(b)["more"]["result"], find="needle")]
    found = agent.ask("Go.").tool_calls[1]
    assert '"row": 40000' in json.loads(found.result)["data"]
    model.script.append(call("read_more", **found.args))
    assert json.loads(agent.ask("Again.", "other").tool_calls[0].result)["error"]["code"] == "not_found"


@pytest.mark.parametrize(("count", "seen"), [(8, 8), (9, 6)])
def test_more_than_eight_tools_are_picked_from(model, memory, ask, count, seen):
    ask(Agent(memory, tools=catalogue()[:count]), "给老板发封邮件")
    names = {each["function"]["name"] for each in model.turns[0]["tools"]}
    assert len(names - MEMORY_TOOLS) == seen and names >= {"send_email", *MEMORY_TOOLS}
    assert ("find_tools" in names) == (count > 8)


def test_the_model_can_ask_for_other_tools_and_a_follow_up_keeps_the_one_used(model, memory):
    agent = Agent(memory, tools=catalogue())
    model.script += [call("find_tools", query="cooking"), call("find_recipe", dish="soup")]
    agent.ask("What is the weather?")
    agent.ask("And another?")
    assert ["find_recipe" in shown(body) for body in model.turns] == [False, True, True, True]
    assert "run_sql" in last_result(model.turns[1])["data"]["others"]


@pytest.mark.parametrize("way", ["sync", "async"])
def test_a_stream_tells_when_a_call_starts_and_ends(model, memory, way):
    async def gather(stream):
        return [event async for event in stream.events()]

    agent = Agent(memory, tools=[square])
    model.script += [Say("Hm.", [("square", {"n": 3})]), "9"]
    events = list(agent.stream("Go.").events()) if way == "sync" else asyncio.run(gather(agent.astream("Go.")))
    assert [getattr(event, "result", event) for event in events] == ["Hm.", None, success(9), "\n\n9"]


def test_the_offline_model_finds_a_tool_that_it_was_not_shown(memory):
    reply = Agent(memory, tools=catalogue()).ask("send_email run_sql read_file add_todo get_news. What is 12*12?")
    assert [made.name for made in reply.tool_calls] == ["find_tools", "calculate"]
    assert "144" in reply.text


def test_the_offline_model_words_the_start_of_a_cut_result():
    def get_weather(city: str, days: int = 3):
        day = {"conditions": "Rain", "code": 61, "min_c": 15.0, "max_c": 24.0, "precip_pct": 80}
        now = {"time": "2026-06-01T14:00", "conditions": "Cloudy", "code": 2, "temp_c": 21.5, "wind_kmh": 9.4}
        return {"place": city, "now": now, "days": [{"date": f"2026-06-{n:02}", **day} for n in range(1, 29)]}

    with Memory("store", settings=Settings(budget=2000, embeddings="none")) as memory:
        text = Agent(memory, tools=[get_weather]).ask("What is the weather in Paris?").text
    assert "21.5" in text and "only its start" in text and "{" not in text
