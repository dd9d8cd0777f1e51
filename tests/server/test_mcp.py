"""MCP over streamable HTTP, through the official client."""

import asyncio

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.server.serving import ADMIN

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


def calling(served, key, *calls, query="", mode="auto"):
    async def use():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}) as http,
            Client(streamable_http_client(f"{served.url}/mcp{query}", http_client=http), mode=mode) as client,
        ):
            assert [tool.name for tool in (await client.list_tools()).tools] == ["remember", "search", "forget"]
            return [await client.call_tool(name, arguments) for name, arguments in calls]

    return [result.content[0].text if result.is_error else result.structured_content for result in asyncio.run(use())]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_key_reaches_its_own_user_s_memory_and_no_other(served, mode):
    theirs = served.memory.user("hong").remember("对虾过敏")
    calls = ("remember", {"text": "我对花生过敏"}), ("search", {"query": "过敏"}), ("forget", {"id": theirs.id})
    fact, found, refusal = calling(served, served.key_of("小明"), *calls, mode=mode)
    assert (
        [hit["id"] for hit in found["results"]]
        == [fact["id"]]
        == [one.id for one in served.memory.user("小明").facts()]
    )
    assert "no fact or message" in refusal
    assert calling(served, ADMIN, calls[2], query="?user=hong", mode=mode) == [{"facts": 1, "messages": 0}]


def test_mcp_is_behind_the_gate_and_answers_under_any_host_name(served, ming):
    assert served.client().post("/mcp", json=PING).status_code == 401
    assert ming.post("/mcp?user=hong", json=PING).status_code == 403
    assert ming.get("/mcp").status_code == 405
    assert ming.post("/mcp", content=b"{", headers={"Content-Type": "application/json"}).status_code == 400
    assert ming.post("/mcp", json=PING, headers={"Host": "memory.example"}).json()["result"] == {}


@pytest.mark.parametrize("blank", ["", " ", None])
def test_blank_optional_arguments_count_as_absent(served, blank):
    fact = served.memory.user("default").remember("I live in Perth.")
    found, nothing_named, no_text, gone = calling(
        served,
        ADMIN,
        ("search", {"query": "Perth", "k": blank, "kind": blank}),
        ("forget", {"id": blank, "about": blank}),
        ("remember", {"text": blank}),
        ("forget", {"id": fact.id, "about": blank, "dry_run": blank}),
    )
    assert (len(found["results"]), gone["facts"]) == (1, 1)
    assert "exactly one" in nothing_named
    assert isinstance(no_text, str)


def test_search_takes_filters_and_forget_refuses_them(served):
    user = served.memory.user("default")
    for day, app in ((1, "shop"), (2, "shop"), (2, "bank")):
        user.add(
            [{"role": "user", "content": "The kettle?", "at": f"2025-03-0{day}T12:00+08:00"}],
            f"{app}{day}",
            metadata={"app": app},
        )
    filters = (
        {"since": "2025-03-02", "where": {"app": "shop"}},
        {"until": "2025-03-01", "where": ""},
        {"session": "bank2"},
    )
    searches = (("search", {"query": "kettle"} | only) for only in filters)
    refusal, *found = calling(served, ADMIN, ("forget", {"about": "kettle", "session": "bank2"}), *searches)
    assert "nothing was forgotten" in refusal
    assert [[hit["session"] for hit in one["results"]] for one in found] == [["shop2"], ["shop1"], ["bank2"]]


def test_the_named_spaces_are_searched_if_the_key_may_read_them_and_are_never_changed(served, ming):
    fact = served.memory.space("team").remember("The wifi is in room 4")
    assert ming.post("/mcp?spaces=team", json=PING).status_code == 403
    search = "search", {"query": "wifi"}
    refusal, found = calling(served, ADMIN, ("forget", {"id": fact.id}), search, query="?spaces=team&spaces=docs")
    assert "no fact or message" in refusal
    assert [(hit["id"], hit["space"]) for hit in found["results"]] == [(fact.id, "team")]
    assert calling(served, ADMIN, search) == [{"results": []}]
