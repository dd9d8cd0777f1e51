"""The values that pass between the layers, and out to callers."""

from dataclasses import KW_ONLY, dataclass, field
from datetime import date, datetime
from typing import Any, Literal

Role = Literal["user", "assistant", "tool", "document"]
HitKind = Literal["message", "fact"]
FactKind = Literal[
    "identity", "person", "preference", "instruction", "safety", "project", "decision", "note", "working", "lesson"
]

DISCARDED = "discarded"
"""The `tool_call_id` of an assistant's message that the user has turned down, as by having it regenerated."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    """One call that the model asked for. `result` is None until the tool has answered."""

    id: str
    name: str
    args: dict[str, Any]
    result: str | None = None


@dataclass(frozen=True, slots=True)
class Message:
    """One message of the archive. `id`, `session` and `round` are filled in by the store."""

    role: Role
    text: str
    at: datetime
    name: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    id: str = ""
    session: str = ""
    round: int = 0
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)
    """The caller's own, to filter by. No model is shown it."""

    @property
    def is_discarded(self) -> bool:
        """Such a message stays in the archive, but is never recalled, summarised or shown to a model."""
        return self.role == "assistant" and self.tool_call_id == DISCARDED


@dataclass(frozen=True, slots=True)
class Statement:
    """Something that the user said holds, before it is stored as a fact.

    `key` names the slot that it fills: a new value under the same key replaces the old one. `text` says it in the
    user's language. With `retracts`, it only ends the fact under `key` whose value is `value` (any value, if empty).
    One that is `guessed`, as a name is from "I'm Dana", fills an empty slot and never replaces a value.
    """

    kind: FactKind
    key: str
    value: Any
    text: str
    retracts: bool = False
    guessed: bool = False
    starts: date | None = None
    ends: date | None = None


@dataclass(frozen=True, slots=True)
class Fact:
    """A stored statement. It has held from `since`, and `until` is None while it is current."""

    id: str
    kind: FactKind
    key: str
    text: str
    value: Any
    since: datetime
    until: datetime | None = None
    source: str | None = None
    """The id of the message that it was taken from."""
    said_at: datetime | None = None
    """When it was last said."""
    used_at: datetime | None = None
    """When a turn last drew on it. It is kept only for facts that can lapse."""
    starts: date | None = None
    """The day on which it happens or begins, if the words gave one."""
    ends: date | None = None
    """Its last day, after which it goes into history. An appointment starts and ends on one day."""
    replaced_by: str | None = None
    """The id of the fact that took its place. One that was misread, and never held, has its own."""


@dataclass(frozen=True, slots=True)
class Item:
    """A fact or a message that an act of forgetting concerns."""

    id: str
    kind: HitKind
    text: str
    left: str | None = None
    """What remains of the text; None if it goes whole."""
    session: str | None = None


@dataclass(frozen=True, slots=True)
class Forgotten:
    """What an act of forgetting has erased, or in a dry run would erase."""

    facts: int = 0
    messages: int = 0
    """Those that went whole, and those in which something was blanked."""
    items: tuple[Item, ...] = field(default=(), compare=False, repr=False)
    """The facts, then the first thousand of the messages."""
    kept: tuple[Item, ...] = field(default=(), compare=False, repr=False)
    """The same for what stays, though it holds a word that went."""


@dataclass(frozen=True, slots=True)
class Hit:
    """A message or a fact that a search found."""

    id: str
    kind: HitKind
    text: str
    at: datetime
    score: float
    role: Role | None = None
    name: str | None = None
    session: str | None = None
    """For a passage, whose role is `document`, this is the document's name."""
    _: KW_ONLY
    fact_kind: FactKind | None = None
    starts: date | None = None
    ends: date | None = None
    """A fact's days."""
    updates: tuple[Fact, ...] = field(default=(), compare=False)
    """Where it states a fact that has been replaced, edited or ended since: the latest version of that fact."""
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)
    space: str | None = None
    """The space that it came from, or None if it is the user's own."""


@dataclass(frozen=True, slots=True)
class Document:
    """A text that a space holds as passages."""

    name: str
    passages: int
    at: datetime
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, slots=True)
class Trace:
    """What happened in one turn: what was recalled, what each model call planned, and what ran."""

    session: str
    at: datetime
    message: str
    """The id of the user's message."""
    details: dict[str, Any]
    question: str = ""
    answer: str = ""
