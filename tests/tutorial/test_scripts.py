import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import verify_memory
from jiyi import Memory
from tests.conftest import ROOT
from tests.loopback.server import dead_url

REPORT = Path("agent_traces/memory_verify_report.json")
ONE_CHECK = [{"name": "[red]n", "session_id": "s", "steps": [{"input": "你好", "expect_keywords": ["yes"]}]}]


def script(name, *arguments, **variables):
    command = [sys.executable, ROOT / name, *arguments]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, errors="replace")


@pytest.mark.parametrize(("lang", "name"), [("zh", "小明"), ("en", "Alex")])
def test_the_demo_tells_the_same_story_twice_and_leaves_others_alone(tutorial, capsys, lang, name):
    with Memory("agent_memory") as memory:
        memory.user("demo").add([{"role": "user", "content": "我叫小红。"}], "first")
    tutorial.run_demo(lang)
    story = capsys.readouterr().out
    conversation, stranger, returning = story.split("\n=== ")[1:]
    assert "get_weather(" in conversation and "unavailable" in conversation and "convert_currency(" in conversation
    assert name not in stranger
    assert name in returning.strip().splitlines()[-3]
    tutorial.run_demo(lang)
    assert capsys.readouterr().out == story
    assert name in tutorial.CHAT_HISTORY_FILE.read_text("utf-8")
    assert name in tutorial.USER_PROFILE_FILE.read_text("utf-8")
    assert tutorial.load_user_profile(user_id="demo")["name"] == "小红"


def test_the_demo_survives_a_console_with_no_chinese(tutorial, monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(sys, "stdout", console)
    tutorial.run_demo()
    assert b"PYTHONIOENCODING" in console.buffer.getvalue() and rb"\u5c0f\u660e" in console.buffer.getvalue()


@pytest.mark.parametrize("variable", ["JIYI_BUDGET", "OPENAI_API_KEY"])
@pytest.mark.usefixtures("warm_python")
def test_the_demo_ends_on_one_line_that_names_the_setting(model, variable):
    done = script("agent_with_memory.py", **{variable: "wrong"})
    assert done.returncode and len(done.stderr.splitlines()) == 1 and variable in done.stderr


@pytest.mark.parametrize(("arguments", "told"), [((), "设置 JIYI_BUDGET 无效"), (("--lang", "en"), "The setting")])
@pytest.mark.usefixtures("warm_python")
def test_the_demos_errors_are_in_the_demos_language(arguments, told):
    done = script("agent_with_memory.py", *arguments, JIYI_BUDGET="wrong", PYTHONIOENCODING="utf-8")
    assert done.stderr.startswith(told)


def test_the_table_follows_the_locale_and_the_report_stays_english(monkeypatch, capsys):
    monkeypatch.setenv("LANGUAGE", "zh")
    assert not verify_memory.run_memory_verification(ONE_CHECK)
    assert "FAIL [red]n，第 1 步：回答中缺少 'yes'。\n1 个场景中有 0 个通过。" in capsys.readouterr().out
    assert json.loads(REPORT.read_text("utf-8"))[0]["steps"][0]["failures"] == ["The answer lacks 'yes'."]


def test_a_failed_check_exits_non_zero_and_the_table_is_plain_text(model):
    Path("cases.json").write_text(json.dumps(ONE_CHECK, ensure_ascii=False), "gbk")
    model.default = "[/bold]\x1b[2Jno"
    done = script("verify_memory.py", "cases.json", PYTHONIOENCODING="ascii", FORCE_COLOR="1")
    assert (done.returncode, done.stderr) == (1, "")
    assert "[red]n" in done.stdout and "[/bold]" in done.stdout and "\x1b" not in done.stdout
    (case,) = json.loads(REPORT.read_text("utf-8"))
    assert (case["name"], case["model"]) == ("[red]n", "loopback-1")
    expected = {"input": "你好", "output": model.default, "status": "FAIL", "expect_keywords": ["yes"]}
    assert expected.items() <= case["steps"][0].items()


def test_a_dead_endpoint_fails_and_the_report_is_still_written(monkeypatch, capsys):
    monkeypatch.setenv("MODEL_BASE_URL", dead_url())
    monkeypatch.setattr(verify_memory, "MEMORY_TEST_CASES", verify_memory.MEMORY_TEST_CASES[:1])
    assert verify_memory.run_memory_verification() is False
    assert "cannot be reached" in capsys.readouterr().out
    assert [step["status"] for step in json.loads(REPORT.read_text("utf-8"))[0]["steps"]] == ["FAIL", "FAIL"]


@pytest.mark.usefixtures("warm_python")
def test_the_built_in_checks_pass_with_no_key_and_touch_no_store():
    assert verify_memory.run_memory_verification() is True
    assert [path.name for path in Path().iterdir()] == ["agent_traces"]
    steps = [step for case in json.loads(REPORT.read_text("utf-8")) for step in case["steps"]]
    assert [step["process"] != os.getpid() for step in steps if step["restart"]] == [True, True]
