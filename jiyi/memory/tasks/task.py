"""A plan in the hands of one run, which alone may start its steps and write it."""

import threading
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal, Self

from jiyi.errors import StoreError
from jiyi.memory.tasks.masking import masked_goal, masked_step
from jiyi.memory.tasks.records import Plan, Step, columns_of, from_row
from jiyi.memory.tasks.runners import LEASE, Runner, clear, is_held
from jiyi.memory.turn import Turn
from jiyi.store import UserRows
from jiyi.store.columns import row_number
from jiyi.store.plans import PlanRow, Plans

Stop = Literal["cancelled", "forgotten", "taken", "cut_off"]


class Task:
    """`plan` has the real values, and the store a masked copy. Use it in a `with` block, which lets go of the plan."""

    def __init__(self, turn: Turn, plan: Plan) -> None:
        self.plan = plan
        self.stop: Stop | None = None
        """Why no further step may start."""
        self.problem: StoreError | None = None
        """Set while the store is behind."""
        self.is_overtaken = False
        """Something has been forgotten since the turn read the memory, and a new result could hold it."""
        self._turn, self._services, self._store = turn, turn._services, turn._store
        self._runner: Runner | None = None
        self._lease = turn.now()
        self._masked: dict[str, tuple[Step, Step]] = {}
        self._secrets = 0
        self._ended = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        if runner := self._runner:
            try:
                self._store.change(self._let_go, create=False, durable=False)
            except StoreError:
                pass
            finally:
                runner.close()

    def begin(self) -> None:
        """Store a new plan, if its turn is stored."""
        if not self._turn.is_saved:
            return
        columns = columns_of(self._storable())

        def add(rows: UserRows) -> int | None:
            session = rows.sessions.find(self._turn.session)
            if not session or rows.epoch != self._turn._epoch:  # It may be made of what has just been forgotten.
                return None
            mine = {"runner": self._hold(), "lease": self._lease}
            return Plans(rows).add(session_id=session.id, made_at=self.plan.made_at, **columns, **mine)

        try:
            if number := self._store.change(add, create=False):
                self.plan = replace(self.plan, id=f"p{number}")
        except StoreError as error:
            self.problem = error

    def take(self) -> bool:
        """Take up a stored plan, as it now stands, unless a living run holds it."""
        if (row := self._store.change(self._claim, create=False)) is None:
            return False
        if row.runner:
            clear(self._services.database, row.runner)
        self.plan = from_row(row)
        self._masked = {step.id: (step, step) for step in self.plan.steps}
        return True

    def save(self, plan: Plan) -> bool:
        """Return whether it is on the disk. This is also how the run learns that it must stop."""
        self.plan = replace(
            plan, updated_at=self._turn.now(), status="cancelled" if self._is_cancelled else plan.status
        )
        if not (self._runner and plan.id) or self.stop in ("forgotten", "taken"):
            return False
        try:
            if not self._store.change(partial(self._write, self._storable(), plan.status == "done"), create=False):
                return False
        except StoreError as error:
            self.problem = error
            if not (self._runner.is_seen_by_all or self._turn.now() < self._lease):
                self.stop = self.stop or "cut_off"  # Another machine may have taken it up by now.
            return False
        self.problem = None
        return True

    def _claim(self, rows: UserRows) -> PlanRow | None:
        row = Plans(rows).get(self._number)
        if row is None or is_held(self._services.database, row, self._turn.now()):
            self.stop = "taken" if row else "forgotten"
            return None
        Plans(rows).update(row.id, runner=self._hold(), lease=self._lease)
        return row

    def _write(self, stored: Plan, is_done: bool, rows: UserRows) -> bool:
        row = Plans(rows).get(self._number)
        if row is None or not self._is_mine(row):
            self.stop = "taken" if row else "forgotten"
            return False
        if row.status == "cancelled" and not is_done:
            self.stop = "cancelled"
            self.plan, stored = replace(self.plan, status="cancelled"), replace(stored, status="cancelled")
        if rows.epoch != self._turn._epoch:
            self.is_overtaken, stored = True, _states_only(from_row(row), stored)
        Plans(rows).update(row.id, **columns_of(stored))
        return True

    def _let_go(self, rows: UserRows) -> None:
        if (row := Plans(rows).get(self._number)) and self._is_mine(row):
            Plans(rows).update(row.id, runner=None, lease=None)

    def _is_mine(self, row: PlanRow) -> bool:
        return self._runner is not None and row.runner == self._runner.name

    @property
    def _is_cancelled(self) -> bool:
        return self.stop == "cancelled"

    @property
    def _number(self) -> int:
        return row_number(self.plan.id, "p")

    def _hold(self) -> str:
        self._lease = self._turn.now() + LEASE
        if self._runner is None:  # A transaction that was cut off comes here again.
            self._runner = Runner(self._services.database)
            threading.Thread(target=self._renew, args=(self._runner.name,), name="jiyi-lease", daemon=True).start()
        return self._runner.name

    def _renew(self, runner: str) -> None:
        while not self._ended.wait(LEASE.total_seconds() / 3):
            with suppress(StoreError):
                with self._store.write(create=False, durable=False) as rows:
                    is_mine = Plans(rows).renew(self._number, runner, lease := self._turn.now() + LEASE)
                self._lease = lease if is_mine else self._lease

    def _storable(self) -> Plan:
        """A secret that one part gives away is masked in all that repeat it, so each new one means another pass."""
        masker, steps = self._turn._masker, self.plan.steps
        while True:
            if len(masker.found) != self._secrets:
                self._masked, self._secrets = {}, len(masker.found)
            goal = masked_goal(self.plan.goal, masker)
            for step in steps:
                if self._masked.get(step.id, (None,))[0] is not step:
                    self._masked[step.id] = step, masked_step(step, masker)
            if len(masker.found) == self._secrets:
                return replace(self.plan, goal=goal, steps=tuple(self._masked[step.id][1] for step in steps))


def _states_only(stored: Plan, new: Plan) -> Plan:
    """The stored plan, which forgetting has been through, with the new one's progress and none of its text."""
    later = {step.id: step for step in new.steps}

    def moved(step: Step) -> Step:
        now = later.get(step.id, step)
        if now.state == step.state:
            return replace(step, held=now.held)
        return replace(step, state=now.state, error=now.error, result=None, kept=now.state != "done")

    return replace(stored, status=new.status, updated_at=new.updated_at, steps=tuple(map(moved, stored.steps)))
