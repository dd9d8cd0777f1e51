"""The JSON files in what the user named: a file, a folder, a ZIP or a stream. Nothing is unpacked to disk."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PureWindowsPath
from tempfile import SpooledTemporaryFile
from typing import IO

from jiyi.errors import InputError
from jiyi.text.catalogue import Phrase, joined, system_reason

MAX_BYTES = 20 * 2**30
MAX_FILES = 200_000
MAX_RATIO = 300
"""How many times its own size a ZIP may unpack to. Conversations reach about 10, and a bomb 1,000."""
CHUNK = 2**18

_HARMLESS = 16 * 2**20
_CONVERSATIONS = re.compile(r"(?:^|/)conversations[^/]*\.json$", re.IGNORECASE)
_EXPECTED = re.compile(r"(?:conversations(?:-\d+)?|chat_history|user_profile)\.json")
_ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)

File = str | os.PathLike[str] | IO[bytes]


class UnknownFileError(InputError):
    """What was named is of no format that is read."""


@dataclass(frozen=True, slots=True)
class Source:
    """One file, which can be read any number of times."""

    name: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    archive: str | None = None
    """The name of the ZIP that it is in."""

    def __str__(self) -> str:
        return f"{self.name} in {self.archive}" if self.archive else self.name

    @property
    def is_expected(self) -> bool:
        """Whether its name says that it is meant to be imported, so that a fault in it must not be passed over."""
        return bool(_EXPECTED.fullmatch(self._file_name))

    def is_called(self, stem: str) -> bool:
        """Copies count too, such as `user_profile (1).json` and `user_profile.json.bak`."""
        return self._file_name.startswith(stem)

    @property
    def _file_name(self) -> str:
        return PureWindowsPath(self.name).name.lower()  # It splits at either kind of slash.

    def chunks(self) -> Iterator[bytes]:
        with _explained(), self.open() as stream:
            while chunk := stream.read(CHUNK):
                yield chunk


@dataclass(frozen=True, slots=True)
class Bundle:
    sources: list[Source]
    others: int = 0
    """The files beside them: pictures, account details and the like."""


def name_of(file: File) -> str:
    name = file if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    return os.fspath(name) if isinstance(name, str | os.PathLike) else Phrase("The upload")


@contextmanager
def opened(file: File) -> Iterator[Bundle]:
    with ExitStack() as stack:
        with _explained():
            if not isinstance(file, str | os.PathLike):
                bundle = _of_stream(file, name_of(file), stack)
            elif "\0" in name_of(file):
                raise InputError(Phrase("It is not a path."))
            elif (path := Path(file).expanduser()).is_dir():
                bundle = _of_folder(path)
            else:
                bundle = _of_stream(stack.enter_context(path.open("rb")), name_of(file), stack)
        _check_size(sum(source.size for source in bundle.sources))
        yield bundle


def _of_stream(stream: IO[bytes], name: str, stack: ExitStack) -> Bundle:
    if not stream.seekable():
        copy = stack.enter_context(SpooledTemporaryFile(_HARMLESS))  # noqa: SIM115
        while chunk := stream.read(CHUNK):
            copy.write(chunk)
            _check_size(copy.tell())
        stream = copy
        stream.seek(0)
    start = stream.tell()
    is_zip = stream.read(4) in _ZIP_MARKS
    size = stream.seek(0, os.SEEK_END) - start
    if is_zip:
        return _of_zip(stack.enter_context(zipfile.ZipFile(stream)), name, size)

    def rewound() -> AbstractContextManager[IO[bytes]]:
        stream.seek(start)
        return nullcontext(stream)

    return Bundle([Source(name, size, rewound)])


def _of_zip(archive: zipfile.ZipFile, name: str, size: int) -> Bundle:
    members = {info.filename.replace("\\", "/"): info for info in archive.infolist() if not info.is_dir()}
    chosen = [members[member] for member in _wanted(list(members))]
    if any(not 0 <= info.header_offset < archive.start_dir for info in chosen):  # zipfile would seek there unchecked.
        raise zipfile.BadZipFile
    # zipfile hands out no more of a member than its stated size, so that the statement can be trusted.
    unpacked = sum(info.file_size for info in chosen)
    if unpacked > max(MAX_RATIO * min(size, sum(info.compress_size for info in chosen)), _HARMLESS):
        raise InputError(
            Phrase(
                "It would unpack to {size:,} MB, more than {most} times its size, as a ZIP bomb does."
                " If you trust it, unpack it and import the folder.",
                size=unpacked // 2**20,
                most=MAX_RATIO,
            )
        )
    if any(info.flag_bits & 1 for info in chosen):
        raise InputError(Phrase("It is locked with a password. Unpack it and import the folder."))
    if any(info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for info in chosen):
        raise InputError(Phrase("It is not compressed with Deflate. Unpack it and import the folder."))
    sources = [Source(info.filename, info.file_size, partial(archive.open, info), name) for info in chosen]
    return Bundle(sources, len(members) - len(chosen))


def _of_folder(folder: Path) -> Bundle:
    found = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    files = {path.relative_to(folder).as_posix(): path for path in islice(found, MAX_FILES + 1)}
    chosen = [files[name] for name in _wanted(list(files)) if files[name].is_file()]
    sources = [Source(str(path), path.stat().st_size, partial(_open, path)) for path in chosen]
    return Bundle(sources, len(files) - len(chosen))


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _wanted(names: list[str]) -> list[str]:
    """An export's conversations, or where there are none every JSON file."""
    if len(names) > MAX_FILES:
        raise InputError(Phrase("It holds more than the limit of {most:,} files.", most=MAX_FILES))
    found = sorted(name for name in names if name.lower().endswith(".json") and not Path(name).name.startswith("._"))
    if not found:
        inner = any(name.lower().endswith(".zip") for name in names)
        problem = Phrase("It holds no JSON file.")
        raise UnknownFileError(joined(problem, Phrase("Import the ZIP that is inside it.")) if inner else problem)
    return [name for name in found if _CONVERSATIONS.search(name)] or found


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(Phrase("It is larger than the limit of {most} GB.", most=MAX_BYTES // 2**30))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except _ZIP_ERRORS:
        raise InputError(Phrase("The ZIP is damaged or cut short. Download it again.")) from None
    except OSError as error:
        raise InputError(Phrase("{reason}.", reason=system_reason(error))) from None
