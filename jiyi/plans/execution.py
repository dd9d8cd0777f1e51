"""Running a plan's steps: all that are ready at once, each written down before it starts and when it ends."""

import json
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from jiyi.errors import ModelError
from jiyi.memory.secrets import holds_mask
from jiyi.plans.drafts import Refused
from jiyi.plans.planner import Planner
from jiyi.plans.records import Plan, Status, Step
from jiyi.plans.steps import Tree, arguments
from jiyi.plans.storage import Task
from jiyi.text.catalogue import message_of
from jiyi.tools.daemons import in_thread
from jiyi.tools.guard import Guard, needs_confirmation
from jiyi.tools.results import failure, success

MAX_REPLANS = 2
MOST_AT_ONCE = 8

UNKNOWN = "outcome_unknown"

_BEYOND_MENDING = (UNKNOWN, "masked", "not_confirmed", "unknown_tool")
_POLL_SECONDS = 0.2


@dataclass(frozen=True, slots=True)
class Means:
    """What a plan is run with."""

    guard: Guard
    planner: Planner | None
    call: Callable[[Step, dict[str, Any]], str]
    """Runs a step's tool with these arguments, on any thread."""
    hold: Callable[[Step, dict[str, Any]], str | None]
    """Has the user asked for a yes, or says why that cannot be done."""
    approved: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    """The arguments to which the user has said yes, by step."""
    watch: Callable[[Plan], object] = lambda _: None
    abandoned: Callable[[], bool] = lambda: False
    stopped: Callable[[], bool] = lambda: False
    """Whether the user wants no further step. Those that run are waited for, and their results stored."""


class Execution:
    def __init__(self, task: Task, means: Means, message: str) -> None:
        """`message` is the id of the user's message that this run answers."""
        self._task, self._means, self._message = task, means, message
        self._running: dict[Future[str], str] = {}
        self.warnings: list[str] = []

    def run(self) -> None:
        """Until the plan ends, is stopped, or can go no further without a yes."""
        self._save(*map(self._recovered, self._tree.work()), status="running")
        while self._run_ready() and self._replan():
            pass
        if not self._must_pause():
            for step in self._tree.ready():
                self._hold(step)
        self._save(status=self._status())

    @property
    def _tree(self) -> Tree:
        return Tree(self._task.plan.steps)

    def _recovered(self, step: Step) -> Step:
        """What an earlier run left unfinished gets another try, unless it may have had its effect."""
        if step.state == "running" and (self._is_once(step) or step.held):
            return _failed(step, UNKNOWN, "It was started, and may or may not have taken effect.")
        is_retried = step.state == "failed" and step.error != UNKNOWN and not self._means.approved
        return (
            replace(step, state="pending", result=None, error=None) if is_retried or step.state == "running" else step
        )

    def _run_ready(self) -> bool:
        """Return whether the plan may go on."""
        while not self._means.abandoned():
            if self._means.stopped():
                self._task.stop = self._task.stop or "stopped"
            ready = [step for step in self._tree.ready() if not self._is_once(step) or step.id in self._means.approved]
            if ready and not self._task.stop and len(self._running) < MOST_AT_ONCE:
                self._start(ready[0])
            elif self._running:
                for ended in wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done:
                    if not self._means.abandoned():  # The wait for the tool was given up, so this is no result.
                        self._end(self._running.pop(ended), ended.result())
            else:
                return not self._task.stop
        return False

    def _start(self, step: Step) -> None:
        args = self._means.approved.get(step.id)
        if args is None and (args := self._arguments(step)) is None:
            return
        is_written = self._save(replace(step, state="running"))
        if self._task.stop:
            self._save(step)
        elif self._is_once(step) and not is_written:
            self._save(_failed(step, "not_confirmed", "It was not run, since its start could not be written down."))
        else:
            work = self._means.call if step.tool else partial(self._work_out, self._task.plan)
            self._running[in_thread(partial(work, step, args))] = step.id

    def _arguments(self, step: Step) -> dict[str, Any] | None:
        """If there are none to be had, the step fails."""
        if step.tool and step.tool not in self._means.guard.tools:
            self._save(_failed(step, "unknown_tool", f"This agent lacks {step.tool}. Resume the plan with its tools."))
            return None
        try:
            args = arguments(self._task.plan, step)
        except LookupError as error:
            self._save(_failed(step, "invalid_input", f"Its arguments name an earlier result, but {error}."))
            return None
        if step.tool and holds_mask(args):
            self._save(_failed(step, "masked", "It was not run: it needs a secret, and secrets are not kept."))
            return None
        return args

    def _work_out(self, plan: Plan, step: Step, args: dict[str, Any]) -> str:
        if self._means.planner is None:
            return failure("unavailable", "This step needs a model.")
        try:
            outcome = self._means.planner.work_out(plan, replace(step, args=args))
        except ModelError as error:
            return failure("unavailable", str(error))
        return failure("no_data", "The model gave an empty answer.") if outcome == "" else success(outcome)

    def _end(self, id: str, result: str) -> None:
        step, shaped = self._tree.steps[id], json.loads(result)
        if shaped["ok"]:
            self._save(replace(step, state="done", result=shaped["data"]))
        else:
            self._save(_failed(step, shaped["error"]["code"], shaped["error"]["message"]))

    def _replan(self) -> bool:
        """Return whether there are new steps to run."""
        task, planner, tree = self._task, self._means.planner, self._tree
        for step in tree.ready():  # Nobody should be asked to confirm a call that would be refused.
            args = self._arguments(step)
            if args is not None and (refusal := self._means.guard.check(step.tool or "", args)):
                self._end(step.id, refusal)
        failed = [step for step in self._tree.work() if step.state == "failed" and step.error not in _BEYOND_MENDING]
        if not (failed and planner) or task.plan.replans >= MAX_REPLANS or task.is_overtaken or task.stop:
            return False
        task.save(replace(task.plan, replans=task.plan.replans + 1))
        try:
            steps = planner.mend(task.plan, failed)
        except (ModelError, Refused) as error:
            self.warnings.append(message_of(error))
            return False
        if not steps:
            return False
        before = task.plan
        task.save(replace(before, steps=steps))
        if task.is_overtaken:  # The new steps were not stored.
            task.plan = before
        self._save()
        return not task.is_overtaken

    def _hold(self, step: Step) -> None:
        # The plan is written first, so that a yes can always be traced to its step.
        is_written = self._save(replace(step, held=(*step.held, self._message)))
        if self._task.stop:
            return
        args = arguments(self._task.plan, step)
        reason = self._means.hold(step, args) if is_written else "It needs a yes, and this plan is not being stored."
        if reason:
            self._save(_failed(step, "not_confirmed", reason))

    def _status(self) -> Status:
        tree = self._tree
        if all(step.state == "done" for step in tree.work()):
            return "done"
        if self._must_pause():
            return "paused"
        return "confirming" if tree.ready() else "failed"

    def _must_pause(self) -> bool:
        """A call that is held for a yes is stored with its arguments, and those may hold what was just forgotten."""
        task = self._task
        return bool(task.stop or self._means.abandoned() or (task.is_overtaken and self._tree.ready()))

    def _is_once(self, step: Step) -> bool:
        tool = self._means.guard.tools.get(step.tool or "")
        return tool is not None and needs_confirmation(tool)

    def _save(self, *changed: Step, status: Status | None = None) -> bool:
        plan = self._task.plan
        steps = Tree([*plan.steps, *changed]).rolled_up()
        is_written = self._task.save(replace(plan, steps=steps, status=status or plan.status))
        if self._task.stop != "forgotten":
            self._means.watch(self._task.plan)
        return is_written


def _failed(step: Step, code: str, message: str) -> Step:
    return replace(step, state="failed", error=code, result=message)
