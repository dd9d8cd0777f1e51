"""`jiyi serve`, `jiyi keys` and `jiyi mcp`."""

import asyncio
import json
import os
import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest
from mcp import Client, StdioServerParameters

from jiyi import Memory
from jiyi.memory.memory import services_of
from jiyi.server.admin_key import kept_key, key_file
from jiyi.server.mcp import memory_server
from tests.cli.conftest import english, jiyi  # noqa: F401
from tests.server.serving import ok
from tests.talk import stored_bytes

COMMAND = [sys.executable, "-m", "jiyi"]


@pytest.fixture
def run(jiyi):  # noqa: F811
    return jiyi


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
@pytest.mark.parametrize("workers", ["1", "2"])
def test_serve_prints_a_link_whose_key_lets_in_and_stops_at_ctrl_c(workers):
    command = [*COMMAND, "serve", "--port", "0", "--workers", workers, "--store", "kept"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            url, key = re.fullmatch(r"(http://127\.0\.0\.1:\d+)/#key=(\S+)\n", server.stdout.readline()).groups()
            headers = {"Authorization": f"Bearer {key}"}
            ok(httpx.post(f"{url}/api/chat", json={"text": "I live in Leeds."}, headers=headers, timeout=90))
            scrapes = {httpx.get(f"{url}/metrics", headers=headers, timeout=90).text for _ in range(4)}
        finally:
            server.send_signal(signal.SIGINT)
        notes = server.communicate(timeout=90)[1]
    assert "Traceback" not in notes and f"{url}/docs#key={key}" in notes
    assert server.returncode == 0
    assert all('jiyi_turns_total{outcome="answered"} 1.0' in scrape for scrape in scrapes)
    with Memory("kept") as memory:
        assert memory.user("default").profile() == {"city": "Leeds"}
        assert kept_key(key_file(services_of(memory).database)) == key


def test_the_admin_key_is_kept_for_its_owner_alone_until_its_file_is_deleted(tmp_path):
    key = kept_key(path := tmp_path / "new" / "admin.key")
    assert os.name == "nt" or path.stat().st_mode & 0o077 == 0
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        path.write_text(f"{key}\r\n", encoding)
        assert kept_key(path) == key
    path.unlink()
    assert kept_key(path) != key


def test_a_port_in_use_is_one_line_and_no_link(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run("serve", "--port", str(taken.getsockname()[1]))
    assert (result.code, result.out) == (1, "")
    assert "--port" in result.err


@pytest.mark.parametrize(("command", "package"), [("serve", "fastapi"), ("mcp", "mcp")])
def test_without_the_extra_a_command_says_how_to_install_it(run, monkeypatch, command, package):
    monkeypatch.setitem(sys.modules, package, None)
    result = run(command)
    assert result.code == 1
    assert 'pip install "jiyi[server]"' in result.err


def test_a_key_is_shown_once_is_not_stored_and_ends_when_revoked(run, served, tmp_path):
    store = ("--store", str(tmp_path / "store"))
    keys = [run("keys", "create", "--user", "小明\x1b[2J", "--label", label, *store).out.strip() for label in "ab"]
    assert ok(served.client(keys[0]).get("/api/me"))["user"] == "小明\x1b[2J"
    listed = run("keys", "list", *store).out
    assert re.fullmatch(r"k1 +\S+  小明\\x1b\[2J  a\nk2 .* b\n", listed)
    assert not any(key.encode() in stored_bytes(tmp_path / "store") for key in keys)
    assert run("keys", "revoke", "k1", *store).code == 0
    assert [served.client(key).get("/api/me").status_code for key in keys] == [401, 200]
    assert [run("keys", "revoke", keys[1], *store).code for _ in range(2)] == [0, 1]
    assert json.loads(run("keys", "list", "--json", *store).out) == []


def test_an_mcp_client_remembers_searches_and_forgets_over_stdio():
    arguments = [*COMMAND[1:], "mcp", "--user", "小明", "--store", "kept"]
    with Memory("kept") as memory:
        memory.user("hong").remember("对虾过敏")

    async def use():
        async with Client(StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))) as client:

            async def called(name, **given):
                return (await client.call_tool(name, given)).structured_content

            assert [tool.name for tool in (await client.list_tools()).tools] == ["remember", "search", "forget"]
            fact = await called("remember", text="我对花生过敏")
            assert [hit["id"] for hit in (await called("search", query="过敏"))["results"]] == [fact["id"]]
            assert (await called("forget", id=fact["id"], dry_run=True))["items"][0]["text"] == fact["text"]
            assert await called("forget", id=fact["id"]) == {"facts": 1, "messages": 0}
            assert await called("search", query="过敏") == {"results": []}

    asyncio.run(use())


def test_an_mcp_tool_says_what_is_wrong_and_cannot_reach_another_user(memory):
    theirs = memory.user("hong").remember("I live in York.")

    async def complaint(name, **given):
        async with Client(memory_server(memory.user("ming"))) as client:
            result = await client.call_tool(name, given)
        assert result.is_error
        return result.content[0].text

    assert "empty" in asyncio.run(complaint("remember", text=" "))
    assert "exactly one" in asyncio.run(complaint("forget"))
    assert "no fact or message" in asyncio.run(complaint("forget", id=theirs.id))
    assert memory.user("hong").profile() == {"city": "York"}
