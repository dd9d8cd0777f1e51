import json
import os
import sys
from pathlib import Path

import pytest

from jiyi.errors import InputError
from jiyi.settings import Settings
from jiyi.tools import configured_tools
from jiyi.tools.guard import Guard, needs_confirmation
from jiyi.tools.mcp import read_servers
from tests.loopback.mcp_remote import Remote
from tests.loopback.server import Response

SERVER = Path(__file__).parent.parent / "loopback" / "mcp_server.py"
FUNCTIONS = '''
from os.path import join
def roll(sides: int):
    """Roll a die."""
    return sides
def helper(): ...
def _private():
    """Hidden."""
'''


@pytest.fixture(autouse=True)
def own_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def loaded(**settings):
    with configured_tools(Settings(**settings)) as tools:
        return {tool.name: tool for tool in tools}


@pytest.mark.parametrize(
    ("source", "names"),
    [
        (FUNCTIONS, ["roll"]),
        (FUNCTIONS + "tools = [helper]", ["helper"]),
        (FUNCTIONS + "from langchain_core.tools import tool\nthrow = tool('throw')(roll)", ["throw"]),
    ],
)
def test_a_file_adds_its_list_or_its_tools_or_its_documented_functions(source, names):
    Path("email.py").write_text(source)
    assert list(loaded(tool_modules=" email.py, ,email.py"))[4:] == names
    assert not hasattr(sys.modules["email"], "roll")


def test_a_module_in_the_working_folder_can_replace_a_built_in_tool():
    Path("own_calculator.py").write_text('def calculate(sum: str):\n    """Mine."""')
    tools = loaded(tool_modules="own_calculator")
    assert (len(tools), tools["calculate"].description) == (4, "Mine.")


@pytest.mark.parametrize(
    ("source", "said"),
    [(None, "no such file"), ("x = (", "SyntaxError"), ("raise SystemExit(3)", "SystemExit"), ("x = 1", "no tools")],
)
def test_a_bad_module_is_refused_with_its_cause(source, said):
    if source:
        Path("bad.py").write_text(source)
    with pytest.raises(InputError, match=said):
        loaded(tool_modules="bad.py")


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("{", "line 1"),
        ("[]", "names no servers"),
        ('{"mcpServers": {"a": 1}}', "JSON object"),
        ('{"mcpServers": {"a": {"url": "ftp://x"}}}', 'needs a "command"'),
        ('{"mcpServers": {"a": {"command": "x", "args": "y"}}}', "args: Input should be a valid list"),
        ('{"mcpServers": {"a": {"command": "${JIYI_UNSET}"}}}', "JIYI_UNSET is not set"),
    ],
)
def test_a_bad_mcp_file_is_refused_with_its_cause(config, said):
    Path("mcp.json").write_text(config)
    with pytest.raises(InputError, match=said):
        loaded(mcp_config="mcp.json")


def test_an_mcp_file_reads_the_same_however_it_was_typed():
    wiki = {"url": " https://wiki.example/mcp ", "type": "SSE", "headers": {"Authorization": "Bearer\xa0k\n"}}
    servers = {"wiki": wiki, "off": {"command": "x", "disabled": "True"}}
    Path("mcp.json").write_text(json.dumps({"mcpServers": servers}))
    (read,) = read_servers("mcp.json").values()
    assert (read.url, read.type, read.headers) == ("https://wiki.example/mcp", "sse", {"Authorization": "Bearer k"})
    wiki["headers"]["Authorization"] = "Bearer 密钥"
    Path("mcp.json").write_text(json.dumps({"mcpServers": servers}))
    with pytest.raises(InputError, match=r"wiki .* headers: a header may hold only printable ASCII\.$"):
        read_servers("mcp.json")


def test_a_missing_mcp_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    with pytest.raises(InputError, match=r"jiyi\[server\]"):
        loaded(mcp_config="mcp.json")


@pytest.mark.usefixtures("warm_python")
def test_a_real_server_is_used_restarted_and_stopped_while_broken_ones_are_left_out(monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("WHERE", str(tmp_path))
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private")
    servers = {
        "notes": {"command": sys.executable, "args": [str(SERVER)], "env": {"NOTES": "${WHERE}/notes.txt"}},
        "absent": {"command": str(tmp_path / "absent")},
        "dying": {"command": sys.executable, "args": ["-c", "raise SystemExit('no token')"]},
        "off": {"disabled": True},
    }
    Path("mcp.json").write_text(json.dumps({"mcpServers": servers}), "utf-16")
    with configured_tools(Settings(mcp_config="mcp.json")) as tools:
        guard = Guard(tools, 60)

        def call(name, **args):
            return json.loads(guard.call(name, args, confirmed=True))

        assert {tool.name: needs_confirmation(tool) for tool in tools[4:]} == {
            "notes_search": False,
            "notes_add": True,
            "about": False,
        }
        assert call("notes_add", text="买牛奶") == {"ok": True, "data": "added"}
        assert call("notes_search", config="牛奶")["data"] == ["买牛奶"]
        assert call("notes_add")["error"]["code"] == "invalid_input"
        assert call("about", what="logo")["data"] == "[image: not shown]"
        assert "Nothing is known of Mars" in call("about", what="Mars")["error"]["message"]
        assert call("notes_add", text="crash")["error"]["code"] == "outcome_unknown"
        assert call("notes_search")["data"] == ["买牛奶", "crash"]
        process = call("about", what="process")["data"]
        assert call("about", what="process")["data"] == process
    assert process["key"] is None
    with pytest.raises(ProcessLookupError):
        os.kill(process["pid"], 0)
    assert "absent did not start" in caplog.text and "no token" in caplog.text


@pytest.mark.parametrize(
    ("key", "refusal"),
    [
        ("url", Response({"jsonrpc": "2.0", "id": None, "error": {"code": -32600, "message": "No session"}}, 404)),
        ("url", Response({"jsonrpc": "2.0", "id": None, "error": {"code": -32001, "message": "No session"}}, 404)),
        ("serverUrl", Response(b"Not Found", 404)),
        ("httpUrl", Response({"jsonrpc": "2.0", "id": None, "error": {"code": -32000, "message": "No session"}}, 400)),
        ("url", Response(b"Bad Request: No valid session ID provided", 400)),
    ],
)
def test_after_a_remote_server_restarts_a_call_runs_once_in_a_new_session(key, refusal):
    with Remote(refusal) as remote:
        Path("mcp.json").write_text(json.dumps({"mcpServers": {"notes": {key: f"{remote.url}/mcp"}}}))
        with configured_tools(Settings(mcp_config="mcp.json")) as tools:
            guard = Guard(tools, 60)
            for text in ("one", "two", "three"):
                assert json.loads(guard.call("add", {"text": text}, confirmed=True))["ok"]
                if text == "one":
                    remote.restart()
    assert remote.notes == [("session-1", "one"), ("session-2", "two"), ("session-2", "three")]
