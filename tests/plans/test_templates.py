import json

import pytest

from jiyi import Agent, JiyiError, Memory
from jiyi.plans.templates import Input
from tests.conftest import ROOT
from tests.plans.jobs import is_planning

BRIEF = {
    "when": ["briefing", "简报"],
    "task": {"en": "Brief on {{inputs.topic}}", "zh": "{{inputs.topic}}简报"},
    "inputs": {
        "topic": {"pattern": "briefing on (\\w+)", "ask": {"en": "On what?", "zh": "关于什么？"}, "default": "news"}
    },
    "steps": [
        {"id": "first", "title": "Look", "tool": "look_up", "args": {"key": "{{inputs.topic}}"}},
        {"id": "second", "title": "Look again", "tool": "look_up", "args": {"key": "{{first.value}}!"}},
    ],
}


@pytest.fixture
def with_template(tmp_path, monkeypatch, desk):
    def with_template(text, encoding="utf-8"):
        (folder := tmp_path / "templates").mkdir()
        (folder / "brief.json").write_text(text, encoding=encoding)
        monkeypatch.setenv("JIYI_TEMPLATES", str(folder))
        return Agent(Memory(tmp_path / "store"), tools=desk.tools)

    return with_template


def cities(reply):
    return [call.args["city"] for call in reply.tool_calls]


def test_a_template_needs_no_planning_call(model, meteo, agent):
    reply = agent.ask("Compare the weather in London, Paris and Berlin")
    assert (reply.plan.template, cities(reply), reply.text) == ("compare_weather", ["London", "Paris", "Berlin"], "OK.")
    assert [is_planning(body) for body in model.turns] == [False]


def test_a_missing_city_comes_from_the_conversation_or_else_from_memory(meteo, agent):
    agent.ask("我住在郑州。", "ming", "one")
    assert cities(agent.ask("对比一下上海的天气", "ming", "two")) == ["上海", "郑州"]
    agent.ask("成都天气怎么样？", "ming", "three")
    assert cities(agent.ask("和北京的天气比较一下", "ming", "three")) == ["北京", "成都"]
    assert cities(agent.ask("比较一下杭州和我这里的天气", "ming", "three")) == ["杭州", "郑州"]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Hi Bob, compare the weather in Paris, Texas and London"], ["Paris, Texas", "London"]),
        (["Compare the weather in Tokyo, Hong Kong and Paris"], ["Tokyo", "Hong Kong", "Paris"]),
        (["对比下深圳与杭州的气温"], ["深圳", "杭州"]),
        (["I am torn between Berlin and Paris.", "Compare the weather in these two cities"], ["Berlin", "Paris"]),
    ],
)
def test_the_cities_are_read_as_they_were_meant(meteo, agent, texts, expected):
    replies = [agent.ask(text) for text in texts]
    assert replies[-1].plan.goal.inputs["cities"] == expected


def test_it_asks_three_times_and_then_states_its_defaults(meteo, agent):
    replies = [agent.ask(text) for text in ("Compare the weather", "hmm", "Paris", "I don't know")]
    assert [reply.plan.status for reply in replies] == ["asking"] * 3 + ["done"]
    assert cities(replies[-1]) == ["Paris", "London"]
    assert "I assumed: cities = London" in replies[-1].text


def test_the_user_may_leave_the_choice_or_change_the_subject(meteo, agent):
    agent.ask("比较一下天气")
    assert agent.ask("12*12等于多少？").text.endswith("144")
    assert agent.ask("继续任务").plan.status == "asking"
    assert cities(agent.ask("随便")) == ["北京", "上海"]


def test_a_budget_adds_up_with_no_network_in_the_remembered_currency(agent, memory):
    memory.user("ming").remember("My home currency is CHF")
    reply = agent.ask("Work out my trip budget: hotel 300 EUR, flights 1,450 USD, food 20000 yen.", "ming")
    *costs, total = [step.result for step in reply.plan.steps if step.tool]
    assert [(cost["amount"], cost["from"], cost["to"]) for cost in costs] == [
        (300, "EUR", "CHF"),
        (1450, "USD", "CHF"),
        (20000, "JPY", "CHF"),
    ]
    assert float(total["result"]) == pytest.approx(sum(cost["result"] for cost in costs))
    assert f"Total in CHF: {total['result']}" in reply.text


def test_with_tools_down_the_steps_are_given_as_advice(agent):
    reply = agent.ask("对比一下北京和上海的天气")
    assert reply.plan.status == "failed"
    assert reply.text.endswith("1. 查询北京的天气\n2. 查询上海的天气")


def test_a_template_whose_tool_is_absent_is_passed_over(memory, desk):
    assert Agent(memory, tools=desk.tools).ask("Compare the weather in Rome and Oslo").plan is None


def test_the_template_in_the_docs_runs(meteo, tmp_path, monkeypatch):
    example = (ROOT / "docs" / "plans.md").read_text("utf-8").partition("```json")[2].partition("```")[0]
    (tmp_path / "morning.json").write_text(example, "utf-8")
    monkeypatch.setenv("JIYI_TEMPLATES", str(tmp_path))
    with Memory(tmp_path / "store") as memory:
        reply = Agent(memory).ask("Give me the morning brief for Tokyo.")
    assert (reply.plan.status, reply.tool_calls[1].args) == ("done", {"timezone": "Tokyo"})


@pytest.mark.parametrize("typed", ["Place", " place ", "ｐｌａｃｅ"])
def test_an_input_s_kind_reads_the_same_however_it_was_typed(typed):
    assert Input(kind=typed, default="Leeds").kind == "place"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_users_add_their_own(with_template, desk, encoding):
    agent = with_template(json.dumps(BRIEF, ensure_ascii=False), encoding)
    assert agent.ask("Give me a briefing on otters").plan.goal.task == "Brief on otters"
    assert agent.ask("来一份简报").text == "关于什么？"
    assert agent.ask("熊猫").plan.goal.task == "熊猫简报"
    assert desk.looked_up == ["otters", "OTTERS!", "熊猫", "熊猫!"]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"when": ["("]}, "not a regular expression"),
        ({"stepz": []}, "stepz"),
        ({"task": "{{inputs.nothing}}"}, "no inputs.nothing"),
        ({"steps": [{"id": "a", "title": "A", "tool": "look_up", "args": {"key": "{{a}}"}}]}, "cycle"),
        ({"steps": [{"id": "a", "title": "A", "tool": "look_up", "each": "topic"}]}, "`each`"),
    ],
)
def test_a_faulty_template_is_named_with_its_fault(with_template, change, said):
    with pytest.raises(JiyiError, match=f"template .*brief.*{said}"):
        with_template(json.dumps(BRIEF | change))
