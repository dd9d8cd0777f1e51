"""One import, start to end."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import Any

from jiyi.errors import InputError, StoreError
from jiyi.formats import chats, readers
from jiyi.formats.arrivals import Arrivals
from jiyi.formats.history import DEFAULT_OWNER, STOPPED, Log
from jiyi.formats.reading import Reading
from jiyi.formats.recognising import EmptyFileError, Layout, recognise
from jiyi.formats.report import Report
from jiyi.formats.restoring import Recovery, Restoration
from jiyi.formats.sources import File, Source, UnknownFileError, name_of, opened
from jiyi.memory import Memory, UserMemory
from jiyi.memory.checks import checked_id
from jiyi.memory.memory import services_of
from jiyi.memory.services import Handle
from jiyi.store import Owner
from jiyi.text.catalogue import Phrase, joined, listed, message_of

Progress = Callable[[int, int, Report], None]
"""Is told the bytes read, the bytes in all, and the report so far."""

_READERS: dict[str, Callable[[Reading], Iterator[tuple[Owner, Any]]]] = {
    "chatgpt": partial(chats.read, chats.CHATGPT),
    "claude": partial(chats.read, chats.CLAUDE),
    "deepseek": partial(chats.read, chats.DEEPSEEK),
    "open_webui": chats.read_open_webui,
    "mem0": readers.read_mem0,
    "langchain": readers.read_langchain,
    "chat_history": readers.read_chat_history,
    "user_profile": readers.read_user_profile,
    "jiyi": readers.read_export,
}
_FORMATS = Phrase(
    "A file that is not a ChatGPT, Claude or jiyi export, a DeepSeek or Open WebUI export, mem0 output, a LangChain"
    " history, chat_history.json or user_profile.json is refused."
)
_KINDS = {
    "messages": Phrase("messages"),
    "facts": Phrase("facts"),
    "summaries": Phrase("summaries"),
    "traces": Phrase("traces"),
}
_NO_MESSAGE = Phrase(
    "It holds no message to store: each is hidden, without text, not to be remembered, or in an unknown shape."
)
_ONLY_EXPORTS = Phrase(
    "Only what `jiyi export` wrote can be restored. Import any other file without asking to restore."
)


class ImportStoppedError(InputError):
    """A file is unknown, broken or past a limit. `report` tells what was stored before that was found; it stays."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (*self.args, self.report)


def import_file(
    memory: Memory,
    file: File,
    *,
    user: str | None = None,
    progress: Progress | None = None,
    restore: bool = False,
    space: str | None = None,
    name: str | None = None,
) -> Report:
    """Import a JSON file, a ZIP, a folder or a binary stream. Running it again adds only what is missing.

    With `user` or `space`, nothing is stored for anyone else. Without, what names its owner goes to them, and the
    rest to the user `default`.

    What the user has had forgotten is left out. With `restore`, the file must be a jiyi export, and all that it holds
    of that one user comes back.

    `name` is what a stream is called in the user's list of imports.
    """
    if not isinstance(restore, bool):  # The text "false" must not undo a forgetting.
        raise InputError(Phrase("restore must be True or False, not {restore!r:.40}.", restore=restore))
    if user is not None and space is not None:
        raise InputError(Phrase("Give `user` or `space`, not both."))
    owner = None if user is None else Owner(checked_id(user, "user"))
    owner = owner if space is None else Owner(checked_id(space, "space"), space=True)
    if name is None:
        name = "" if isinstance(name_of(file), Phrase) else name_of(file)  # A stream may have none.
    log = Log(services_of(memory), owner, name, Report(), restore=restore)
    writers = _Writers(memory, log, Recovery if restore else Restoration)
    report, name, done = log.report, name_of(file), 0
    fault: str | BaseException | None = STOPPED
    try:
        log.begin()
        with opened(file) as bundle:
            total = sum(source.size for source in bundle.sources)

            def advance(size: int) -> None:
                nonlocal done
                done += size
                log.advance(min(done, total) / max(total, 1))
                if progress:
                    progress(min(done, total), total, report)

            report.skipped["other_file"] += bundle.others
            for source in bundle.sources:
                name, is_alone = str(source), len(bundle.sources) == 1
                layout = _layout(source, is_alone=is_alone)
                if layout is None or (restore and not _is_to_restore(layout, owner, is_alone=is_alone)):
                    report.skipped["other_file"] += 1
                    advance(source.size)
                    continue
                if layout.format not in report.formats:
                    report.formats.append(layout.format)
                zone = Handle(services_of(memory), owner or DEFAULT_OWNER).zone()
                reading = Reading(source, layout, owner, zone, report, advance)
                writers.write(_READERS[layout.format](reading), restoring=layout.format == "jiyi")
            if not report.formats:
                name = name_of(file)
                if restore:
                    raise InputError(_ONLY_EXPORTS)
                raise UnknownFileError(
                    Phrase("None of its {count:,} JSON files has entries in a known shape.", count=len(bundle.sources))
                )
        writers.finish()
        advance(total)
        if _gave_nothing(report):
            name = name_of(file)
            raise InputError(_NO_MESSAGE)
        fault = None
    except InputError as error:
        writers.finish()
        fault = joined(error, _FORMATS) if isinstance(error, UnknownFileError) else error
        stopped = joined(Phrase("{name} cannot be imported.", name=name), fault, _kept(report))
        raise ImportStoppedError(stopped, report) from None
    except StoreError as error:
        raise StoreError(joined(error, _kept(report))) from error
    finally:
        log.end(fault)
    report.skipped = +report.skipped
    return report


def _layout(source: Source, *, is_alone: bool) -> Layout | None:
    """None for a file that only lies beside others, and is none of ours."""
    try:
        return recognise(source)
    except InputError as error:
        if is_alone or (source.is_expected and not isinstance(error, EmptyFileError)):
            raise UnknownFileError(message_of(error)) from None
        return None


def _gave_nothing(report: Report) -> bool:
    """An empty profile, or the export of an empty memory, is as it should be. So is a file that came before."""
    came_before = any(report.skipped[reason] for reason in ("known", "heard", "forgotten"))
    return not (+report.added or came_before or {"jiyi", "user_profile"} & set(report.formats))


def _is_to_restore(layout: Layout, owner: Owner | None, *, is_alone: bool) -> bool:
    """Restoring is one user's wish, so a backup of everyone must not undo the others' forgetting."""
    if layout.format != "jiyi":
        return False
    if owner is None and not (is_alone and layout.header.get("users") in (0, 1)):
        raise InputError(
            Phrase("It may hold several users, and what was forgotten is restored for one. Name that user.")
        )
    return True


class _Writers:
    """A writer for each user. A restoration lasts for one user's part of one file, whose ids are its own."""

    def __init__(self, memory: Memory, log: Log, restoration: type[Restoration]) -> None:
        self._services, self._log, self._restoration = services_of(memory), log, restoration
        self._arrivals: dict[Owner, Arrivals] = {}
        self._current: Arrivals | Restoration | None = None

    def write(self, items: Iterator[tuple[Owner, Any]], *, restoring: bool) -> None:
        for owner, run in groupby(items, key=lambda pair: pair[0]):
            self._leave()
            user = UserMemory(self._services, owner)
            if restoring:
                self._current = self._restoration(user, self._log)
            else:
                self._current = self._arrivals.setdefault(owner, Arrivals(user, self._log))
            for _, item in run:
                self._current.take(item)

    def finish(self) -> None:
        self._leave()
        while self._arrivals:
            self._arrivals.popitem()[1].finish()

    def _leave(self) -> None:
        current, self._current = self._current, None
        if isinstance(current, Restoration):
            current.finish()
        elif current:
            current.flush()


def _kept(report: Report) -> str:
    if not report.added:
        return Phrase("Nothing was added.")
    counts = listed(Phrase("{kind} {count:,}", kind=_KINDS[kind], count=count) for kind, count in report.added.items())
    return Phrase("What came before was kept ({counts}); importing it again adds only the rest.", counts=counts)
