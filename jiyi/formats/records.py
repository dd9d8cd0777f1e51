"""The records of an export, as docs/import-export.md describes them. Unknown fields are ignored."""

import json
import re
from collections.abc import Callable
from datetime import date, datetime
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, model_validator

from jiyi.errors import InputError
from jiyi.forks import cached_property
from jiyi.memory.checks import METADATA_CHARACTERS, checked_id, checked_metadata, checked_time, checked_zone
from jiyi.plans.records import Plan, from_json, is_tree
from jiyi.records import FactKind, Role
from jiyi.text import clean
from jiyi.text.catalogue import Phrase

# A new kind of record needs a class here, a generator in `dumping.SECTIONS` and a method of `Restoration`.

_SURROGATE = re.compile("[\ud800-\udfff]")
_MOST_STEPS = 200
_MOST_METADATA = 10 * METADATA_CHARACTERS
"""Masks and blanks may have made it longer than a caller's may be."""


def written_id(name: str) -> str | list[int]:
    """An id with a lone surrogate is written as its code points, since JSON readers change or refuse those."""
    return list(map(ord, name)) if _SURROGATE.search(name) else name


def _read_id(value: object) -> str:
    if isinstance(value, list) and all(isinstance(point, int) and 0 <= point <= 0x10FFFF for point in value):
        value = "".join(map(chr, value))
    return checked_id(value, "user or session")


def _read_zone(value: object) -> str | None:
    """A zone that this machine does not know must not cost the user all their other records."""
    try:
        return checked_zone(value)
    except InputError:
        return None


Name = Annotated[str, PlainValidator(_read_id)]
Time = Annotated[datetime, PlainValidator(lambda value: checked_time(value, Phrase("A time")))]
Zone = Annotated[str | None, PlainValidator(_read_zone)]
Metadata = Annotated[dict[str, Any], PlainValidator(lambda value: checked_metadata(value, most=_MOST_METADATA))]
Count = Annotated[int, Field(ge=0, lt=2**30)]


class UserEntry(BaseModel):
    id: Name
    guest: bool = False
    space: bool = False
    time_zone: Zone = None


class CallEntry(BaseModel):
    id: str
    name: str
    args: dict[str, Any]


class MessageEntry(BaseModel):
    id: str
    session: Name
    round: Count
    role: Role
    at: Time
    text: str
    name: str | None = None
    tool_calls: list[CallEntry] = []
    tool_call_id: str | None = None
    metadata: Metadata = {}


class SessionEntry(BaseModel):
    id: Name
    rounds: Count = 0
    summary: str = ""
    summarised: Count = 0
    title: str | None = None


class FactEntry(BaseModel):
    id: str
    kind: FactKind
    key: str
    value: Any = None
    text: str
    since: Time
    until: Time | None = None
    said_at: Time | None = None
    used_at: Time | None = None
    source: str | None = None
    starts: date | None = None
    ends: date | None = None
    replaced_by: str | None = None


class PlanEntry(BaseModel):
    model_config = ConfigDict(extra="allow", ignored_types=(cached_property,))

    id: str
    session: Name
    made_at: Time
    updated_at: Time

    @cached_property
    def plan(self) -> Plan:
        fields = json.loads(clean(json.dumps(self.model_extra, ensure_ascii=False)))
        return from_json(fields | {name: getattr(self, name) for name in PlanEntry.model_fields})

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if not (self.plan.messages and len(self.plan.steps) <= _MOST_STEPS and is_tree(self.plan)):
            raise ValueError("it is no plan")
        return self


class TraceEntry(BaseModel):
    session: Name
    message: str
    at: Time
    details: dict[str, Any]


ENTRIES: dict[str, type[BaseModel]] = {
    "user": UserEntry,
    "message": MessageEntry,
    "session": SessionEntry,
    "fact": FactEntry,
    "plan": PlanEntry,
    "trace": TraceEntry,
}


def renumbered(details: dict[str, Any], new_id: Callable[[str], str | None]) -> dict[str, Any]:
    """A trace's details, with other ids for its plan and what it recalled. What has none is left out."""
    if isinstance(plan := details.get("plan"), dict):
        details = {**details, "plan": {**plan, "id": new_id(str(plan.get("id"))) or ""}}
    recalled = details.get("recalled")
    hits = [hit for hit in recalled if isinstance(hit, dict)] if isinstance(recalled, list) else []
    return {**details, "recalled": [{**hit, "id": found} for hit in hits if (found := new_id(str(hit.get("id"))))]}
