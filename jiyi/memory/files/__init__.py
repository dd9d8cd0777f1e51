"""chat_history.json and user_profile.json: the tutorial's two files, kept in step with the store."""

import contextlib
import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from jiyi.errors import InputError, StoreError
from jiyi.memory.background import Lane
from jiyi.memory.files import disk
from jiyi.memory.files.disk import JsonFile, Signature, fingerprint
from jiyi.memory.files.scrubbing import Erased, Remaining, notes_in, read_note, scrubbed, write_note
from jiyi.memory.files.syncing import Contents, Found, take_in
from jiyi.memory.secrets import Masker
from jiyi.store import Database, Owner, UserStore
from jiyi.store.file_state import reading, writing
from jiyi.text.catalogue import Phrase, joined, system_reason

log = logging.getLogger("jiyi")

_DELAY = 0.5
_PATIENCE = 60.0
"""Seconds to wait for the lock, which another process may hold to take in a large file."""
_SAVING_TIME = 0.05
"""Seconds for which a file must stay as it is before it counts as broken, not as being saved."""


class JsonFiles:
    def __init__(
        self, database: Database, clock: Callable[[], datetime], keep: bool | None, masker: Callable[[], Masker]
    ) -> None:
        """With `keep` None, the files are kept from the moment that one is seen. A store with no folder has none."""
        self._database, self._clock, self._keep = database, clock, keep if database.folder else False
        self._masker, self._folder = masker, database.folder or Path()
        self._history = JsonFile(self._folder / "chat_history.json")
        self._files = (self._history, JsonFile(self._folder / "user_profile.json")) if database.folder else ()
        self._contents = Contents(database)
        self._seen: list[Signature] = [None, None]
        self._warnings: deque[str] = deque(maxlen=10)
        self.lane = Lane("JSON files", delay=_DELAY)

    def import_edits(self) -> None:
        """Take in a file that has appeared or changed. Otherwise this costs two `stat` calls."""
        if self._keep is False or (signatures := self._signatures()) == self._seen:
            return
        self._keep = True
        try:
            if self._unread(self._read()):
                with self._locked():
                    self._take_in()
        except StoreError:
            return  # The caller is about to meet the same failure, and the next call tries again.
        except OSError as error:
            self._warn(self._failure("read", error))
        self._seen = signatures
        self.changed()

    def changed(self) -> None:
        """Have the files written soon."""
        if self._keep:
            self.lane.submit("write", self._write_later)

    def profile_changed(self, owner: Owner) -> None:
        """The same, for a user who may have no session to earn them a place."""
        if owner.space or not self._files:
            return
        with writing(self._database) as state:
            if not state.rows(owner).sessions.all():
                state.list_profile(owner)
        self.changed()

    def take_warnings(self) -> list[str]:
        """Each is handed out once. None names a user or quotes one, since anyone's turn may carry it."""
        taken = []
        with contextlib.suppress(IndexError):
            while True:
                taken.append(self._warnings.popleft())
        return taken

    def owe(self, erased: Erased) -> None:
        """Note, within an erasure's transaction, what the files must lose, even if they are not kept."""
        if self._exist() and not erased.owner.space:  # The files hold users alone.
            try:
                write_note(self._folder, erased)
            except OSError as error:
                raise StoreError(joined(Phrase("Nothing was forgotten."), self._failure("written", error))) from error

    def are_owed(self) -> bool:
        return bool(self._files and notes_in(self._folder))

    def forget(self, *unnoted: Erased) -> None:
        """Take these, and what the notes name, out of the files and their copies, and then remove the notes."""
        unnoted = tuple(erased for erased in unnoted if not erased.owner.space)
        if not ((is_owed := self.are_owed()) or (unnoted and self._exist())):
            return
        try:
            with self._locked():
                notes = self._committed_notes() if is_owed else {}
                for erased in (*sorted(notes.values(), key=lambda erased: erased.epoch), *unnoted):
                    remaining = Remaining(UserStore(self._database, erased.owner), self._masker)
                    for file in self._files:
                        self._scrub(file, erased, remaining)
                if self._keep:
                    self._write()
                for path in notes:
                    path.unlink()
        except OSError as error:
            raise StoreError(
                joined(
                    Phrase("The store has forgotten it, but a file may not have."),
                    self._failure("written", error),
                    Phrase("Mend that, and ask again.")
                    if unnoted
                    else Phrase("Mend that, and run `jiyi memory clean`."),
                )
            ) from error

    def _exist(self) -> bool:
        return self._keep or any(any(self._folder.glob(f"{file.name}*")) for file in self._files)

    def _committed_notes(self) -> dict[Path, Erased]:
        """The others are removed. While this write lasts, no erasure is between its note and its commit."""
        committed = {}
        with writing(self._database) as state:
            for path in notes_in(self._folder):
                if (erased := read_note(path)) and erased.epoch <= state.rows(erased.owner).epoch:
                    committed[path] = erased
                else:
                    path.unlink()
        return committed

    def _scrub(self, file: JsonFile, erased: Erased, remaining: Remaining) -> None:
        file.remove_leftovers()
        history = file is self._history
        for path in file.copies():
            if (left := scrubbed(data := path.read_bytes(), erased, remaining, history=history)) != data:
                disk.write_atomically(path, left)
        if (left := scrubbed(data := file.read(), erased, remaining, history=history)) != data:
            if not self._unread({file: data}):  # What is taken out here must not pass for someone's edit.
                with writing(self._database) as state:
                    state.note_file(file.name, fingerprint(data), fingerprint(left))
            disk.write_atomically(file.path, left)

    def _write_later(self) -> None:
        try:
            with self._locked():
                self._write()
        except OSError as error:
            if (failure := self._failure("written", error)) not in self._warnings:
                self._warnings.append(failure)
            raise StoreError(failure) from error  # The lane logs it, and tries again.

    def _write(self) -> None:
        while True:
            found = self._take_in()
            contents = zip(self._files, self._contents.render(), strict=True)
            due = {file: data for file, data in contents if data != found[file]}
            if not due:
                return
            with writing(self._database) as state:
                for file, data in due.items():
                    state.note_file(file.name, fingerprint(found[file]), fingerprint(data))
            if all(self._replace(file, found[file], data) for file, data in due.items()):
                return

    def _replace(self, file: JsonFile, old: bytes, new: bytes) -> bool:
        """Editors take no lock, so look once more at the last moment."""
        temporary = disk.prepare(file.path, new)
        if file.read() != old:
            temporary.unlink()
            return False
        disk.put_in_place(temporary, file.path)
        return True

    def _take_in(self) -> dict[JsonFile, bytes]:
        """Return what the files hold, all of which the store now knows."""
        contents = self._read()
        if not (unread := self._unread(contents)):
            return contents
        found, problems = Found(), {}
        for file in unread:
            try:
                (found.read_history if file is self._history else found.read_profiles)(contents[file], file.name)
            except InputError as error:
                problems[file] = error
        if problems:
            time.sleep(_SAVING_TIME)
            if self._read() != contents:
                return self._take_in()
        with reading(self._database) as state:
            known = state.files()
        for file in unread:
            if file not in problems and (file.name not in known or found.flat):
                file.back_up(contents[file])
        take_in(self._database, found, self._clock(), self._masker)
        for file, problem in problems.items():
            self._warn(joined(problem, Phrase("It was moved to {name}; nothing was lost.", name=file.set_aside().name)))
            contents[file] = b""
        with writing(self._database) as state:
            for file in unread:
                state.note_file(file.name, fingerprint(contents[file]), "")
        return contents

    def _unread(self, contents: dict[JsonFile, bytes]) -> list[JsonFile]:
        with reading(self._database) as state:
            known = state.files()
        return [
            file
            for file, data in contents.items()
            if data.strip() and fingerprint(data) not in known.get(file.name, ())
        ]

    def _read(self) -> dict[JsonFile, bytes]:
        return {file: file.read() for file in self._files}

    def _signatures(self) -> list[Signature]:
        return [file.signature() for file in self._files]

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        """Each use opens the lock anew, so it keeps threads apart as well as processes."""
        with FileLock(self._folder / "files.lock", timeout=_PATIENCE, mode=0o600):
            yield

    def _failure(self, verb: str, error: OSError) -> str:
        reason = Phrase("another program keeps them locked") if isinstance(error, Timeout) else system_reason(error)
        if verb == "read":
            return Phrase("The JSON files in {folder} cannot be read: {reason}.", folder=self._folder, reason=reason)
        return Phrase("The JSON files in {folder} cannot be written: {reason}.", folder=self._folder, reason=reason)

    def _warn(self, warning: str) -> None:
        log.warning(warning)
        self._warnings.append(warning)
