"""Spaces and their documents. The routes of a user's memory take `?space=` too."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query

from jiyi import browsing
from jiyi.browsing import Page
from jiyi.records import Document
from jiyi.server import bodies
from jiyi.server.routes.memory import Added
from jiyi.server.state import PAGE, Cursor, Limit, Shared, Who
from jiyi.store.keys import Access

router = APIRouter(tags=["spaces"])

SpaceId = Annotated[str, Query(min_length=1, description="The space's id.")]


@dataclass(frozen=True, slots=True)
class SpaceEntry:
    id: str
    access: Access


@router.get("/spaces")
def list_spaces(state: Shared, caller: Who, cursor: Cursor = None, limit: Limit = PAGE) -> Page[SpaceEntry]:
    """The spaces that this key may read: those granted to it, or for the admin all that have been written to."""
    if caller.user is not None:
        return browsing.page_of([SpaceEntry(*grant) for grant in caller.spaces.items()], cursor, limit)
    page = browsing.spaces(state.memory, cursor, limit)
    return Page([SpaceEntry(owner.name, "write") for owner in page.items], page.next)


@router.get("/documents")
def list_documents(
    state: Shared, caller: Who, space: SpaceId, cursor: Cursor = None, limit: Limit = PAGE
) -> Page[Document]:
    """The newest first. A document's name is a session, by which its passages are listed, searched and forgotten."""
    caller.must_reach([space], "read")
    return browsing.page_of(state.memory.space(space).documents(), cursor, limit)


@router.post("/documents")
def add_document(state: Shared, caller: Who, space: SpaceId, body: bodies.NewDocument) -> Added:
    """Store a text as passages. It replaces the document of that name."""
    caller.must_reach([space], "write")
    return Added(state.memory.space(space).add_document(body.text, body.name, metadata=body.metadata))
