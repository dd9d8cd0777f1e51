"""The memory of many users."""

import atexit
import os
import weakref
from functools import cache, partial
from typing import Self

from jiyi.errors import InputError
from jiyi.memory import review
from jiyi.memory.checks import checked_id
from jiyi.memory.forgetting.cleaning import Cleaned, clean, finish_erasures, start_cleaning
from jiyi.memory.services import Clock, Handle, Services
from jiyi.memory.space import SpaceMemory
from jiyi.memory.summary import Writer
from jiyi.memory.user import UserMemory
from jiyi.settings import Settings
from jiyi.store import Owner, open_database
from jiyi.store.users import all_owners, everyone, recent_sessions
from jiyi.text.catalogue import Phrase

CLOSE_SECONDS = 10.0


class Memory:
    """A store, and the background work on it. Threads and processes can share one.

    Nothing is opened until it is needed, so a store that cannot be reached fails the call that needs it, not this one.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | None = None,
        *,
        json_files: bool | None = None,
        embeddings: object = None,
        settings: Settings | None = None,
        clock: Clock | None = None,
        model: object = None,
    ) -> None:
        """`store` is a folder or a `postgresql://` URL; by default `JIYI_STORE`, or `agent_memory`.

        `clock` returns the time, with a zone.
        `json_files` keeps chat_history.json and user_profile.json in the folder; by default, if either is there.
        `embeddings` is a LangChain `Embeddings`, or what `JIYI_EMBEDDINGS` takes.
        `model` is a LangChain chat model, or what `JIYI_BACKGROUND_MODEL` takes. It keeps facts and summaries true.
        """
        self.settings = settings or Settings.from_env()
        store = self.settings.store if store is None else store
        if not isinstance(store, str | os.PathLike) or not str(store).strip() or "\0" in str(store):
            raise InputError(Phrase("The store must be the path of a folder, or a postgresql:// URL."))
        database, writer = open_database(store), _writer(model or self.settings.background_model, self.settings)
        self._services = Services(database, self.settings, clock, json_files, embeddings, start_cleaning, writer)
        finish_erasures(self._services)
        _finish_at_exit(self._services)

    def user(self, user_id: str) -> UserMemory:
        """One user's memory. Any non-empty text is an id, and ids are compared exactly."""
        return UserMemory(self._services, Owner(checked_id(user_id, "user")))

    def guest(self, session_id: str) -> UserMemory:
        """The memory of a session that is its own user. It is never the named user with the same id."""
        return UserMemory(self._services, Owner(checked_id(session_id, "session"), guest=True))

    def space(self, space_id: str) -> SpaceMemory:
        """A memory that many users can draw on. It is never the user with the same id."""
        return SpaceMemory(self._services, Owner(checked_id(space_id, "space"), space=True))

    def spaces(self) -> list[SpaceMemory]:
        """Every space that has been written to, the oldest first."""
        return [SpaceMemory(self._services, owner) for owner in everyone(self._services.database, spaces=True)]

    def recent(self, limit: int = 100) -> list[tuple[UserMemory, str]]:
        """The most recently active sessions, each with its user."""
        self._services.files.import_edits()
        found = recent_sessions(self._services.database, limit)
        return [(UserMemory(self._services, activity.owner), activity.session) for activity in found]

    def users(self) -> list[UserMemory]:
        """Every user and guest, the oldest first."""
        self._services.files.import_edits()
        return [UserMemory(self._services, owner) for owner in everyone(self._services.database)]

    def clean(self) -> Cleaned:
        """Retire lapsed facts, erase what is past the retention period, and finish any erasure that was cut short.

        This also runs by itself. If the memory has a model, it starts the reviews that an ended process left undone.
        """
        self._services.files.import_edits()
        for owner in all_owners(self._services.database) if self._services.writer else ():
            if reviewer := review.Reviewer.of(Handle(self._services, owner), with_facts=self.settings.mode != "agent"):
                self._services.summaries.submit((owner, None, "quiet"), partial(review.catch_up, reviewer))
        return clean(self._services)

    def flush(self, timeout: float | None = None) -> bool:
        """Wait for the background work, and try again what has failed. Return whether it ended in time."""
        return self._services.flush(timeout)

    def close(self) -> None:
        """Give the background work ten seconds, and let go of the files. A later process takes up what is left."""
        self._services.close(CLOSE_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _writer(model: object, settings: Settings) -> Writer | None:
    if model is None:
        return None
    if not (isinstance(model, str) or hasattr(model, "invoke")):
        kind = type(model).__name__
        raise InputError(Phrase("model must be a LangChain chat model or a model's name, not {kind}.", kind=kind))

    @cache
    def writer() -> Writer:
        from jiyi.agent.models import background_writer  # Until its first call, memory needs no LangChain.

        return background_writer(model, settings)

    return lambda instructions, data: writer()(instructions, data)


def services_of(memory: Memory) -> Services:
    """For jiyi's own code, which is given the public object by its callers."""
    return memory._services  # noqa: SLF001


_open: weakref.WeakSet[Services] = weakref.WeakSet()


def _finish_at_exit(services: Services) -> None:
    # Registered anew each time, so that it runs before the exit handlers of the HTTP clients that the work needs.
    _open.add(services)
    atexit.unregister(_close_all)
    atexit.register(_close_all)


def _close_all() -> None:
    for services in list(_open):
        services.close(CLOSE_SECONDS)
