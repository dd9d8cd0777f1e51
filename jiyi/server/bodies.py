"""The bodies of requests. An unknown field is refused, so that a misspelt one cannot change what is done."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool

from jiyi.memory.checks import MAX_CHARACTERS
from jiyi.memory.context import SMALLEST_BUDGET
from jiyi.memory.sharing import MOST_SPACES
from jiyi.memory.space import DOCUMENT_CHARACTERS
from jiyi.memory.titles import MAX_TITLE
from jiyi.memory.user import DEFAULT_SESSION
from jiyi.records import FactKind, HitKind
from jiyi.text import clean

BATCH_CHARACTERS = 500_000
"""A batch is one transaction, for which other writers wait."""

# JavaScript that cuts a text can leave half an emoji, which pydantic would refuse.
_Cleaned = BeforeValidator(lambda value: clean(value) if isinstance(value, str) else value)

Id = Annotated[str, Field(min_length=1)]
Text = Annotated[str, Field(min_length=1, max_length=MAX_CHARACTERS), _Cleaned]
Question = Annotated[str, Field(max_length=MAX_CHARACTERS), _Cleaned]
Metadata = Annotated[dict[str, Any] | None, Field(description="Stored with each message, to filter by.")]
Spaces = Annotated[list[Id], Field(max_length=MOST_SPACES, description="The spaces to recall from too.")]

SINCE = "The first day or moment, in ISO 8601. With no offset it is in the user's time zone."
UNTIL = "The last day, or the first moment that is left out."
WHERE = "The metadata to match: for each name a value, or a list of which any will do."


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Filtered(Body):
    since: str | None = Field(default=None, description=SINCE, examples=["2025-03-01"])
    until: str | None = Field(default=None, description=UNTIL, examples=["2025-03-31"])
    session: Id | None = None
    where: dict[str, Any] | None = Field(default=None, description=WHERE, examples=[{"app": "support"}])

    def filter(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Filtered.model_fields}


class NewMessage(Body):
    role: Literal["user", "assistant"]
    content: str | list[dict[str, Any]]
    at: str | None = Field(default=None, description="ISO 8601 with an offset.", examples=["2025-03-01T09:00:00+08:00"])
    name: str | None = None
    metadata: Metadata = None


class NewMessages(Body):
    messages: list[NewMessage] = Field(max_length=1000)
    session: Id = DEFAULT_SESSION
    metadata: Metadata = None


class NewDocument(Body):
    name: Id
    text: Annotated[str, Field(min_length=1, max_length=DOCUMENT_CHARACTERS), _Cleaned]
    metadata: Metadata = None


class FactText(Body):
    text: Text


class NewFact(FactText):
    kind: FactKind | None = Field(default=None, description="By default it is read from the text.")


class TimeZone(Body):
    time_zone: str | None = Field(max_length=100, description="Null for the server's.", examples=["Asia/Shanghai"])


class Search(Filtered):
    query: Question
    k: int = Field(default=10, ge=1, le=500)
    kind: HitKind | None = None
    spaces: Spaces = []


class Words(Body):
    query: Question


class Title(Body):
    session: Id
    title: Annotated[str, Field(max_length=MAX_TITLE), _Cleaned]


class Undoing(Body):
    dry_run: StrictBool = Field(default=False, description="Erase nothing, and return what would go.")


class ContextQuery(Body):
    query: Question
    session: Id | None = None
    budget: int | None = Field(default=None, ge=SMALLEST_BUDGET, le=10_000_000)
    spaces: Spaces = []


class Forgetting(Filtered):
    """Exactly one of `id`, `about`, `everything`, and a filter: any of `session`, `since`, `until` and `where`."""

    id: Id | None = Field(default=None, description="A fact's or a message's.")
    about: Text | None = None
    everything: StrictBool = False
    keep_facts: StrictBool = Field(default=False, description="With `session`: what was learnt from it stays.")
    dry_run: StrictBool = Field(default=False, description="Erase nothing, and return what would go.")


class Reviewing(Body):
    dry_run: StrictBool = Field(default=False, description="Call no model, and only count the calls.")


Stoppable = Annotated[
    bool,
    Field(
        description="Closing the stream stops the turn. It is left unanswered, unless a tool or a plan has begun:"
        " a call that runs is let finish, and what ran is stored."
    ),
]


class TurnBody(Body):
    session: Id = DEFAULT_SESSION
    stream: bool = False


class Resumption(Body):
    session: Id | None = Field(default=None, description="By default the one that made the plan.")
    stream: bool = False
    stoppable: Stoppable = False


class Confirmation(TurnBody):
    approve: StrictBool
    calls: list[Id] | None = Field(
        default=None, description="The ids of what the user was shown. It is refused if those are not what waits."
    )


class Chat(TurnBody):
    text: Text
    incognito: bool = Field(default=False, description="Read the memory, and add nothing to it.")
    stoppable: Stoppable = False
    calls: list[Id] | None = Field(
        default=None, description="The ids of the waiting calls that the user can see. A yes approves no other."
    )
    spaces: Spaces = []
    metadata: Metadata = None
