import io
import json

import pytest

from jiyi import Agent, Memory
from jiyi.formats import export
from jiyi.plans import list_plans
from tests.formats.samples import load
from tests.plans.jobs import JOB, plan, states, step
from tests.talk import files_holding, say

KEY = "sk-proj-Zq81LmXw93PbVt72KdRy64Hs"


def exported(memory):
    export(memory, file := io.BytesIO(), user="ming")
    return file.getvalue()


def test_a_secret_is_passed_on_but_never_stored(model, worker, desk, tmp_path):
    desk.values = {"a": {"api_key": KEY}, KEY: f"Welcome, {KEY}."}
    model.script += [plan(step("a"), step("b", key="{{a.api_key}}"))]
    assert worker.ask(JOB).plan.status == "done"
    assert desk.looked_up == ["a", KEY]
    assert not files_holding(tmp_path / "store", KEY)


def test_a_step_never_runs_with_a_mask_in_the_place_of_its_value(model, worker, desk):
    desk.values["a"] = {"api_key": KEY}
    model.script += [plan(step("a"), step("mail", "send", text="Hi"), step("b", after=["mail"], key="{{a.api_key}}"))]
    worker.ask(JOB)
    found = worker.ask("yes").plan
    assert (found.steps[-1].error, desk.looked_up) == ("masked", ["a"])


def test_a_confirmed_step_gets_the_real_secret_and_the_store_does_not(model, worker, desk, tmp_path):
    desk.values["a"] = {"api_key": KEY}
    model.script += [plan(step("a"), step("mail", "send", text="{{a.api_key}}"))]
    worker.ask(JOB)
    assert (worker.ask("yes").plan.status, desk.sent) == ("done", [KEY])
    assert not files_holding(tmp_path / "store", KEY)


def test_an_incognito_turn_stores_no_plan_and_sends_nothing(model, worker, desk, memory):
    model.script += [plan(step("a"), step("mail", "send", text="Hi"))]
    reply = worker.ask(JOB, "ming", incognito=True)
    assert (states(reply.plan), reply.pending) == ({"a": "done", "mail": "failed"}, [])
    assert list_plans(memory.user("ming")) == []


@pytest.mark.parametrize("what", [{"about": "Quillon"}, {"session": "one"}, {"everything": True}])
def test_forgetting_erases_the_plan(model, worker, desk, memory, tmp_path, what):
    desk.values["a"] = {"name": "Quillon"}
    model.script += [plan(step("a")), "Done.", plan(step("b"))]
    worker.ask(JOB, "ming", "one")
    worker.ask(JOB, "ming", "two")
    memory.user("ming").forget(**what)
    assert [found.session for found in list_plans(memory.user("ming"))] == ([] if "everything" in what else ["two"])
    assert not files_holding(tmp_path / "store", "Quillon")


def test_a_plan_that_is_forgotten_while_a_step_runs_stops_and_is_not_written_back(
    model, worker, desk, memory, tmp_path
):
    desk.during["Quillon"] = lambda: memory.user("ming").forget(about="Quillon")
    model.script += [plan(step("a", key="Quillon"), step("b", after=["a"]))]
    reply = worker.ask("Look up Quillon, then look up b.", "ming")
    assert (reply.plan, desk.looked_up, list_plans(memory.user("ming"))) == (None, ["Quillon"], [])
    assert not files_holding(tmp_path / "store", "Quillon")


def test_a_result_that_comes_after_any_forgetting_is_not_stored(model, worker, desk, memory, tmp_path):
    ming = memory.user("ming")
    say(ming, "Quillon is a lovely word.", session="old")
    desk.values["a"] = "Quillon"
    desk.during["a"] = lambda: ming.forget(about="Quillon")
    model.script += [plan(step("a"), step("b", key="{{a}}")), "It is Quillon."]
    reply = worker.ask(JOB, "ming")
    assert (reply.text, reply.plan.status) == ("It is Quillon.", "done")
    assert [(one.state, one.kept) for one in list_plans(ming)[0].steps] == [("done", False)] * 2
    assert not files_holding(tmp_path / "store", "Quillon")


def test_plans_survive_an_export_and_go_on_elsewhere(model, worker, desk, memory, tmp_path):
    model.script += [plan(step("x")), "Done.", plan(step("a"), step("mail", "send", text="{{a.value}}"))]
    worker.ask(JOB, "other")
    worker.ask(JOB, "ming", "odd\ud83d")
    first = exported(memory)
    with Memory(tmp_path / "second") as second:
        assert not load(second, first).skipped
        assert exported(second) == first
        load(second, first)
        assert len(list_plans(second.user("ming"))) == 1
        agent = Agent(second, tools=desk.tools)
        assert agent.resume("p1", "ming").pending
        agent.ask("yes", "ming", "odd\ud83d")
        assert (desk.looked_up, desk.sent) == (["x", "a"], ["A"])
        second.user("ming").forget(about="The job")
        load(second, first)
        assert list_plans(second.user("ming")) == []


@pytest.mark.parametrize("change", [{"parent": "a"}, {"after": ["nowhere"]}, {"state": "lost"}])
def test_a_damaged_plan_in_an_export_is_skipped(model, worker, memory, tmp_path, change):
    model.script += [plan(step("a"))]
    worker.ask(JOB, "ming")
    data = json.loads(exported(memory))
    next(record for record in data["records"] if record["type"] == "plan")["steps"][0] |= change
    with Memory(tmp_path / "second") as second:
        assert load(second, json.dumps(data).encode()).skipped == {"malformed": 1}


@pytest.mark.parametrize("mark", ["[masked key]", "[forgotten]"])
def test_a_plan_that_copies_a_mask_is_sent_back_to_the_model(model, worker, desk, mark):
    model.script += [plan(step("a", key=mark)), plan(step("b"))]
    assert (worker.ask(JOB).plan.status, desk.looked_up) == ("done", ["b"])
