import json
import os
from pathlib import Path

import pytest

from jiyi import Memory
from tests.loopback.model import call, refusal


def said(user="default", session="default", store="agent_memory"):
    with Memory(store) as memory:
        return [message.text for message in memory.user(user).messages(session) if message.role == "user"]


def test_stdout_holds_the_answer_alone_and_commands_continue_one_conversation(model, jiyi):
    model.script.extend(["First.", "[bold]Second[/bold] :smile:"])
    assert jiyi("ask", "one") == (0, "First.\n", "")
    assert jiyi("ask", "two").out == "[bold]Second[/bold] :smile:\n"
    assert "First." in model.prompt()
    assert said() == ["one", "two"]


def test_options_name_the_user_the_session_and_the_store(model, jiyi):
    jiyi("ask", "one", "--user", "ming", "--session", "monday", "--store", "here")
    jiyi("ask", "two", "--session", "monday", "--store", "here")
    assert (said("ming", "monday", "here"), said("default", "monday", "here")) == (["one"], ["two"])
    assert not Path("agent_memory").exists()


def test_json_holds_the_exact_reply_and_no_raw_control_code(model, jiyi):
    model.script.extend([call("get_current_time"), "好\x1b[2J\x9b\u202e的"])
    out = jiyi("ask", "time?", "--json").out
    assert json.loads(out)["text"] == "好\x1b[2J\x9b\u202e的"
    assert json.loads(out)["tool_calls"][0]["name"] == "get_current_time"
    assert out.replace("\n", "").isprintable()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_dash_reads_stdin_in_any_usual_encoding(model, jiyi, encoding):
    jiyi("ask", "-", stdin="我住在郑州。\r\n你好\r\n".encode(encoding))
    assert said() == ["我住在郑州。\n你好"]


@pytest.mark.skipif(os.name == "nt", reason="Windows passes arguments as Unicode")
def test_an_argument_in_another_encoding_is_read(model, jiyi):
    jiyi("ask", os.fsdecode("我住在郑州。".encode("gbk")))
    assert said() == ["我住在郑州。"]


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        ([" "], "", "empty"),
        (["-"], "", "empty"),
        pytest.param(["-"], "a" * 2_000_000, "limit", id="huge"),
        (["hi", "--user", ""], "", "user id"),
        (["hi", "--store", ""], "", "folder"),
        (["hi"], "", "OPENAI_API_KEY"),
    ],
)
def test_an_error_is_one_line_on_stderr(model, jiyi, arguments, stdin, cause):
    model.default = refusal(401, "No.\nReally.")
    code, out, err = jiyi("ask", *arguments, stdin=stdin)
    assert (code, out, len(err.splitlines())) == (1, "", 1)
    assert cause in err


def test_a_broken_store_is_a_warning_beside_the_answer(model, jiyi):
    Path("file").touch()
    code, out, err = jiyi("ask", "hi", "--store", "file")
    assert (code, out) == (0, "OK.\n")
    assert "Nothing was saved" in err
