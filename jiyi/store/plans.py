"""A user's plans, and who is running each."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update

from jiyi.store.schema import plans, sessions
from jiyi.store.transaction import UserTable, listed, owned


@dataclass(frozen=True, slots=True)
class PlanRow:
    id: int
    session: str
    status: str
    made_at: datetime
    updated_at: datetime
    body: dict[str, Any]
    runner: str | None
    lease: datetime | None


_c = plans.c
_ALL = (
    select(_c.id, sessions.c.name, _c.status, _c.made_at, _c.updated_at, _c.body, _c.runner, _c.lease)
    .join(sessions, sessions.c.id == _c.session_id)
    .where(owned(plans))
)
_IN_ORDER = _ALL.order_by(_c.id)
_LATEST = _ALL.order_by(_c.updated_at.desc(), _c.id.desc()).limit(bindparam("limit"))
_OPEN = _LATEST.where(_c.is_open == bindparam("open"), _c.updated_at > bindparam("since"))
_ANY_OPEN = select(_c.id).where(owned(plans), _c.is_open == bindparam("open")).limit(1)
_ONE = _ALL.where(_c.id == bindparam("plan"))
_INSERT = insert(plans)
_UPDATE = update(plans).where(owned(plans), _c.id == bindparam("plan"))
_RENEW = _UPDATE.where(_c.runner == bindparam("holder"))
_DELETE = delete(plans).where(owned(plans), listed(_c.id))


class Plans(UserTable):
    def add(self, **columns: Any) -> int:
        return self._insert(_INSERT, **columns)

    def all(self) -> list[PlanRow]:
        return [PlanRow(*row) for row in self._run(_IN_ORDER)]

    def latest(self, limit: int) -> list[PlanRow]:
        return [PlanRow(*row) for row in self._run(_LATEST, limit=limit)]

    def last_open(self, since: datetime) -> PlanRow | None:
        row = self._run(_OPEN, limit=1, open=True, since=since).first()
        return PlanRow(*row) if row else None

    def has_open(self) -> bool:
        return bool(self._run(_ANY_OPEN, open=True).rows)

    def get(self, number: int) -> PlanRow | None:
        row = self._run(_ONE, plan=number).first()
        return PlanRow(*row) if row else None

    def update(self, number: int, **columns: Any) -> None:
        self._run(_UPDATE, plan=number, **columns)

    def renew(self, number: int, runner: str, lease: datetime) -> bool:
        return self._run(_RENEW, plan=number, holder=runner, lease=lease).rowcount == 1

    def delete(self, numbers: list[int]) -> None:
        self._run_for(_DELETE, numbers)
