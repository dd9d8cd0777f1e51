"""A memory that a team, a project or an agent shares, and the documents in it.

A document is a session with a passage in each round, so it is searched, exported and forgotten as any session is.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from jiyi.errors import InputError
from jiyi.memory import forgetting
from jiyi.memory.awaiting import async_form
from jiyi.memory.checks import checked_id, checked_metadata, checked_text
from jiyi.memory.services import Services
from jiyi.memory.user import UserMemory
from jiyi.records import Document, Message
from jiyi.store import Session, UserRows
from jiyi.store.messages import message_number
from jiyi.text.catalogue import Phrase
from jiyi.text.passages import passages

DOCUMENT_CHARACTERS = 1_000_000
"""A document is stored in one transaction, for which other writers wait."""
MOST_PASSAGES = 10_000


class SpaceMemory(UserMemory):
    """It has a user's methods, and is no user. Get it from `Memory.space`, and name it in a turn's `spaces`."""

    def add_document(self, text: str, name: str, *, metadata: Mapping[str, Any] | None = None) -> list[str]:
        """Store a text as passages, and return their ids. It replaces the document of that name.

        No fact is read from it. To erase it, use `forget(session=name)`.
        """
        text = checked_text(text, Phrase("The document"), most=DOCUMENT_CHARACTERS).removeprefix("\ufeff")
        name, now = checked_id(name, "document"), self._services.now()
        with self._masking() as masker:  # A secret may span two passages, so the text is masked whole.
            whole = masker.message(Message("document", text, now, metadata=checked_metadata(metadata)))
        new = [Message("document", part, now, metadata=whole.metadata) for part in passages(whole.text)]
        if not new:
            raise InputError(Phrase("{what} is empty.", what=Phrase("The document")))
        if len(new) > MOST_PASSAGES:
            raise InputError(
                Phrase("The document has more than {most:,} passages. Send it in parts.", most=MOST_PASSAGES)
            )
        with self._handle.write() as rows:
            session = rows.sessions.open(name)
            old = rows.messages.rounds(session, 1, session.rounds)
            if any(message.role != "document" for message in old):
                raise InputError(
                    Phrase("{name!r:.60} names a conversation. Give the document another name.", name=name)
                )
            if [(one.text, one.metadata) for one in old] == [(one.text, one.metadata) for one in new]:
                return [one.id for one in old]
            if old:
                erase_passages(self._services, rows, [one.id for one in old])
            ids = _store(rows, session, new)
        if old:
            self._services.recall.drop(rows.id)
            forgetting.finish(self._services)
        return ids

    def documents(self) -> list[Document]:
        """The newest first."""
        with self._handle.read() as rows:
            return rows.messages.documents()

    aadd_document = async_form(add_document)
    adocuments = async_form(documents)


def erase_passages(services: Services, rows: UserRows, ids: Iterable[str]) -> None:
    """They leave no tombstone, since a later edition may have them again. `forgetting.finish` must follow."""
    rows.messages.delete(ids)
    rows.new_epoch()
    services.database.owe_scrub()


def _store(rows: UserRows, session: Session, new: list[Message]) -> list[str]:
    ids = [rows.messages.add(session, number, passage).id for number, passage in enumerate(new, 1)]
    rows.sessions.update(session, rounds=len(ids), last_message=message_number(ids[-1]))
    return ids
