"""The titles of sessions. A title is the user's text: it is masked, and forgetting reaches it."""

from jiyi.memory.services import Handle
from jiyi.store import Session, UserRows
from jiyi.store.transfers import receipt

MAX_TITLE = 200


def one_line(title: str) -> str | None:
    """A masked title as it is stored, or None for a blank one."""
    return " ".join(title.split())[:MAX_TITLE] or None


def rename(handle: Handle, session: str, title: str) -> bool:
    """A blank title takes the old one away. Return whether the user has such a session."""
    masked = one_line(handle.services.masker().text(title))
    with handle.store.write(create=False) as rows:
        found = rows.sessions.find(session)
        if found is None or found.name is None:
            return False
        rows.sessions.update(found, title=masked)
        rows.transfers.note(receipt("renamed", found.id))
    return True


def is_renamed(rows: UserRows, session: Session) -> bool:
    """If not, any title that it has came with an import."""
    return rows.transfers.has(receipt("renamed", session.id))
