import threading

import pytest

from jiyi import Agent
from tests.loopback.model import Say, call
from tests.plans.jobs import JOB, Desk, plan, step
from tests.server.serving import everything_in, ok, serving, until


def test_a_stoppable_turn_ends_with_its_stream_and_frees_the_session(model, served, ming):
    release = threading.Event()
    model.script += [Say("Once upon a time", before_piece=lambda count: count == 2 and release.wait(30)), "Short."]
    with ming.stream("POST", "/api/chat", json={"text": "A story.", "stream": True, "stoppable": True}) as response:
        assert next(response.iter_lines()) == "event: text"
    try:
        assert ok(ming.post("/api/chat", json={"text": "A story."}, timeout=10))["text"] == "Short."
    finally:
        release.set()
    assert everything_in(served.memory.user("ming")) == [["A story.", "Short."]]


def test_the_counts_of_changes_tell_a_write_from_an_erasure(ming):
    counts = [ok(ming.get("/api/changes"))]
    fact = ok(ming.post("/api/facts", json={"text": "I live in Leeds."}))
    counts.append(ok(ming.get("/api/changes")))
    ok(ming.post("/api/forget", json={"id": fact["id"]}))
    counts.append(ok(ming.get("/api/changes")))
    assert counts[0]["writes"] < counts[1]["writes"] < counts[2]["writes"]
    assert counts[0]["erasures"] == counts[1]["erasures"] < counts[2]["erasures"]


@pytest.fixture
def desk():
    return Desk()


@pytest.fixture
def stopping(model, memory, desk):
    """A function that sends a message, stops its turn once `begun` is set, lets `go` be set, and waits for the end."""
    with serving(Agent(memory, tools=desk.tools)) as served:
        ming = served.as_user("ming")

        def stop(text, begun, go):
            with ming.stream("POST", "/api/chat", json={"text": text, "stream": True, "stoppable": True}):
                assert begun.wait(20)
                assert ok(ming.get("/api/pending"))["answering"]
            ok(ming.get("/api/me"))  # By now the server has seen the line close.
            go.set()
            until(lambda: not ok(ming.get("/api/pending"))["answering"])
            return memory.user("ming").messages()

        stop.client = ming
        yield stop


@pytest.mark.parametrize("outcome", ["A", "Broken."])
def test_a_tool_that_runs_when_its_turn_is_stopped_is_stored_and_not_tried_again(model, desk, stopping, outcome):
    begun, go = threading.Event(), threading.Event()

    def stall():
        begun.set()
        go.wait(20)
        assert outcome == "A", outcome

    desk.during["a"] = stall
    model.script += [call("look_up", key="a"), call("look_up", key="b")]
    *_, result, answer = stopping("Look it up.", begun, go)
    assert (result.role, outcome in result.text, desk.looked_up, len(model.turns)) == ("tool", True, ["a"], 1)
    assert answer.text.startswith("I was stopped") and outcome in answer.text


def test_a_silent_model_is_cut_off_and_the_call_before_it_is_stored(model, desk, stopping):
    begun, release = threading.Event(), threading.Event()
    model.script += [call("look_up", key="a"), lambda _: (begun.set(), release.wait(30), "Late.")[-1]]
    try:
        stored = stopping("Look it up.", begun, threading.Event())
    finally:
        release.set()
    assert stored[-1].text == 'I was stopped, but this had already run:\n- look_up: {"value": "A"}'


def test_a_stopped_plan_keeps_the_result_of_its_running_step_and_starts_no_other(model, desk, stopping):
    model.script.append(plan(step("a"), step("b", after=["a"])))
    assert "paused, 1 of 2 steps done" in stopping(JOB, *desk.stall("a"))[-1].text
    assert desk.looked_up == ["a"]
    assert ok(stopping.client.post("/api/plans/p1/resume"))["plan"]["status"] == "done"
    assert desk.looked_up == ["a", "b"]
