"""The calls that a plan makes in one turn: to its tools, and to the model that plans."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from jiyi.agent.messages import gist, new_id
from jiyi.agent.planning import PlanKit
from jiyi.agent.run import Run
from jiyi.plans.records import Step
from jiyi.records import ToolCall
from jiyi.tools.daemons import in_thread
from jiyi.tools.results import error_code


class PlanCalls:
    def __init__(self, kit: PlanKit, run: Run) -> None:
        assert run.tools
        self._kit, self._run, self._tools = kit, run, run.tools
        self.made: dict[str, list[ToolCall]] = {}
        """By step."""
        self.approvals: dict[str, str] = {}
        """The id under which a step's call had its yes."""
        self._loop: asyncio.AbstractEventLoop | None = None
        self._has_left = False

    async def awaited(self, work: Callable[[], object]) -> None:
        """Async tools then run in the caller's loop, and a caller who stops waiting pauses the plan."""
        self._loop = asyncio.get_running_loop()
        try:
            await asyncio.wrap_future(in_thread(work))
        finally:
            self._has_left = True

    def write(self, instructions: str, data: str) -> str:
        assert self._kit.writer
        started, answer = time.perf_counter(), ""
        try:
            return (answer := self._kit.writer(instructions, data))
        finally:
            self._run.record_planning(self._kit.model_name, started, instructions + data, answer)

    def call(self, step: Step, args: dict[str, Any]) -> str:
        call, started = ToolCall(self.approvals.get(step.id) or new_id(), step.tool or "", args), time.perf_counter()
        self._run.announce(call)
        result = self._tools.whole_result(call, loop=self._loop, abandoned=self.is_left)
        call = replace(call, result=self._tools.pages.first(result))
        self.made.setdefault(step.id, []).append(call)
        self._run.record_tool(call.id, started)
        if not self.is_left():
            self._run.announce(call)
        return result

    def hold(self, step: Step, args: dict[str, Any]) -> str | None:
        result = self._tools.consent.hold(ToolCall(new_id(), step.tool or "", args))
        return None if error_code(result) == "needs_confirmation" else gist(result)

    def is_left(self) -> bool:
        return self._has_left or self._run.is_abandoned
