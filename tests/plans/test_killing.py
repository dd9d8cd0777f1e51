import os
import shutil
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from jiyi import Agent, Memory
from jiyi.plans import list_plans
from tests.plans import killed
from tests.plans.jobs import JOB, is_planning, plan, states, step

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork and SIGKILL")

ORDER = ["a", "b", "mail", "c"]
STEPS = plan(step("a"), step("b", after=["a"]), step("mail", "send", ["b"], text="mail"), step("c", after=["mail"]))


@pytest.fixture
def kill_at(model, tmp_path, warm_python):
    """Play the job in a new process that gets SIGKILL at a point, and return its store and its ledger."""
    child = []

    def reply(body):
        if not is_planning(body) and child:  # Every step is done, and the answer is being written.
            os.kill(int(child.pop().stdout.readline()), signal.SIGKILL)
        return STEPS if is_planning(body) else "All done."

    def kill_at(point):
        store, ledger = tmp_path / f"store {point}", tmp_path / f"ledger {point}"
        ledger.touch()
        command = [sys.executable, "-m", killed.__name__, store, ledger, point, JOB, "yes"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            child[:] = [process]
            assert process.wait() == -signal.SIGKILL
        child.clear()
        return store, ledger

    model.default = reply
    return kill_at


def test_killed_at_each_step_in_turn_it_resumes_at_once_and_doubles_nothing(kill_at):
    for moment, key in [*((moment, key) for key in ORDER for moment in ("before", "after")), ("at the", "answer")]:
        store, ledger = kill_at(f"{moment} {key}")
        at = [*ORDER, "answer"].index(key)
        with Memory(store) as memory:
            (left,) = list_plans(memory.user("ming"))
            assert [name for name, state in states(left).items() if state == "done"] == ORDER[:at]
            assert left.status == ("done" if key == "answer" else "paused")
            agent = Agent(memory, tools=killed.tools(ledger))
            reply = agent.ask("continue", "ming", "second")
            if reply.pending:
                reply = agent.ask("yes", "ming", "second")
            if key == "mail":
                assert (reply.plan.status, "outcome is unknown" in reply.text) == ("failed", True)
                for text, session in (("yes", "first"), ("Continue the plan", "second"), ("yes", "second")):
                    assert not agent.ask(text, "ming", session).pending
                expected = ORDER[: at + (moment == "after")]
            else:
                assert (reply.plan.status, reply.text) == ("done", "All done.")
                expected = ORDER[: at + (moment == "after")] + ORDER[at:]  # Only the look-up that was cut off repeats.
        assert ledger.read_text().split() == expected, (moment, key)


def test_where_the_lock_cannot_be_seen_the_lease_decides_and_the_same_request_resumes(kill_at, tmp_path):
    store, ledger = kill_at("before b")
    shutil.rmtree(next(tmp_path.glob("**/running")))
    ahead = [timedelta()]
    with Memory(store, clock=lambda: datetime.now(UTC) + ahead[0]) as memory:
        agent = Agent(memory, tools=killed.tools(ledger))
        assert "being run elsewhere" in agent.ask("continue", "ming", "second").text
        ahead[0] = timedelta(seconds=31)
        assert agent.ask(JOB, "ming", "first").plan.id == "p1"
    assert ledger.read_text().split() == ["a", "b"]
