import asyncio
import json
import subprocess
import sys
import threading
from dataclasses import dataclass
from datetime import date
from typing import Annotated

import pytest
from langchain_core.tools import BaseTool, InjectedToolCallId, StructuredTool, Tool, ToolException, tool

from jiyi.errors import InputError
from jiyi.settings import Settings
from jiyi.tools import builtin_tools
from jiyi.tools.guard import Guard, needs_confirmation
from jiyi.tools.results import ToolError


def add(a: int, b: int = 1) -> int:
    """Add."""
    return a + b


def call(function, args=None, timeout=20, **options):
    guard = Guard([function], timeout)
    return json.loads(guard.call(next(iter(guard.tools)), args or {}, **options))


@pytest.mark.parametrize("mark", ["[masked password]", "[masked id number]", "[forgotten]", "[已忘记]"])
def test_a_call_that_holds_a_mask_is_refused_even_after_a_yes(mark):
    saved = []

    def save(rows: list[dict[str, str]]):
        saved.append(rows)

    error = call(save, {"rows": [{"note": f"it is {mark}"}]}, confirmed=True)["error"]
    assert (saved, error["code"], "tell the user" in error["message"]) == ([], "invalid_input", True)


@dataclass
class Day:
    on: date


@pytest.mark.parametrize(
    ("returned", "data"),
    [
        (3, 3),
        ("007", "007"),
        (None, None),
        ('{"a": NaN}', {"a": None}),
        ("[unclosed", "[unclosed"),
        ([Day(date(2026, 1, 2))], [{"on": "2026-01-02"}]),
        ({"n": float("inf")}, {"n": None}),
        ({"data": 1, "ok": True}, 1),
        ({"ok": True}, {"ok": True}),
    ],
)
def test_whatever_a_function_returns_comes_in_one_shape(returned, data):
    def give():
        return returned

    assert call(give) == {"ok": True, "data": data}


@pytest.mark.parametrize(
    ("args", "named"), [({}, "a: Field required"), ({"a": "x"}, "a: Input should"), ({"a": 1, "c": 2}, "takes: a, b")]
)
def test_bad_arguments_are_named(args, named):
    error = call(add, args)["error"]
    assert error["code"] == "invalid_input" and named in error["message"]


def test_a_json_schema_is_enforced():
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    double = StructuredTool(name="double", description="Double.", args_schema=schema, func=lambda n: n * 2)
    assert call(double, {"n": 2})["data"] == 4
    assert call(double, {"n": "2"})["error"]["message"] == "n: '2' is not of type 'integer'."


def test_every_kind_of_langchain_tool_runs():
    class Shout(BaseTool):
        name: str = "shout"
        description: str = "Shout."

        def _run(self, word: str) -> str:
            return word.upper()

    @tool
    def whose(call_id: Annotated[str, InjectedToolCallId]) -> str:
        """Name the call."""
        return call_id

    assert call(Shout(), {"word": "a"})["data"] == "A"
    assert call(Tool("old", str.upper, "Shout."), {"__arg1": "b"})["data"] == "B"
    assert call(whose, call_id="c1")["data"] == "c1"
    assert call(whose, {"call_id": "forged"})["error"]["code"] == "invalid_input"
    assert call(builtin_tools(Settings())[3], {"expression": 12, "unused": None})["data"]["result"] == 12


def test_an_error_that_the_tool_handles_is_still_a_failure():
    def refuse() -> str:
        raise ToolException("No stock.")

    handled = StructuredTool.from_function(refuse, description="Refuse.", handle_tool_error=True)
    assert call(handled)["error"] == {"code": "failed", "message": "No stock."}


def test_only_listed_tools_run():
    assert json.loads(Guard([add], 1).call("open", {}))["error"]["code"] == "unknown_tool"


@pytest.mark.parametrize("tools", [add, [3], [lambda: 1], [add, tool("add")(add)]])
def test_what_cannot_be_tools_is_refused(tools):
    with pytest.raises(InputError):
        Guard(tools, 1)


@pytest.mark.parametrize(
    ("error", "code", "tries"),
    [
        (OSError("down"), "failed", 2),
        (SystemExit(1), "failed", 2),
        (ToolError("unavailable", "down"), "unavailable", 2),
        (ToolError("not_found", "no"), "not_found", 1),
    ],
)
def test_a_failure_that_may_pass_is_tried_once_more(error, code, tries):
    made = []

    def broken():
        made.append(1)
        raise error

    assert (call(broken)["error"]["code"], len(made)) == (code, tries)


def test_a_call_that_hangs_once_succeeds_at_its_retry():
    first = threading.Lock()

    def flaky():
        return threading.Event().wait(20) if first.acquire(blocking=False) else "here"

    assert call(flaky, timeout=0.5)["data"] == "here"


@pytest.mark.parametrize(("hangs", "code"), [(False, "failed"), (True, "outcome_unknown")])
def test_a_tool_that_needs_a_yes_waits_for_it_and_is_never_retried(hangs, code):
    made = []

    def pay():
        made.append(1)
        threading.Event().wait(20 * hangs)
        raise OSError

    pay.metadata = {"confirm": True}
    assert (call(pay)["error"]["code"], made) == ("needs_confirmation", [])
    assert (call(pay, timeout=0.5, confirmed=True)["error"]["code"], made) == (code, [1])


def test_a_tool_from_langchains_mcp_adapter_needs_a_yes_unless_read_only():
    made = tool(add)
    made.metadata = {"mcp": {"server": {}}}
    assert needs_confirmation(made)
    made.metadata = {"mcp": {"tool": {"annotations": {"read_only_hint": True}}}}
    assert not needs_confirmation(made)


def test_an_async_tool_runs_in_its_callers_loop_or_always_in_the_same_one():
    async def which():
        return id(asyncio.get_running_loop())

    async def from_a_loop():
        return json.loads(await Guard([which], 20).acall("which", {}))["data"] == id(asyncio.get_running_loop())

    assert call(which)["data"] == call(which)["data"]
    assert asyncio.run(from_a_loop())


@pytest.mark.usefixtures("warm_python")
def test_hung_tools_hold_up_neither_later_calls_nor_the_exit():
    program = """
import asyncio, time
from jiyi.tools.guard import Guard
def hang(): time.sleep(600)
async def offload(): await asyncio.to_thread(hang)
async def block(): hang()
async def fine(): return 1
guard = Guard([hang, offload, block], 0.1)
print(asyncio.run(guard.acall("hang", {})), guard.call("offload", {}), guard.call("block", {}))
print(Guard([fine], 20).call("fine", {}))
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=90).stdout
    assert printed.count('"timeout"') == 3 and '"data": 1' in printed
