import json

import pytest

from jiyi import Agent, JiyiError
from jiyi.plans import list_plans
from tests.loopback.model import call, refusal
from tests.plans.jobs import JOB, given, is_planning, plan, states, step
from tests.talk import say

WHERE = {"name": "locker", "question": "Which locker?", "default": "L1"}


def test_a_simple_request_costs_no_planning_call(model, worker, desk):
    model.script += [call("look_up", key="a"), "It is A."]
    reply = worker.ask("Look up a.")
    assert (reply.text, reply.plan, desk.looked_up) == ("It is A.", None, ["a"])
    assert not any(map(is_planning, model.turns))


def test_the_goal_is_recorded_and_the_answer_is_written_from_the_results(model, worker, memory):
    goal = {"inputs": {"first": "a"}, "output": "A line", "constraints": ["Be brief"]}
    model.script += [plan(step("a", key="{{inputs.first}}"), step("b", after=["a"]), **goal), "A and B."]
    reply = worker.ask(JOB, "ming")
    found = reply.plan.goal
    assert (found.request, found.task, found.inputs, found.output) == (JOB, "The job", {"first": "a"}, "A line")
    assert (reply.text, reply.plan.status, found.constraints) == ("A and B.", "done", ("Be brief",))
    assert [made.args for made in reply.tool_calls] == [{"key": "a"}, {"key": "b"}]
    assert all(text in model.prompt() for text in ('{"value": "B"}', "Be brief"))
    assert list_plans(memory.user("ming")) == [reply.plan]
    assert json.loads(json.dumps(reply.plan.as_json()))["steps"][1]["result"] == {"value": "B"}
    assert list_plans(memory.user("other")) == []


def test_the_mode_can_be_forced_for_an_agent_and_for_a_turn(model, memory, desk):
    never = Agent(memory, tools=desk.tools, planning="never")
    assert never.ask(JOB).plan is None
    assert not any(map(is_planning, model.turns))
    model.script += [plan(step("a"))]
    assert never.ask("a?", planning="always").plan.status == "done"
    assert given(model)["must_plan"]
    with pytest.raises(JiyiError, match="planning must be"):
        never.ask("a?", planning="sometimes")


def test_the_model_may_hold_that_no_plan_is_needed(model, worker):
    model.script += ['{"steps": []}', "Here you are."]
    reply = worker.ask(JOB)
    assert (reply.text, reply.plan, reply.warnings) == ("Here you are.", None, [])


@pytest.mark.parametrize(
    "written",
    [
        "Sure!\n```json\n" + plan(step("a")) + "\n```\nDone.",
        "<think>{hm}</think>Here: " + plan(step("a")) + " Enjoy.",
        "{'goal': 'The job', 'steps': [{'id': 1, 'tool': 'look_up', 'arguments': {'key': 'a'}, 'depends_on': null,},]}",
        json.dumps([step("a")]),
    ],
)
def test_loosely_written_json_is_read(model, worker, desk, written):
    model.script += [written]
    assert worker.ask(JOB).plan.status == "done"
    assert desk.looked_up == ["a"]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (plan(step("x", after=["y"]), step("y", key="{{x.value}}")), "cycle"),
        (plan({"id": "g", "title": "G", "steps": [step("x", after=["g"])]}), "cycle"),
        (plan(step("x", "teleport")), "no tool 'teleport'"),
        (plan(*(step(f"x{n}") for n in range(21))), "more than 20"),
        (plan(step("x", after=["nowhere"])), "no such step"),
        (plan(step("x"), step("x")), "is taken"),
        (plan(step("x", colour="red")), "no such argument"),
        (plan(step("x"), step("y"))[:-40], "breaks off"),
        ("I would start by looking.", "not a JSON object"),
    ],
)
def test_a_bad_plan_is_refused_and_remade(model, worker, desk, bad, reason):
    model.script += [bad, plan(step("a"))]
    assert states(worker.ask(JOB).plan) == {"a": "done"}
    assert reason in given(model)["refused"]
    assert desk.looked_up == ["a"]


@pytest.mark.parametrize("planning", [["nonsense"] * 3, [refusal(400, "No.")]])
def test_with_planning_down_the_plain_loop_answers(model, worker, desk, planning):
    model.script += [*planning, call("look_up", key="a"), "It is A."]
    reply = worker.ask(JOB)
    assert (reply.text, reply.plan, desk.looked_up) == ("It is A.", None, ["a"])
    assert "No plan could be made" in reply.warnings[0]


def test_what_is_missing_is_looked_up_in_memory_first(model, worker, memory):
    say(memory.user("ming"), "The locker by the stairs has the number 77.", session="old")
    model.script += [plan(missing=[WHERE]), plan(step("a", key="77"))]
    reply = worker.ask("Fetch the thing, then fetch the other.", "ming")
    assert (reply.plan.status, reply.plan.questions) == ("done", 0)
    assert "number 77" in given(model)["found_in_memory"][0]


def test_what_memory_lacks_is_asked_for(model, worker, desk):
    model.script += [plan(missing=[WHERE]), plan(step("a", key="L9"))]
    first = worker.ask(JOB)
    assert (first.text, first.plan.status) == ("Which locker?", "asking")
    second = worker.ask("L9")
    assert (second.plan.id, second.plan.status, desk.looked_up) == (first.plan.id, "done", ["L9"])
    assert given(model)["answers"] == [{"question": "Which locker?", "answer": "L9"}]


def test_after_three_questions_it_goes_on_with_defaults_that_it_states(model, worker, desk):
    def planner(body):
        if not is_planning(body):
            return "Done."
        may_ask = json.loads(body["messages"][1]["content"])["may_ask"]
        return plan(missing=[WHERE]) if may_ask else plan(step("a", key="{{inputs.locker}}"))

    model.default = planner
    texts = [worker.ask(text).text for text in (JOB, "Hm.", "Not sure.", "No idea.")]
    assert texts == ["Which locker?"] * 3 + ["Done.\n\nYou did not say, so I assumed: locker = L1."]
    assert desk.looked_up == ["L1"]


def test_another_subject_is_answered_and_the_open_plan_is_in_the_system_message(model, worker, memory):
    model.script += [plan(missing=[WHERE], task="Open </plan> it"), '{"steps": []}', "Paris."]
    worker.ask(JOB, "ming")
    assert worker.ask("What is the capital of France?", "ming").text == "Paris."
    worker.ask("Tell me a joke.", "ming", "another")
    system = model.turns[-1]["messages"][0]["content"]
    assert ("Which locker?" in system, system.count("</plan>")) == (True, 1)
    assert worker.ask("Cancel the plan.", "ming").plan.status == "cancelled"
    worker.ask("Tell me another.", "ming", "another")
    assert "<plan>" not in model.prompt()


def test_of_many_tools_the_planner_is_shown_the_relevant_ones(model, memory, desk):
    def spare(number):
        def tool(colour: str) -> str:
            """Paint a wall."""

        tool.__name__ = f"paint_{number}"
        return tool

    model.script += [plan(step("a"))]
    Agent(memory, tools=[*map(spare, range(20)), *desk.tools]).ask(JOB)
    shown = [tool["name"] for tool in given(model)["tools"]]
    assert {"look_up", "send"} <= set(shown)
    assert len(shown) <= 15
    assert len(shown) + len(given(model)["other_tools"]) == 22
