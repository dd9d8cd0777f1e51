import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from jiyi import Agent, JiyiError, Memory
from jiyi.errors import StoreError
from jiyi.plans import Plan, cancel_plan, get_plan, list_plans
from tests.loopback.model import refusal
from tests.plans.jobs import JOB, given, is_planning, plan, states, step

CHAIN = plan(step("a"), step("b", after=["a"]), step("c", after=["b"]))


def test_ready_steps_run_at_once_and_feed_their_results_on(model, worker, desk):
    meeting = threading.Barrier(2, timeout=10)
    desk.during = {"a": meeting.wait, "b": meeting.wait}
    both = {"id": "both", "title": "Both", "steps": [step("a"), step("b")]}
    model.script += [plan(both, step("c", key="{{both.value}} and {{a.value}}"))]
    found = worker.ask(JOB).plan
    assert desk.looked_up[2:] == ["A, B and A"]
    assert [(one.id, one.parent, one.state) for one in found.steps] == [
        ("both", None, "done"),
        ("a", "both", "done"),
        ("b", "both", "done"),
        ("c", None, "done"),
    ]


def test_a_step_with_no_tool_is_worked_out_by_the_model(model, worker, desk):
    model.script += [plan(step("a"), step("pick", None, ["a"]), step("b", key="{{pick}}")), "chosen", "Done."]
    assert "".join(worker.stream(JOB)) == "Done."
    assert desk.looked_up == ["a", "chosen"]
    assert '\\"value\\": \\"A\\"' in model.prompt(1)


def test_a_result_that_looks_like_a_reference_stays_text(model, worker, desk):
    desk.values["a"] = "{{b.value}}"
    model.script += [
        plan(step("a"), step("b"), step("c", after=["b"], key="{{a}} {{inputs.x}}"), inputs={"x": "{{b}}"})
    ]
    worker.ask(JOB)
    assert desk.looked_up[-1] == "{{b.value}} {{b}}"


def test_a_failure_replans_only_what_depends_on_it(model, worker, desk):
    desk.broken.add("b")
    model.script += [
        plan(step("a"), step("b"), step("c", key="{{b.value}}"), step("d", after=["a"])),
        plan(step("b", key="spare"), step("c", key="{{b.value}}{{a.value}}")),
    ]
    found = worker.ask(JOB).plan
    asked = given(model)
    assert [[one["id"] for one in asked[part]] for part in ("kept", "failed", "dropped")] == [["a", "d"], ["b"], ["c"]]
    assert sorted(desk.looked_up) == ["SPAREA", "a", "b", "d", "spare"]
    assert (found.status, [one.error for one in found.steps if one.replaced]) == ("done", ["not_found"])


def test_a_field_that_a_result_lacks_is_named_to_the_planner(model, worker, desk):
    model.script += [plan(step("a"), step("b", key="{{a.colour}}")), plan(step("b", key="{{a.value}}"))]
    assert worker.ask(JOB).plan.status == "done"
    assert "no colour; it has value" in given(model)["failed"][0]["result"]


def test_replanning_is_bounded_and_the_steps_left_are_given_as_advice(model, worker, desk):
    desk.broken.add("a")
    model.default = lambda body: CHAIN if is_planning(body) else "It did not work."
    reply = worker.ask(JOB)
    assert (reply.plan.status, reply.plan.replans, desk.looked_up) == ("failed", 2, ["a"] * 3)
    assert reply.text.endswith("1. Step a\n2. Step b\n3. Step c")
    desk.broken.clear()
    assert worker.ask("Try again.").plan.status == "done"


def test_a_model_that_fails_at_the_end_does_not_cost_the_results(model, worker):
    model.script += [plan(step("a")), refusal(400, "No.")]
    reply = worker.ask(JOB)
    assert ('{"value": "A"}' in reply.text, "refused" in reply.warnings[0]) == (True, True)


def test_with_memory_down_the_plan_runs_unsaved(model, desk, tmp_path):
    (tmp_path / "file").touch()
    model.script += [CHAIN]
    reply = Agent(Memory(tmp_path / "file"), tools=desk.tools).ask(JOB)
    assert (reply.plan.id, reply.plan.status, desk.looked_up) == ("", "done", ["a", "b", "c"])
    assert "Nothing was saved" in reply.warnings[0]


def test_a_store_that_fails_in_mid_plan_costs_only_a_warning(model, worker, desk, memory, monkeypatch):
    def broken(**_):
        raise StoreError("The disk is full.")

    desk.during["a"] = lambda: monkeypatch.setattr(memory._services.database, "write", broken)
    model.script += [CHAIN]
    reply = worker.ask(JOB)
    assert (reply.plan.status, desk.looked_up) == ("done", ["a", "b", "c"])
    assert any("progress was not saved" in warning for warning in reply.warnings)


def test_a_stream_shows_each_change_of_the_plan(model, worker):
    model.script += [plan(step("a"), step("b", after=["a"]))]
    seen = [list(states(event).values()) for event in worker.stream(JOB).events() if isinstance(event, Plan)]
    assert seen[:4] == [["pending", "pending"], ["running", "pending"], ["done", "pending"], ["done", "running"]]
    assert seen[-1] == ["done", "done"]


def test_each_finished_step_is_stored_and_a_second_run_starts_nothing(model, worker, desk, memory, tmp_path):
    begun, go = desk.stall("b")
    model.script += [CHAIN]
    with ThreadPoolExecutor() as pool, Memory(tmp_path / "store") as same:
        first = pool.submit(worker.ask, JOB, "ming")
        assert begun.wait(20)
        other = Agent(same, tools=desk.tools)
        told = other.ask("How far did we get?", "ming", "new")
        assert (told.plan.status, states(told.plan)) == ("running", {"a": "done", "b": "running", "c": "pending"})
        assert '[x] Step a: {"value": "A"}' in told.text
        assert "being run elsewhere" in other.ask("continue", "ming", "new").text
        go.set()
        assert first.result().plan.status == "done"
    assert desk.looked_up == ["a", "b", "c"]
    assert not list(tmp_path.glob("**/running/*"))


def test_a_cancelled_plan_starts_no_further_step(model, worker, desk, memory):
    ming = memory.user("ming")
    desk.during["a"] = lambda: cancel_plan(ming, "p1")
    model.script += [CHAIN]
    assert "cancelled" in worker.ask(JOB, "ming").text
    assert worker.resume("p1", "ming").plan.status == "cancelled"
    assert (desk.looked_up, states(get_plan(ming, "p1"))["a"]) == (["a"], "done")


def test_another_user_cannot_reach_a_plan(model, worker, memory):
    model.script += [CHAIN]
    worker.ask(JOB, "ming")
    for reach in (get_plan, cancel_plan, lambda user, id: worker.resume(id, user.id)):
        with pytest.raises(JiyiError, match="no plan with the id"):
            reach(memory.user("other"), "p1")
    assert worker.ask("Continue plan p1", "other").text == "You have no plan p1."


def test_an_async_caller_who_leaves_pauses_the_plan(model, worker, desk, memory, tmp_path):
    begun, go = desk.stall("b")
    model.script += [CHAIN]

    async def leave_and_return():
        asking = asyncio.create_task(worker.aask(JOB, "ming"))
        await asyncio.to_thread(begun.wait, 20)
        asking.cancel()
        while list_plans(memory.user("ming"))[0].status != "paused" or any(tmp_path.glob("**/running/*")):
            await asyncio.sleep(0.02)
        go.set()
        return await worker.aresume("p1", "ming")

    assert asyncio.run(leave_and_return()).plan.status == "done"
    assert desk.looked_up == ["a", "b", "b", "c"]


def test_continue_means_the_story_while_a_story_is_being_told(model, worker, desk):
    desk.broken.add("b")
    model.script += [CHAIN, '{"steps": []}']
    worker.ask(JOB, "ming", "one")
    desk.broken.clear()
    worker.ask("Tell me a story.", "ming", "one")
    for text in ("continue", "继续", "Continue the story.", "Where were we?", "go on"):
        assert worker.ask(text, "ming", "one").plan is None
    assert worker.ask("Continue the plan.", "ming", "one").plan.status == "done"
    assert worker.ask("continue", "ming", "one").plan is None
    assert worker.ask("continue", "ming", "two").plan is None
    assert desk.looked_up == ["a", "b", "b", "c"]


def test_a_request_about_a_thing_is_not_taken_for_one_about_its_plan(model, worker):
    model.script += [
        plan(step("a"), task="Place the order"),
        "Placed.",
        plan(step("b", "send", text="x"), task="A flight"),
    ]
    worker.ask(JOB, "ming", "one")
    worker.ask(JOB, "ming", "two")
    for text in ("What's the status of the order?", "Cancel my flight"):
        assert worker.ask(text, "ming", "three").plan is None
    assert worker.ask("Cancel the flight plan", "ming", "three").plan.status == "cancelled"


def test_an_agent_that_lacks_the_tools_leaves_the_plan_for_one_that_has_them(model, worker, desk, memory):
    desk.broken.add("a")
    model.script += [CHAIN, '{"steps": []}']
    worker.ask(JOB, "ming")
    desk.broken.clear()
    assert Agent(memory).resume("p1", "ming").plan.steps[0].error == "unknown_tool"
    assert worker.resume("p1", "ming").plan.status == "done"


def test_with_no_plan_a_question_about_progress_goes_to_the_model(model, worker):
    assert worker.ask("How far did we get?").text == "OK."
