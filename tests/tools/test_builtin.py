import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.utils.function_calling import convert_to_openai_tool

from jiyi.settings import Settings
from jiyi.tools import builtin_tools

ARGUMENTS = {
    "get_weather": ["city", "days"],
    "get_current_time": ["timezone"],
    "convert_currency": ["amount", "from_currency", "to_currency"],
    "calculate": ["expression"],
}


@pytest.fixture
def tools(meteo, frankfurter):
    return builtin_tools(Settings(weather_url=meteo.url, geocoding_url=meteo.url, rates_url=frankfurter.url))


def test_the_model_sees_four_tools_and_no_dummy(tools):
    shown = [convert_to_openai_tool(tool)["function"] for tool in tools]
    assert [(tool["name"], list(tool["parameters"]["properties"])) for tool in shown] == list(ARGUMENTS.items())


def test_building_loads_no_data_and_no_certificates():
    script = """
import ssl, sys
from jiyi.settings import Settings
from jiyi.tools import builtin_tools
ssl.create_default_context = None
builtin_tools(Settings.from_env())
print(sorted({"babel", "currency_converter", "opencc"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.strip() == "[]"


def test_tools_run_under_asyncio_and_keep_chinese_readable(tools):
    async def all_at_once():
        inputs = ["郑州", {}, {"amount": 1, "from_currency": "$", "to_currency": "€"}, "1+1"]
        return await asyncio.gather(*(tool.ainvoke(given) for tool, given in zip(tools, inputs, strict=True)))

    results = asyncio.run(all_at_once())
    assert [json.loads(result)["ok"] for result in results] == [True] * 4
    assert "郑州" in results[0]


def test_threads_each_get_their_own_answer(tools):
    cities = ["郑州", "Leeds", "上海", "Paris"] * 4
    with ThreadPoolExecutor(8) as pool:
        assert [json.loads(result)["data"]["place"] for result in pool.map(tools[0].invoke, cities)] == cities


@pytest.mark.parametrize(
    ("name", "arguments", "field"),
    [
        ("get_weather", {}, "city"),
        ("get_weather", " ", "city"),
        ("get_weather", "长" * 101, "city"),
        ("get_weather", {"city": "Leeds", "days": "soon"}, "days"),
        ("get_current_time", {"timezone": ["UTC"]}, "timezone"),
        ("get_current_time", {"city": "Tokyo"}, "city"),
        ("convert_currency", "100", "from_currency"),
    ],
)
def test_a_bad_argument_is_named(call, name, arguments, field):
    error = call(name, arguments)["error"]
    assert error["code"] == "invalid_input"
    assert field in error["message"]


ODD_TEXT = st.text("北京市区州中国 ,，(/+8a.\0\ud800\n", max_size=10) | st.text(max_size=10)


@pytest.mark.parametrize("name", ARGUMENTS)
@given(st.data())
def test_no_argument_makes_a_tool_raise(call, meteo, name, data):
    values = ODD_TEXT | st.floats() | st.integers() | st.none()
    arguments = {field: data.draw(values) for field in ARGUMENTS[name]}
    assert set(call(name, arguments, meteo=meteo)) in ({"ok", "data"}, {"ok", "error"})


def test_a_models_calls_come_back_as_results_even_when_refused(tools):
    class Scripted(GenericFakeChatModel):
        def bind_tools(self, *_, **__):
            return self

    asked = [("get_current_time", {}), ("get_weather", {"city": "Leeds"}), ("calculate", {})]
    calls = [{"name": name, "args": arguments, "id": name} for name, arguments in asked]
    model = Scripted(messages=iter([AIMessage("", tool_calls=calls), AIMessage("Done.")]))
    messages = create_agent(model, tools).invoke({"messages": ["Go."]})["messages"]
    assert [json.loads(message.content)["ok"] for message in messages if message.type == "tool"] == [True, True, False]
