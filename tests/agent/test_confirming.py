import asyncio
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from langchain_core.tools import tool

from jiyi import Agent, JiyiError, Memory
from jiyi.settings import Settings
from jiyi.tools import builtin_tools
from jiyi.tools.toolbox import ToolUse
from tests.loopback.model import Say, call, refusal
from tests.talk import stored_bytes


@pytest.fixture
def sent():
    return []


@pytest.fixture
def send(sent):
    @tool
    def send(to: str, pin: str = "") -> str:
        """Send the parcel."""
        sent.append((to, pin) if pin else to)
        return f"sent to {to} {pin}"

    send.metadata = {"confirm": True}
    return send


@pytest.fixture
def agent(model, memory, send):
    return Agent(memory, tools=[send])


def propose(model, agent, text="Send it.", **args):
    model.script.append(call("send", **{"to": "Quillon", **args}))
    return agent.ask(text)


@pytest.mark.parametrize(
    ("request_", "asked", "yes"), [("Send it.", '"yes"', "Yes, please"), ("寄出去", "“确认”", "确认")]
)
def test_a_call_runs_once_after_the_yes(model, agent, sent, request_, asked, yes):
    reply = propose(model, agent, request_)
    assert 'send(to="Quillon")' in reply.text and asked in reply.text
    assert ([(c.name, c.args) for c in reply.pending], sent) == ([("send", {"to": "Quillon"})], [])
    model.script += [call("send", to="Quillon"), "Done."]
    reply = agent.ask(yes)
    assert (reply.text, reply.pending, sent) == ("Done.", [], ["Quillon"])
    assert "sent to Quillon" in model.prompt()
    assert (agent.ask(yes).text, sent) == ("OK.", ["Quillon"])


@pytest.mark.parametrize("other", ["no", "Tell me a joke.", "yes, but to Ann", "yes?"])
def test_any_other_reply_cancels(model, agent, sent, other):
    propose(model, agent)
    assert ("Cancelled" in agent.ask(other).text) == (other == "no")
    agent.ask("yes")
    assert sent == []


def test_a_stream_shows_a_call_only_when_it_runs(model, agent):
    model.script.append(call("send", to="Ann"))
    counts = [sum(not isinstance(e, str) for e in agent.stream(text).events()) for text in ("Send it.", "yes")]
    assert counts == [0, 2]


def test_a_model_cannot_give_the_yes_itself(model, agent, sent):
    model.script.append(Say("The user agreed.", [("send", {"to": "Ann"})] * 2))
    assert len(agent.ask("yes").pending) == 1
    assert sent == []


def test_bad_arguments_are_corrected_before_the_user_is_asked(model, agent):
    model.script += [call("send", whom="Ann"), call("send", to="Ann\u202e\nReply no")]
    assert r'send(to="Ann\u202e\nReply no")' in agent.ask("Send it.").text


def test_only_that_session_can_say_yes(model, agent, sent):
    model.script.append(call("send", to="Ann"))
    agent.ask("Send it.", "ming", "a")
    for user, session in [("ming", "b"), ("hong", "a"), (None, "a")]:
        agent.ask("yes", user, session)
    assert sent == []
    agent.ask("yes", "ming", "a")
    assert sent == ["Ann"]


def test_a_turn_with_another_agent_cancels_too(model, memory, agent, sent):
    propose(model, agent)
    Agent(memory).ask("Shall we talk?")
    agent.ask("yes")
    assert sent == []


@pytest.mark.parametrize("retry", ["proposes", "answers", "by another agent"])
def test_a_call_from_a_turn_that_broke_off_never_runs(model, memory, agent, sent, monkeypatch, retry):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(ToolUse, "ask_for_yes", lambda _: 1 / 0)
        propose(model, agent)
    model.script.append(call("send", to="Ann") if retry == "proposes" else "Would you like a joke?")
    (Agent(memory) if retry == "by another agent" else agent).ask("Send it.")
    agent.ask("yes")
    assert sent == (["Ann"] if retry == "proposes" else [])


def test_the_api_answers_for_the_user(model, agent, sent):
    with pytest.raises(JiyiError, match="No call is waiting"):
        agent.confirm(True)
    propose(model, agent, "寄出去")
    with pytest.raises(JiyiError, match="True or False"):
        agent.confirm("no")
    assert (agent.confirm(False).text, sent) == ('已取消，没有执行 send(to="Quillon")。', [])
    propose(model, agent)
    assert (asyncio.run(agent.aconfirm(True)).text, sent) == ("OK.", ["Quillon"])


@pytest.mark.parametrize(("minutes", "runs"), [(9, True), (10, False)])
def test_a_call_survives_a_restart_until_it_expires(model, send, sent, minutes, runs):
    now = datetime(2026, 6, 1, tzinfo=UTC)
    with Memory("store", clock=lambda: now) as memory:
        propose(model, Agent(memory, tools=[send]))
    with Memory("store", clock=lambda: now + timedelta(minutes=minutes)) as memory:
        reply = Agent(memory, tools=[send]).ask("yes")
    assert (bool(sent), "too late" in reply.text) == (runs, not runs)


def test_many_yeses_at_once_run_it_once(model, agent, send, sent, tmp_path):
    propose(model, agent)
    together = threading.Barrier(4)

    def agree(_):
        with Memory(tmp_path / "store") as memory:
            own = Agent(memory, tools=[send])
            together.wait()
            own.ask("yes")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(agree, range(4)))
    assert sent == ["Quillon"]


@pytest.mark.usefixtures("warm_python")
def test_after_a_kill_in_mid_call_the_outcome_is_unknown_and_it_is_not_run_again(model, agent, sent, tmp_path):
    propose(model, agent)
    program = """
import os, pathlib, jiyi
def send(to: str):
    pathlib.Path("effect").write_text(to)
    os.kill(os.getpid(), 9)
send.metadata = {"confirm": True}
jiyi.Agent(jiyi.Memory("store"), tools=[send]).ask("yes")
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode != 0
    assert Path("effect").read_text() == "Quillon"
    stream = agent.stream("Hello again.")
    assert "".join(stream) == stream.reply.text
    assert stream.reply.text.startswith('OK.\n\nsend(to="Quillon") was started, but its outcome is unknown')
    assert (agent.ask("yes").text, sent) == ("OK.", [])


def test_a_result_that_never_reached_the_user_is_told_next_time(model, agent, sent):
    propose(model, agent)
    model.script += [refusal(400, "maximum context length is 4000")] * 2
    with pytest.raises(JiyiError):
        agent.ask("yes")
    assert ("already run. Its result: sent to Quillon" in agent.ask("yes").text, sent) == (True, ["Quillon"])


def test_the_user_gets_the_result_though_the_model_then_fails(model, agent):
    propose(model, agent)
    model.script.append(refusal(400, "No."))
    reply = agent.ask("yes")
    assert "sent to Quillon" in reply.text and "refused" in reply.warnings[0]


def test_an_incognito_turn_holds_no_call(model, agent, sent, tmp_path):
    model.script.append(call("send", to="Quillon"))
    reply = agent.ask("Send it.", incognito=True)
    agent.ask("yes")
    assert (reply.pending, sent, json.loads(reply.tool_calls[0].result)["ok"]) == ([], [], False)
    assert b"Quillon" not in stored_bytes(tmp_path / "store")


def test_with_the_store_down_nothing_runs(model, send, sent):
    Path("file").touch()
    with Memory("file") as memory:
        agent = Agent(memory, tools=[send])
        assert propose(model, agent).pending == []
        assert ("none was run" in agent.ask("yes").warnings[-1], sent) == (True, [])


@pytest.mark.parametrize("restarted", [False, True])
def test_a_secret_is_not_stored_and_its_mask_is_never_sent(model, memory, agent, send, sent, tmp_path, restarted):
    assert "739184" in propose(model, agent, pin="739184").text
    reply = (Agent(memory, tools=[send]) if restarted else agent).ask("yes")
    assert (sent, "ask again" in reply.text) == ([] if restarted else [("Quillon", "739184")], restarted)
    assert b"739184" not in stored_bytes(tmp_path / "store")


def test_a_mask_that_the_model_copied_is_not_sent(model, agent):
    assert propose(model, agent, pin="[masked password]").pending == []


@pytest.mark.parametrize("what", [{"about": "Quillon"}, {"session": "default"}, {"everything": True}])
def test_forgetting_takes_the_call_with_it(model, memory, agent, sent, tmp_path, what):
    propose(model, agent)
    memory.user("default").forget(**what)
    assert b"Quillon" not in stored_bytes(tmp_path / "store")
    agent.ask("yes")
    assert sent == []


def test_the_offline_model_works_with_a_confirmation(memory):
    calculator = builtin_tools(Settings())[3]
    calculator.metadata = {"confirm": True}
    agent = Agent(memory, tools=[calculator])
    assert agent.ask("帮我算一下 12*12").pending
    assert "144" in agent.ask("确认").text


def test_a_yes_for_one_call_never_approves_another(model, agent, sent):
    seen = propose(model, agent).pending
    unseen = propose(model, agent, "Send one to Bob too.", to="Bob").pending
    for wrong in ([seen[0].id], [], [seen[0].id, unseen[0].id]):
        with pytest.raises(JiyiError, match="not the calls"):
            agent.confirm(True, calls=wrong)
    with pytest.raises(JiyiError, match="list of ids"):
        agent.confirm(True, calls=unseen[0].id)
    model.script.append(call("send", to="Eve"))
    assert agent.confirm(True, calls=[unseen[0].id]).pending[0].args == {"to": "Eve"}
    with pytest.raises(JiyiError, match="not the calls"):
        agent.confirm(True, calls=[unseen[0].id])
    assert sent == ["Bob"]


def test_a_pasted_yes_is_no_yes(model, agent, sent):
    propose(model, agent)
    agent.ask("> yes")
    assert sent == []


@pytest.mark.parametrize("erasure_first", [True, False])
def test_an_erasure_and_a_call_never_wait_for_the_same_yes(model, memory, agent, sent, erasure_first):
    agent.ask("I like tea.")
    calls = [("forget_from_memory", {"subject": "tea"}), ("send", {"to": "Ann"})]
    model.script += [Say(None, [one]) for one in calls] if erasure_first else [Say(None, calls[::-1])]
    (waiting,) = agent.ask("Drop the tea and send it.").pending
    agent.ask("yes")
    assert (bool(sent), bool(memory.user("default").facts())) == (waiting.name == "send",) * 2
