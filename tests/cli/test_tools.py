import json
import sys
from pathlib import Path

import pytest

from tests.loopback.model import Say, call
from tests.tools.test_loading import SERVER


@pytest.mark.usefixtures("warm_python")
def test_an_mcp_tool_is_proposed_by_one_command_and_confirmed_in_the_next(model, jiyi, tmp_path):
    notes = tmp_path / "notes.txt"
    entry = {"command": sys.executable, "args": [str(SERVER)], "env": {"NOTES": str(notes)}}
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"notes": entry}}))
    model.script += [call("notes_add", text="milk"), call("notes_search"), "Noted."]
    asked = json.loads(jiyi("ask", "Note milk.", "--mcp", "mcp.json", "--json").out)
    assert (asked["pending"][0]["name"], notes.exists()) == ("notes_add", False)
    done = jiyi("chat", "--mcp", "mcp.json", stdin="yes\n")
    assert (done.out, notes.read_text()) == ("Noted.\n", "milk\n")
    assert done.err == 'Tool: notes_add(text="milk")\nTool: notes_search()\n'
    assert '["milk"]' in model.prompt()


def test_a_module_that_cannot_be_loaded_is_one_line(jiyi):
    code, _, err = jiyi("ask", "Hello.", "--tools", "absent.py")
    assert code and err.startswith("jiyi: The tools in absent.py cannot be loaded") and err.count("\n") == 1


@pytest.mark.usefixtures("warm_python")
def test_hung_tools_do_not_hold_up_the_exit(model, process, monkeypatch):
    Path("own.py").write_text("import time\ndef hang(n: int): time.sleep(600)\ntools = [hang]")
    monkeypatch.setenv("JIYI_TOOL_MODULES", "own.py")
    monkeypatch.setenv("JIYI_TOOL_TIMEOUT", "0.1")
    model.script += [Say(None, [("hang", {"n": 1}), ("hang", {"n": 2})]), "Both are down."]
    assert process("ask", "Go.")[:2] == (0, "Both are down.\n")
    assert model.prompt().count('"timeout"') == 2
