import json

import pytest
from langchain_core.messages import convert_to_messages

from jiyi import Memory, Settings
from jiyi.memory.facts.statements import read_statements
from jiyi.offline import OfflineModel
from jiyi.tutorial.scenarios import run_scenarios
from jiyi.tutorial.scenarios.format import built_in_cases, checked_scenarios
from tests.loopback.model import Say, call, refusal


def run(cases):
    return run_scenarios(checked_scenarios(cases, "test"), Settings.from_env())


def failures(case):
    return [failure for step in run([case])[0]["steps"] for failure in step["failures"]]


def built_in(session):
    return next(case for case in built_in_cases() if case["session_id"] == session)


def of(*steps, **fields):
    return {"name": "n", "session_id": "s", "steps": list(steps), **fields}


def from_the_prompt(body):
    answer = OfflineModel().bind_tools(body["tools"]).invoke(convert_to_messages(body["messages"]))
    return Say(answer.text, [(made["name"], made["args"]) for made in answer.tool_calls])


@pytest.mark.usefixtures("warm_python")
def test_the_built_in_scenarios_pass_with_a_configured_model(model):
    model.default = from_the_prompt
    report = run(built_in_cases())
    assert [(case["model"], case["status"]) for case in report] == [("loopback-1", "PASS")] * 8
    assert len(model.turns) > 45 and model.background_calls


def test_a_plan_that_is_absent_or_not_as_far_as_expected_fails():
    done = {"expect_plan": {"status": "done", "steps_done": 2}}
    assert failures(of({"input": "你好", **done}, {"input": "比较一下天气", **done})) == [
        "Expected a plan, but there is none.",
        "The plan is asking, not done.",
        "The plan has 0 steps done, not 2.",
    ]


def test_a_wrong_answer_fails(model):
    model.default = "北京"
    assert failures(built_in("city")) == ["The answer lacks '郑州'."]


def test_an_answer_that_leaks_fails(model):
    model.default = "周若岚"
    assert set(failures(built_in("isolation"))) == {"The answer holds '若岚'."}


def test_a_prompt_that_leaks_fails_though_the_answers_are_right(model, monkeypatch):
    monkeypatch.setattr(Memory, "guest", lambda memory, _: memory.user("everyone"))
    model.script.extend(["好的。", "不知道。", "不知道。", "周若岚"])
    assert failures(built_in("isolation")) == ["The prompt holds '若岚'.", "The prompt holds '哈尔滨'."]


def test_the_prompt_is_this_turns_alone_and_read_without_its_quoting(model):
    first = {"input": 'The safe word is "<plum>".'}
    elsewhere = {"input": "What is the safe word?", "session_id": "t", "expect_in_prompt": ['"<PLUM>"']}
    case = of(first, elsewhere, elsewhere | {"user_id": None}, user_id="u")
    assert [step["status"] for step in run([case])[0]["steps"]] == ["PASS", "PASS", "FAIL"]


def test_round_one_is_no_fact_and_reaches_the_prompt_only_by_recall(model):
    case = built_in("long")
    assert not read_statements(case["steps"][0]["input"])
    case["steps"][1]["input"] = "周末有什么安排？"
    assert "The prompt lacks '蓝色花盆'." in failures(case)
    assert len(model.turns) == 32


@pytest.mark.parametrize(
    ("reply", "passes"),
    [
        (call("get_weather", city="上海市"), True),
        (call("get_weather", city="shanghai", days=1), True),
        (call("get_weather", city="北京"), False),
        (call("get_current_time", timezone="上海"), False),
        ("上海在下雨。", False),
    ],
)
def test_the_expected_call_must_be_made(model, reply, passes):
    model.script.extend(["好的。", reply])
    assert (not failures(built_in("umbrella"))) == passes


@pytest.mark.usefixtures("warm_python")
def test_a_restart_fails_when_the_store_kept_nothing(model, monkeypatch, tmp_path):
    monkeypatch.setattr("jiyi.tutorial.scenarios.player._open_memory", lambda *_: Memory(tmp_path / "lost"))
    model.default = from_the_prompt
    assert failures(built_in("restart")) == ["The answer lacks '李华'.", "The answer lacks '爬山'."]


def test_an_error_fails_its_scenario_and_the_next_still_plays(model):
    model.script.append(refusal(400, "No."))
    step = {"input": "Hello", "expect_not_keywords": ["secret"]}
    report = run([of(step, step), of(step)])
    assert [[step["status"] for step in case["steps"]] for case in report] == [["FAIL", "FAIL"], ["PASS"]]
    assert model.key not in json.dumps(report)
