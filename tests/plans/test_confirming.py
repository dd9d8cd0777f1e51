from datetime import UTC, datetime, timedelta

import pytest

from jiyi import Agent, Memory
from jiyi.plans import cancel_plan, list_plans
from tests.loopback.relay import Relay
from tests.plans.jobs import JOB, plan, states, step

SENDING = plan(step("a"), step("mail", "send", text="Got {{a.value}}"), step("b", after=["mail"]), step("c"))


@pytest.fixture
def asked(model, worker):
    model.script += [SENDING]
    return worker.ask(JOB, "ming", "one")


def test_a_step_waits_for_a_yes_while_the_others_run(asked, memory, desk):
    assert states(asked.plan) == {"a": "done", "mail": "pending", "b": "pending", "c": "done"}
    assert (asked.plan.status, [call.args for call in asked.pending]) == ("confirming", [{"text": "Got A"}])
    assert ('send(text="Got A")' in asked.text, desk.sent) == (True, [])
    restarted = Agent(memory, tools=desk.tools)
    assert restarted.confirm(True, "ming", "one").plan.status == "done"
    restarted.ask("yes", "ming", "one")
    assert (desk.sent, sorted(desk.looked_up)) == (["Got A"], ["a", "b", "c"])


def test_a_no_cancels_the_plan(asked, worker, desk):
    assert (worker.ask("no", "ming", "one").plan.status, desk.sent) == ("cancelled", [])


def test_another_reply_drops_the_call_and_going_on_asks_again(asked, worker, desk):
    worker.ask("What is a lemur?", "ming", "one")
    worker.ask("yes", "ming", "one")
    assert worker.ask("Continue the plan", "ming", "one").pending
    assert desk.sent == []
    worker.ask("yes", "ming", "one")
    assert desk.sent == ["Got A"]


def test_a_yes_in_each_of_two_sessions_runs_the_step_once(asked, worker, desk):
    assert worker.ask("继续", "ming", "two").pending
    worker.ask("yes", "ming", "two")
    assert "was not run" in worker.ask("yes", "ming", "one").text
    assert desk.sent == ["Got A"]


def test_a_yes_does_not_run_a_step_of_a_cancelled_plan(asked, worker, desk, memory):
    cancel_plan(memory.user("ming"), asked.plan.id)
    assert "was not run" in worker.ask("yes", "ming", "one").text
    assert desk.sent == []


def test_a_late_yes_is_asked_for_again(model, desk, tmp_path):
    now = [datetime(2026, 6, 1, tzinfo=UTC)]
    with Memory(tmp_path / "store", clock=lambda: now[0]) as memory:
        agent = Agent(memory, tools=desk.tools)
        model.script += [SENDING]
        agent.ask(JOB)
        now[0] += timedelta(hours=1)
        assert (bool(agent.ask("yes").pending), desk.sent) == (True, [])


def test_a_new_plan_may_not_repeat_a_call_that_has_had_its_effect(model, worker, desk):
    desk.broken.add("b")
    model.script += [plan(step("mail", "send", text="Hi"), step("b", after=["mail"]))]
    worker.ask(JOB)
    model.script += [plan(step("again", "send", text="Hi")), plan(step("c"))]
    reply = worker.ask("yes")
    assert (reply.plan.status, reply.pending, desk.sent) == ("done", [], ["Hi"])


@pytest.mark.parametrize(
    "marks",
    [
        (b"INSERT INTO plans",),
        (b"INSERT INTO plans", b"COMMIT\0"),
        (b"UPDATE plans",),
        (b"UPDATE pending_calls",),
        (b"UPDATE pending_calls", b"COMMIT\0"),
        (b"UPDATE pending_calls", b"UPDATE plans"),
    ],
    ids=["storing it", "that commit", "a step's start", "the yes", "the yes's commit", "taking it up"],
)
def test_a_plan_and_its_yes_outlast_a_lost_connection(model, desk, cluster, tmp_path, marks):
    with Relay(cluster) as relay, Memory(relay.new_store()) as memory:
        memory.users()
        agent = Agent(memory, tools=desk.tools)
        model.script += [SENDING]
        relay.break_at(*marks, how="request")
        asked, done = agent.ask(JOB), agent.ask("yes")
        assert (relay.marks, asked.warnings, done.warnings) == ([], [], [])
        assert (desk.sent, sorted(desk.looked_up)) == (["Got A"], ["a", "b", "c"])
        assert [one.status for one in list_plans(memory.user("default"))] == ["done"]
    assert list((tmp_path / "cache").rglob("*.lock")) == []
