import json
import sys

import pytest

BUDGET = "Work out my trip budget: hotel 300 EUR, flights 450 USD"


def test_plans_are_listed_shown_resumed_and_cancelled(jiyi, tmp_path):
    assert jiyi("plans") == (0, "", "There are no plans.\n")
    assert not (tmp_path / "agent_memory").exists()
    jiyi("ask", "Compare the weather in Paris and Berlin")
    jiyi("ask", BUDGET, "-s", "money")
    assert [line.split("  ")[1][:7] for line in jiyi("plans").out.splitlines()] == ["Plan p2", "Plan p1"]
    assert "  [!] Look up the weather in Berlin: " in jiyi("plans", "show", "p1").out
    resumed = jiyi("plans", "resume", "p2")
    assert ("which currency" in resumed.out, "--session money" in resumed.err) == (True, True)
    assert json.loads(jiyi("plans", "cancel", "p2", "--json").out)["status"] == "cancelled"
    assert [plan["status"] for plan in json.loads(jiyi("plans", "list", "--json").out)] == ["cancelled", "failed"]
    stranger = jiyi("plans", "show", "p1", "-u", "other")
    assert (stranger.code != 0, "no plan with the id" in stranger.err) == (True, True)


def test_a_trace_shows_the_plan_between_recall_and_execution(jiyi):
    assert json.loads(jiyi("ask", f"{BUDGET}, in GBP", "--json").out)["plan"]["status"] == "done"
    shown = jiyi("trace").out
    parts = ["Recalled", "from the template trip_budget", "[x] Convert 300 EUR to GBP", "Executed", "calculate(expr"]
    assert sorted(parts, key=shown.index) == parts


def test_a_piped_chat_gets_the_tree_once_and_apart_from_the_answer(jiyi):
    result = jiyi("chat", stdin=f"{BUDGET}, in GBP\n")
    assert (result.err.count("[x] Total in GBP"), "[x]" in result.out) == (1, False)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
@pytest.mark.usefixtures("warm_python")
def test_a_terminal_sees_the_steps_change(monkeypatch):
    import pexpect

    monkeypatch.setenv("TERM", "xterm")
    with pexpect.spawn(sys.executable, ["-m", "jiyi", "chat"], encoding="utf-8", timeout=120) as chat:
        chat.expect_exact("You>")
        chat.sendline(f"{BUDGET}, in GBP")
        for mark in ("[ ]", "[>]", "[x]"):
            chat.expect_exact(f"{mark} Total in GBP")
        chat.expect_exact("Total in GBP: ")
