"""Plans in the store: reading them, cancelling them, and holding one while it runs."""

import threading
import uuid
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Literal, Self

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from jiyi.errors import InputError, StoreError
from jiyi.memory.checks import checked_id
from jiyi.memory.services import Handle
from jiyi.memory.turn import Turn
from jiyi.plans.records import Plan, Step, columns_of, from_row, masked_goal, masked_step
from jiyi.store import Database, UserRows
from jiyi.store.columns import row_number
from jiyi.store.database import retried
from jiyi.store.plans import PlanRow
from jiyi.text.catalogue import Phrase

# Telling whether the run that holds a plan is still alive.
# A run keeps a file locked, and the system lets go of it the moment the process dies. Where that file cannot be seen,
# as from another machine, a lease in the store decides.

LEASE = timedelta(seconds=30)

_PROBE_SECONDS = 0.05
"""Someone else who is only looking holds the lock for less than this."""


class Runner:
    def __init__(self, database: Database) -> None:
        self.name = uuid.uuid4().hex
        self._database = database
        self._lock = _lock(database, self.name)
        self.is_seen_by_all = False
        """Whether everyone who can reach the store can see the lock."""
        with suppress(OSError):  # The lease is left.
            _folder(database).mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire()
            # A lock's own file may be removed by whoever held it last, so another one says that the run was here.
            (_folder(database) / self.name).touch(0o600)
            self.is_seen_by_all = database.folder is not None

    def close(self) -> None:
        with suppress(OSError):
            (_folder(self._database) / self.name).unlink()
        self._lock.release()
        clear(self._database, self.name)


def is_held(database: Database, row: PlanRow, now: datetime) -> bool:
    if row.runner is None or row.lease is None:
        return False
    mark = _folder(database) / row.runner
    try:
        if mark.exists():
            with _lock(database, row.runner):
                pass
            if not mark.exists():  # The run has just ended, and the look has made its lock's file anew.
                clear(database, row.runner)
            return False
    except Timeout:
        return True
    except OSError:
        pass
    return now < row.lease


def clear(database: Database, runner: str) -> None:
    for name in (runner, f"{runner}.lock"):
        with suppress(OSError):
            (_folder(database) / name).unlink()


def _lock(database: Database, runner: str) -> FileLock:
    path = _folder(database) / f"{runner}.lock"
    return FileLock(path, timeout=_PROBE_SECONDS, poll_interval=0.005, mode=0o600, thread_local=False)


def _folder(database: Database) -> Path:
    return (database.folder or user_cache_path("jiyi")) / "running"


# Reading and cancelling a user's plans.

_IN_MIND = timedelta(days=7)


@retried
def latest(handle: Handle, limit: int) -> list[Plan]:
    """The most recently changed first."""
    with handle.store.read() as rows:
        found = rows.plans.latest(limit)
    return [as_it_stands(handle, row) for row in found]


@retried
def stored_plan(handle: Handle, id: str) -> Plan:
    with handle.store.read() as rows:
        row = find(rows, id)
    return as_it_stands(handle, row)


@retried
def cancel(handle: Handle, id: str) -> Plan:
    with handle.store.write(create=False) as rows:
        row = find(rows, id)
        plan = as_it_stands(handle, row)
        if plan.status not in ("done", "cancelled"):
            plan = replace(plan, status="cancelled", updated_at=handle.now())
            rows.plans.update(row.id, **columns_of(plan))
    return plan


@retried
def open_plan(handle: Handle) -> Plan | None:
    """The unfinished plan that was worked on last, if that was lately."""
    with handle.store.read() as rows:
        row = rows.plans.last_open(handle.now() - _IN_MIND)
    return as_it_stands(handle, row) if row else None


def find(rows: UserRows, id: str) -> PlanRow:
    if row := rows.plans.get(row_number(checked_id(id, "plan"), "p")):
        return row
    raise InputError(Phrase("This user has no plan with the id {id!r:.40}. `jiyi plans` lists them.", id=id))


def as_it_stands(handle: Handle, row: PlanRow) -> Plan:
    """A process that is killed cannot write down that it has stopped."""
    plan, services = from_row(row), handle.services
    is_left = plan.status == "running" and not is_held(services.database, row, services.now())
    return replace(plan, status="paused") if is_left else plan


# A plan in the hands of one run, which alone may start its steps and write it.

Stop = Literal["cancelled", "forgotten", "taken", "cut_off", "stopped"]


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
        self._question, self._services, self._store = turn.question, turn.handle.services, turn.handle.store
        self._epoch = turn.material.epoch if turn.material else 0
        self._runner: Runner | None = None
        self._lease = turn.handle.now()
        self._masked: dict[str, tuple[Step, Step]] = {}
        self._secrets = 0
        self._ended = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        if runner := self._runner:
            try:
                self._store.write_retrying(self._let_go, create=False, durable=False)
            except StoreError:
                pass
            finally:
                runner.close()

    def begin(self) -> None:
        """Store a new plan, if its turn is stored."""
        if not self._question.is_saved:
            return
        columns = columns_of(self._storable())

        def add(rows: UserRows) -> int | None:
            session = rows.sessions.find(self._question.session)
            if not session or rows.epoch != self._epoch:  # It may be made of what has just been forgotten.
                return None
            mine = {"runner": self._hold(), "lease": self._lease}
            return rows.plans.add(session_id=session.id, made_at=self.plan.made_at, **columns, **mine)

        try:
            if number := self._store.write_retrying(add, create=False):
                self.plan = replace(self.plan, id=f"p{number}")
        except StoreError as error:
            self.problem = error

    def take(self) -> bool:
        """Take up a stored plan, as it now stands, unless a living run holds it."""
        if (row := self._store.write_retrying(self._claim, create=False)) is None:
            return False
        if row.runner:
            clear(self._services.database, row.runner)
        self.plan = from_row(row)
        self._masked = {step.id: (step, step) for step in self.plan.steps}
        return True

    def save(self, plan: Plan) -> bool:
        """Return whether it is on the disk. This is also how the run learns that it must stop."""
        self.plan = replace(
            plan, updated_at=self._services.now(), status="cancelled" if self._is_cancelled else plan.status
        )
        if not (self._runner and plan.id) or self.stop in ("forgotten", "taken"):
            return False
        try:
            if not self._store.write_retrying(
                partial(self._write, self._storable(), plan.status == "done"), create=False
            ):
                return False
        except StoreError as error:
            self.problem = error
            if not (self._runner.is_seen_by_all or self._services.now() < self._lease):
                self.stop = self.stop or "cut_off"  # Another machine may have taken it up by now.
            return False
        self.problem = None
        return True

    def _claim(self, rows: UserRows) -> PlanRow | None:
        row = rows.plans.get(self._number)
        if row is None or is_held(self._services.database, row, self._services.now()):
            self.stop = "taken" if row else "forgotten"
            return None
        rows.plans.update(row.id, runner=self._hold(), lease=self._lease)
        return row

    def _write(self, stored: Plan, is_done: bool, rows: UserRows) -> bool:
        row = rows.plans.get(self._number)
        if row is None or not self._is_mine(row):
            self.stop = "taken" if row else "forgotten"
            return False
        if row.status == "cancelled" and not is_done:
            self.stop = "cancelled"
            self.plan, stored = replace(self.plan, status="cancelled"), replace(stored, status="cancelled")
        if rows.epoch != self._epoch:
            self.is_overtaken, stored = True, _states_only(from_row(row), stored)
        rows.plans.update(row.id, **columns_of(stored))
        return True

    def _let_go(self, rows: UserRows) -> None:
        if (row := rows.plans.get(self._number)) and self._is_mine(row):
            rows.plans.update(row.id, runner=None, lease=None)

    def _is_mine(self, row: PlanRow) -> bool:
        return self._runner is not None and row.runner == self._runner.name

    @property
    def _is_cancelled(self) -> bool:
        return self.stop == "cancelled"

    @property
    def _number(self) -> int:
        return row_number(self.plan.id, "p")

    def _hold(self) -> str:
        self._lease = self._services.now() + LEASE
        if self._runner is None:  # A transaction that was cut off comes here again.
            self._runner = Runner(self._services.database)
            threading.Thread(target=self._renew, args=(self._runner.name,), name="jiyi-lease", daemon=True).start()
        return self._runner.name

    def _renew(self, runner: str) -> None:
        while not self._ended.wait(LEASE.total_seconds() / 3):
            with suppress(StoreError):
                with self._store.write(create=False, durable=False) as rows:
                    is_mine = rows.plans.renew(self._number, runner, lease := self._services.now() + LEASE)
                self._lease = lease if is_mine else self._lease

    def _storable(self) -> Plan:
        """A secret that one part gives away is masked in all that repeat it, so each new one means another pass."""
        masker, steps = self._question.masker, self.plan.steps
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
