import io
import json
from datetime import UTC, datetime, timedelta

import pytest
from langchain.agents import create_agent

from jiyi import Agent, Memory, MemoryMiddleware
from jiyi.errors import InputError
from jiyi.formats import export, import_file
from jiyi.tools import builtin_tools
from tests.talk import say

NOW = datetime(2026, 3, 10, 2, 30, tzinfo=UTC)
"""Tuesday morning in Shanghai, which the settings name, and Monday evening in Los Angeles."""
WEST = "America/Los_Angeles"


@pytest.fixture
def memory(isolated, tmp_path):
    with Memory(tmp_path / "store", clock=lambda: NOW) as opened:
        opened.user("ada").set_time_zone(" america/los_angeles")
        yield opened


@pytest.mark.parametrize("incognito", [False, True])
def test_each_user_is_told_their_own_date(memory, incognito):
    def told(name):
        with memory.user(name).turn("Hello", incognito=incognito) as turn:
            return turn.messages()[0]["content"]

    assert "Today is Monday 2026-03-09." in told("ada")
    assert "Today is Tuesday 2026-03-10." in told("ming")
    assert memory.user("ada").context("Hello").now.utcoffset() == timedelta(hours=-7)


def test_messages_are_stored_in_the_users_time_unless_they_bring_their_own(memory):
    Agent(memory).ask("Hello", "ada", "s")
    say(memory.user("ada"), "Now")
    say(memory.user("ada"), "Then", at="2026-01-01T09:00+01:00")
    assert [f"{one.at:%z}" for one in memory.user("ada").messages("s")] == ["-0700", "-0700", "-0700", "+0100"]


def test_a_day_in_a_query_is_the_users_day_and_follows_a_change_of_zone(memory):
    ada = memory.user("ada")
    (earlier,) = say(ada, "I ate noodles.", at="2026-03-05T10:00Z", session="a")
    (later,) = say(ada, "I ate dumplings.", at="2026-03-05T20:00Z", session="b")
    (last,) = say(ada, "I ate rice.", at="2026-03-06T20:00Z", session="c")
    query = "What did I eat on 6 March?"
    assert ada.search(query)[0].id == last
    memory.user("ada").set_time_zone(None)
    assert ada.search(query)[0].id == later != earlier


def test_the_clock_tool_gives_the_users_local_time(memory):
    agent = Agent(memory)
    zones = [
        json.loads(agent.ask("What time is it?", name).tool_calls[0].result)["data"]["timezone"]
        for name in ("ada", "ming")
    ]
    assert zones == [WEST, "Asia/Shanghai"]
    own = create_agent(agent.model, builtin_tools(memory.settings), middleware=[MemoryMiddleware(memory)])
    state = own.invoke({"messages": [("user", "What time is it now?")]}, {"configurable": {"user_id": "ada"}})
    assert WEST in state["messages"][-1].text


@pytest.mark.parametrize("name", ["Mars/Olympus", "", "../etc/passwd", "Asia", 8, pytest.param("x" * 10**6, id="long")])
def test_what_is_no_zone_is_refused_and_changes_nothing(memory, name):
    with pytest.raises(InputError, match="not the name of a time zone"):
        memory.user("ada").set_time_zone(name)
    assert memory.user("ada").time_zone() == WEST


def test_it_is_exported_and_forgotten_and_an_import_undoes_no_later_choice(memory):
    export(memory, file := io.BytesIO(), user="ada")

    def zone_after_import(name, **options):
        import_file(memory, io.BytesIO(file.getvalue()), user=name, **options)
        return memory.user(name).time_zone()

    assert zone_after_import("copy") == WEST
    for chosen in ("Europe/Paris", None):
        memory.user("copy").set_time_zone(chosen)
        assert zone_after_import("copy") == chosen
    memory.user("ada").forget(everything=True)
    assert zone_after_import("ada") is None
    assert zone_after_import("ada", restore=True) == WEST


def test_an_export_with_an_unknown_zone_loses_nothing_else(memory):
    say(memory.user("ada"), "Hello")
    export(memory, file := io.BytesIO(), user="ada")
    import_file(memory, io.BytesIO(file.getvalue().replace(WEST.encode(), b"Mars/Olympus")), user="copy")
    assert (memory.user("copy").time_zone(), len(memory.user("copy").messages("s"))) == (None, 1)


def test_an_imported_time_with_no_offset_is_the_users(memory):
    chat = {
        "uuid": "c",
        "chat_messages": [{"uuid": "u", "sender": "human", "text": "Hi", "created_at": "2025-01-01T09:00"}],
    }
    import_file(memory, io.BytesIO(json.dumps([chat]).encode()), user="ada")
    assert memory.user("ada").search("Hi")[0].at.isoformat() == "2025-01-01T09:00:00-08:00"
