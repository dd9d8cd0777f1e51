"""The memory and the agents behind the tutorial's globals, which callers may reassign at any time."""

import contextlib
import operator
import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool

from jiyi import forks
from jiyi.agent.agent import Agent
from jiyi.errors import InputError, StoreError
from jiyi.memory import Memory
from jiyi.memory.checks import checked_text
from jiyi.memory.memory import CLOSE_SECONDS, services_of
from jiyi.settings import Settings
from jiyi.store import open_database
from jiyi.store.database import FILE_NAME
from jiyi.text.catalogue import Phrase, system_reason
from jiyi.tutorial.executor import Executor

if TYPE_CHECKING:
    _Path = Path
else:
    _Path = type(Path())  # Python 3.11 cannot subclass Path itself.

Folder = str | os.PathLike[str]
T = TypeVar("T")

_all_parts: "weakref.WeakSet[Parts]" = weakref.WeakSet()


class FreshPath(_Path):
    """A path that has the JSON files brought up to date when it is used.

    They are written in the background, yet the tutorial's users open them straight after a turn.
    """

    def __fspath__(self) -> str:
        for parts in list(_all_parts):
            parts.finish_writing()
        return str(self)


def first_folder(settings: Settings) -> FreshPath:
    """What MEMORY_DIR starts as. It gets printed, so for a database it is the name alone, without the password."""
    return FreshPath(_database_name(settings.store) or settings.store).expanduser()


@cache
def _database_name(store: str) -> str | None:
    return None if (database := open_database(store)).folder else database.name


def store_of(folder: Folder, settings: Settings) -> str:
    """What `Memory` is given for a value of MEMORY_DIR, in the present working directory."""
    if not isinstance(folder, str | os.PathLike) or not str(folder).strip():
        raise InputError(Phrase("MEMORY_DIR must be the path of a folder, not {folder!r:.60}.", folder=folder))
    path = Path(str(folder) if isinstance(folder, FreshPath) else folder).expanduser()
    if (name := _database_name(settings.store)) and path == Path(name):
        return settings.store
    return str(path.absolute())


def _checked_prompt(system_prompt: str) -> str:
    return checked_text(system_prompt, "SYSTEM_PROMPT", empty=True)


class _Latest(Generic[T]):
    """Keeps what was last built, for as long as it is asked for with the very same objects."""

    def __init__(self) -> None:
        self._held: tuple[tuple[object, ...], T] | None = None
        self._lock = forks.Lock()

    def get(self, build: Callable[[], T], *sources: object) -> T:
        with self._lock:
            held = self._held
            if held is None or len(held[0]) != len(sources) or not all(map(operator.is_, held[0], sources)):
                held = self._held = (sources, build())
            return held[1]


class Parts:
    """Each part is built at first use, and again when what it was built from has changed."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = forks.Lock()
        self._memory: Memory | None = None
        self._store = ""
        self._database: Path | None = None
        self._agent, self._executor = _Latest[Agent](), _Latest[Executor]()
        _all_parts.add(self)

    def memory(self, folder: Folder) -> Memory:
        store = store_of(folder, self._settings)
        with self._lock:
            deleted = self._is_deleted()
            if self._memory is None or store != self._store or deleted:
                if self._memory is not None:
                    if deleted:  # Files written now would bring the old sessions into the new store.
                        services_of(self._memory).files.lane.cancel()
                    self._memory.close()
                self._memory, self._store = Memory(store, settings=self._settings, json_files=True), store
                self._database = None
                with contextlib.suppress(StoreError):  # The call that needs the store reports it.
                    self._memory.recent(1)  # It opens the store, and takes in the JSON files.
                    self._database = database if (database := Path(store, FILE_NAME)).exists() else None
            return self._memory

    @contextlib.contextmanager
    def without_downloads(self) -> Iterator[None]:
        """Meanwhile the memory recalls by keywords alone."""
        usual = self._settings
        self._settings, self._store = usual.model_copy(update={"embeddings": "none", "reranker": None}), ""
        try:
            yield
        finally:
            self._settings, self._store = usual, ""

    def finish_writing(self) -> None:
        """`Memory.flush` would also wait for the model's summaries, and put back a file that is being deleted."""
        if self._memory is not None and not self._is_deleted():
            services_of(self._memory).files.lane.wait(CLOSE_SECONDS)

    def _is_deleted(self) -> bool:
        """Tests start afresh by deleting the folder, which an open database would not notice."""
        return self._database is not None and not os.access(self._database, os.F_OK)

    def agent(self, folder: Folder, model: BaseChatModel, tools: Sequence[BaseTool], system_prompt: str) -> Agent:
        """LangChain's `create_agent` with these, and with memory."""
        memory = self.memory(folder)
        build = partial(Agent, memory, model=model, tools=tools, system_prompt=_checked_prompt(system_prompt))
        return self._agent.get(build, memory, model, system_prompt, *tools)

    def executor(self, model: BaseChatModel, tools: Sequence[BaseTool], system_prompt: str) -> Executor:
        build = partial(Executor, model, tools, _checked_prompt(system_prompt))
        return self._executor.get(build, model, system_prompt, *tools)

    def make_folder(self, folder: Folder) -> None:
        store = store_of(folder, self._settings)
        try:
            if "://" not in store:
                Path(store).mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(
                Phrase("The folder {store} cannot be made: {reason}.", store=store, reason=system_reason(error))
            ) from error
