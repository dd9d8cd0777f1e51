import runpy

import pytest

from tests.conftest import ROOT
from tests.loopback.model import call


def run(name, capsys):
    runpy.run_path(ROOT / "examples" / name)
    return capsys.readouterr().out


def test_an_own_agent_remembers_across_threads(capsys):
    assert "peanuts" in run("own_agent.py", capsys).splitlines()[-1]


def test_a_state_graph_remembers_across_sessions(capsys):
    assert "Leeds" in run("state_graph.py", capsys).splitlines()[-1]


def test_a_plain_sdk_is_shown_what_another_session_said(model, capsys):
    model.script += ["Noted.", "An apple."]
    assert run("plain_sdk.py", capsys).endswith("An apple.\n") and "peanuts" in model.prompt()


def test_the_memory_alone_recalls_and_forgets(capsys):
    *shown, last = run("memory_alone.py", capsys).splitlines()
    assert "蓝色花盆" in "".join(shown) and last == "我住在[已忘记]。备用钥匙在蓝色花盆下面。"


def test_the_team_bot_answers_from_the_space_and_keeps_each_user_apart(capsys):
    answers = [line for line in run("team_bot.py", capsys).splitlines() if line.startswith("bot:")]
    assert "140 pounds" in answers[1] and "Friday" in answers[2] and "Leeds" not in answers[3]


@pytest.mark.parametrize("answer", ["y", "n"])
def test_the_tool_runs_only_after_a_yes(model, capsys, monkeypatch, tmp_path, answer):
    model.script.append(call("add_to_shopping_list", item="oat milk"))
    monkeypatch.setattr("builtins.input", lambda prompt: answer)
    run("confirmed_tool.py", capsys)
    assert (tmp_path / "shopping.txt").exists() == (answer == "y")
