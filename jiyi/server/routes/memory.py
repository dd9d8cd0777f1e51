"""Putting, getting, searching, editing and forgetting."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query

from jiyi import browsing
from jiyi.browsing import FoundSession, Page, SourcedHit, SourcedTrace
from jiyi.memory import UserMemory, titles
from jiyi.memory.checks import text_of
from jiyi.memory.facts import with_versions
from jiyi.memory.review import Reviewer, review_all
from jiyi.memory.user import DEFAULT_SESSION, handle_of
from jiyi.records import Fact, Forgotten, Message
from jiyi.server import bodies
from jiyi.server.state import PAGE, Cursor, Limit, Only, Readable, Shared, User, Who, Writable
from jiyi.store.pages import SessionEntry
from jiyi.text.catalogue import Phrase

router = APIRouter(tags=["memory"])


@dataclass(frozen=True, slots=True)
class Added:
    ids: list[str]


@dataclass(frozen=True, slots=True)
class Reviewed:
    calls: int


@dataclass(frozen=True, slots=True)
class FactStory:
    fact: Fact
    versions: list[Fact]
    source: Message | None


@dataclass(frozen=True, slots=True)
class Found:
    items: list[SourcedHit]


@dataclass(frozen=True, slots=True)
class PromptParts:
    text: str
    tokens: int
    memory_block: str
    window: list[Message]
    recalled_block: str
    recalled: list[SourcedHit]


@dataclass(frozen=True, slots=True)
class Changes:
    writes: int
    erasures: int


@router.get("/changes")
def count_changes(user: Readable) -> Changes:
    """Two numbers for a client that holds copies: one rises with each write, the other whenever text is erased."""
    with handle_of(user).read() as rows:
        return Changes(rows.version, rows.epoch)


@router.get("/sessions")
def list_sessions(
    user: Readable,
    only: Only,
    session: Annotated[str | None, Query(min_length=1, description="List only this one.")] = None,
    cursor: Cursor = None,
    limit: Limit = PAGE,
) -> Page[SessionEntry]:
    """By the time of the last message, the latest first."""
    return browsing.sessions(user, cursor, limit, only, name=session)


@router.post("/sessions/search")
def search_sessions(
    user: Readable, body: bodies.Words, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[FoundSession]:
    """Those that hold every word of `query`, in their title or their messages. A part of a word counts."""
    return browsing.find_sessions(user, body.query, cursor, limit)


@router.patch("/sessions")
def rename_session(user: Writable, body: bodies.Title) -> SessionEntry:
    """Give a session a title. With an empty one, it goes by its first message again."""
    if titles.rename(handle_of(user), body.session, body.title):
        for entry in browsing.sessions(user, None, 1, name=body.session).items:
            return entry
    raise HTTPException(404, Phrase("This user has no session with that id."))


@router.get("/messages")
def list_messages(
    user: Readable,
    only: Only,
    session: Annotated[str | None, Query(min_length=1)] = None,
    first: Literal["oldest", "newest"] = "oldest",
    cursor: Cursor = None,
    limit: Limit = PAGE,
) -> Page[Message]:
    """One session's archive, by default that of `default`. A filter with no `session` looks in all of them."""
    if only:
        return browsing.matching(user, replace(only, session=session), cursor, limit, newest=first == "newest")
    return browsing.messages(user, session or DEFAULT_SESSION, cursor, limit, newest=first == "newest")


@router.post("/messages")
def add_messages(user: Writable, body: bodies.NewMessages) -> Added:
    """Store messages, all or none, and learn the facts in them. Only a background model is called, if one is set."""
    if sum(len(str(text_of(message.content))) for message in body.messages) > bodies.BATCH_CHARACTERS:
        raise HTTPException(
            413,
            Phrase("One call takes {most:,} characters. Send it in parts, or import it.", most=bodies.BATCH_CHARACTERS),
        )
    return Added(user.add([message.model_dump() for message in body.messages], body.session, metadata=body.metadata))


@router.get("/messages/{id}")
def get_message(user: Readable, id: str) -> Message:
    """One message."""
    if message := browsing.message(user, id):
        return message
    raise HTTPException(404, Phrase("This user has no message with that id."))


@router.get("/facts")
def list_facts(
    user: Readable,
    only: Only,
    session: Annotated[str | None, Query(min_length=1)] = None,
    history: bool = False,
    cursor: Cursor = None,
    limit: Limit = PAGE,
) -> Page[Fact]:
    """The current facts, oldest first; with `history`, the replaced ones too. A filter goes by a fact's message."""
    return browsing.facts(user, cursor, limit, replace(only, session=session), history=history)


@router.post("/facts")
def remember(user: Writable, body: bodies.NewFact) -> Fact:
    """Store a fact. It replaces one that it contradicts."""
    return user.remember(body.text, kind=body.kind)


@router.get("/facts/{id}")
def get_fact(user: Readable, id: str) -> FactStory:
    """A fact, every version of it (oldest first), and the message that it was taken from."""
    fact = _fact(user, id)
    versions = sorted(with_versions(user.facts(history=True), [id]), key=lambda version: version.since)
    return FactStory(fact, versions, user.source(id))


@router.patch("/facts/{id}")
def edit_fact(user: Writable, id: str, body: bodies.FactText) -> Fact:
    """Put new words in a fact's place. The old ones go into history; to erase them, forget."""
    return user.edit(_fact(user, id).id, body.text)


@router.get("/profile")
def get_profile(user: Readable) -> dict[str, Any]:
    """The name, the city and the preferences. What is not known is absent."""
    return user.profile()


@router.get("/time-zone")
def get_time_zone(user: Readable) -> bodies.TimeZone:
    """Where the user's days begin and end, if that has been set."""
    return bodies.TimeZone(time_zone=user.time_zone())


@router.put("/time-zone")
def set_time_zone(user: Writable, body: bodies.TimeZone) -> bodies.TimeZone:
    """It dates what is recalled, and is the local time for the model and its clock."""
    user.set_time_zone(body.time_zone)
    return get_time_zone(user)


@router.post("/search")
def search(user: Readable, caller: Who, body: bodies.Search) -> Found:
    """The `k` messages and facts that best match, the best first."""
    caller.must_reach(body.spaces, "read")
    hits = user.search(body.query, body.k, kind=body.kind, spaces=body.spaces, **body.filter())
    return Found(browsing.sourced(user, hits))


@router.post("/context")
def context(user: Readable, caller: Who, body: bodies.ContextQuery) -> PromptParts:
    """What a prompt should hold to answer `query`: as one `text`, and in parts. Nothing is stored."""
    caller.must_reach(body.spaces, "read")
    made = user.context(body.query, body.session, body.budget, spaces=body.spaces)
    recalled = browsing.sourced(user, made.recalled)
    return PromptParts(str(made), made.tokens, made.memory_block, list(made.window), made.recalled_block, recalled)


@router.post("/forget")
def forget(user: Writable, body: bodies.Forgetting) -> Forgotten:
    """Erase a fact or a message, what meets a filter, every mention of a subject, or all; or see what would go."""
    return user.forget(**body.model_dump())


@router.post("/review")
def review(state: Shared, user: Writable, body: bodies.Reviewing) -> Reviewed:
    """Have the model read for facts all that it has not, imports too. The calls are made in the background."""
    calls, handle = user.review(dry_run=True), handle_of(user)
    if not body.dry_run:
        if not (reviewer := Reviewer.of(handle, state.responder.writer)):
            raise HTTPException(409, Phrase("A review needs a model, and this server has none."))
        handle.services.summaries.submit((handle.owner, None, "all"), lambda: review_all(reviewer))
    return Reviewed(calls)


@router.get("/traces")
def list_traces(
    user: User, session: Annotated[str | None, Query(min_length=1)] = None, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[SourcedTrace]:
    """What happened in each turn, the newest first. `message` is the id of the question."""
    return browsing.traces(user, session, cursor, limit)


def _fact(user: UserMemory, id: str) -> Fact:
    for fact in user.facts(history=True):
        if fact.id == id:
            return fact
    raise HTTPException(404, Phrase("This user has no fact with that id."))
