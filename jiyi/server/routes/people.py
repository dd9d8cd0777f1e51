"""Who is calling, and who is in the store."""

from dataclasses import dataclass

from fastapi import APIRouter

from jiyi import browsing
from jiyi.agent.models import name_of
from jiyi.browsing import Page
from jiyi.memory.checks import MAX_CHARACTERS
from jiyi.server.gate import BODY_BYTES, UPLOAD_BYTES
from jiyi.server.state import PAGE, Cursor, Limit, Shared, Who

router = APIRouter(tags=["users"])


@dataclass(frozen=True, slots=True)
class Limits:
    characters: int
    body_bytes: int
    upload_bytes: int
    requests_a_minute: int


@dataclass(frozen=True, slots=True)
class Me:
    admin: bool
    user: str
    model: str
    offline: bool
    limits: Limits


@dataclass(frozen=True, slots=True)
class UserEntry:
    id: str
    guest: bool


@router.get("/me")
async def who_am_i(state: Shared, caller: Who) -> Me:
    """Whose key this is, the model, and the limits. `user` is the one meant where a request names none."""
    limits = Limits(MAX_CHARACTERS, BODY_BYTES, UPLOAD_BYTES, state.settings.rate_limit)
    return Me(caller.user is None, caller.acting_for(None), name_of(state.agent.model), state.settings.offline, limits)


@router.get("/users")
def list_users(state: Shared, caller: Who, cursor: Cursor = None, limit: Limit = PAGE) -> Page[UserEntry]:
    """Everyone in the store, the oldest first. Admin only."""
    caller.must_be_admin()
    page = browsing.users(state.memory, cursor, limit)
    return Page([UserEntry(owner.name, owner.guest) for owner in page.items], page.next)
