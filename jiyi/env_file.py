"""Reading a `.env` file, however it was saved or typed. No message quotes a line: it may hold a key."""

import io
import logging
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from dotenv.parser import Binding, parse_stream

from jiyi.errors import InputError
from jiyi.settings import Settings, variables
from jiyi.text.decoding import decode

log = logging.getLogger("jiyi")

MAX_BYTES = 256 * 1024

_OURS = frozenset(name for field in Settings.model_fields for name in variables(field))
_MENTIONS_OURS = re.compile("|".join(["JIYI_", *sorted(_OURS)]), re.IGNORECASE)
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u2060]")
_NAME = r"[A-Za-z_][\w.-]*+"
_CMD_QUOTED = re.compile(rf'set\s++"({_NAME})=(.*)"', re.IGNORECASE)
_ASSIGNMENT = re.compile(rf"(?:(?:export|set)\s++|\$env:)?({_NAME})\s*+[=＝](.*)", re.IGNORECASE | re.DOTALL)
_QUOTED = re.compile(r"""\s*+(?:"([^"\n]*+)"|'([^'\n]*+)'|[“‘”’]([^\n]*)[”’“‘])\s*+(?:#.*)?""")
_REFERENCE = re.compile(r"\$\{(\w++)(?::-([^${}]*+))?\}|\A\$(\w++)\Z")


def load_env_file(path: str | os.PathLike[str] = ".env") -> None:
    """Put the file's variables into the environment, except where it has a non-blank value already.

    A missing file is fine. A file that is refused changes nothing.
    """
    if os.environ.get("PYTHON_DOTENV_DISABLED", "").strip().casefold() in ("1", "true", "t", "yes", "y"):
        return
    given = {name: value for name, value in os.environ.items() if value.strip()}
    found: dict[str, str] = {}
    for line, entry in _entries(_read(Path(path))):
        if pair := _variable(entry, f"{path}, line {line}", found | given):
            found[pair[0]] = pair[1]
    os.environ.update({name: _native(value) for name, value in found.items() if not os.environ.get(name, "").strip()})


def _native(value: str) -> str:
    """A locale that lacks one of the characters gets the value's UTF-8 bytes, as it would from a shell."""
    try:
        os.fsencode(value)
    except UnicodeEncodeError:
        return os.fsdecode(value.encode())
    return value


def _read(path: Path) -> str:
    try:
        if not path.exists() or path.is_dir():  # `.env` is also a common name for a virtual environment.
            return ""
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 1024} KB, so it cannot be a list of settings.")
    try:
        text = decode(data)
    except InputError as error:
        raise InputError(f"{path} cannot be read. {error}") from None
    # Ctrl-Z is what `copy` leaves at the end of a file on Windows.
    return _INVISIBLE.sub("", re.sub(r"\r+\n?", "\n", text)).rstrip("\0\x1a")


def _entries(text: str) -> Iterator[tuple[int, str]]:
    """Each entry that is no comment, with the line where it starts. A quoted value may span lines."""
    for binding in parse_stream(io.StringIO(text)):
        written, line = binding.original
        if (entry := written.strip()) and not entry.startswith(("#", "＃")):
            yield line + written[: written.index(entry)].count("\n"), entry


def _variable(entry: str, where: str, known: Mapping[str, str]) -> tuple[str, str] | None:
    """The name and value that an entry sets, if it sets any."""
    match = _CMD_QUOTED.fullmatch(entry) or _ASSIGNMENT.fullmatch(entry)
    name, written = match.groups() if match else ("", "")
    ours = name.upper() in _OURS or name.upper().startswith("JIYI_")
    value = _value(written, ours) if match and "\0" not in entry else None
    if value is None:
        # Other programs may share the file, so only a line that was meant for this one is an error.
        problem = f"{where} cannot be read. Write it as NAME=value, and close any quotation mark."
        if _MENTIONS_OURS.search(entry):
            raise InputError(problem)
        log.warning("%s It was skipped.", problem)
        return None
    if not written.lstrip().startswith(("'", "‘")):
        reference = _REFERENCE.fullmatch(value)
        if ours and reference and reference[1] and reference[2] is None and reference[1] not in known:
            raise InputError(f"{where} refers to a variable that is not set. Set it, or put the value in 'quotes'.")
        value = _REFERENCE.sub(lambda found: _resolved(found, known), value)
    if not value.strip():
        return None
    return (name.upper(), value.strip()) if ours else (name, value)


def _value(written: str, ours: bool) -> str | None:
    # None of our settings needs an escape, and "C:\new" is a folder.
    if ours and (quoted := _QUOTED.fullmatch(written)):
        return "".join(quoted.groups(""))
    binding: Binding = next(parse_stream(io.StringIO(f"NAME={written}")))
    value = binding.value
    if ours and value and (value[0] in "“‘" or ("\n" in value and not value.lstrip().startswith("{"))):
        return None  # A quotation mark was left open.
    return value


def _resolved(reference: re.Match[str], known: Mapping[str, str]) -> str:
    """A `$` that names no variable is part of the value."""
    return known.get(reference[1] or reference[3], reference[0] if reference[2] is None else reference[2])
