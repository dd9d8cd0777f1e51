"""Reading a `.env` file, however it was saved or typed. No message quotes a line: it may hold a key."""

import io
import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path

from dotenv.parser import parse_stream
from dotenv.variables import Variable, parse_variables

from jiyi.errors import InputError
from jiyi.settings import PROVIDERS, Settings, variables
from jiyi.text.catalogue import Phrase, joined, system_reason
from jiyi.text.decoding import decode

log = logging.getLogger("jiyi")

MAX_BYTES = 256 * 1024

_NAMES = [*map(variables, Settings.model_fields), *(provider.keys + provider.urls for provider in PROVIDERS.values())]
_OURS = re.compile("|".join([r"JIYI_\w*", *(name for names in _NAMES for name in names)]), re.I)
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))
_SPELLINGS = (
    (r'set\s++"([^=]++)=(.*)"\Z', r"\1=\2"),  # set "NAME=x"
    (r"(?:set\s++|export\s++|\$env:)", ""),  # set NAME=x, $env:NAME = "x"
    (r"([^=＝]++)＝", r"\1="),  # NAME＝x
)
"""What people copy from a shell or type with an input method, and how python-dotenv spells it."""
_QUOTED = re.compile(r"""\s*+(?:"([^"\n]*+)"|'([^'\n]*+)'|[“‘”’]([^\n]*)[”’“‘])\s*+(?:#.*)?""")


def load_env_file(path: str | os.PathLike[str] = ".env") -> None:
    """Put the file's variables into the environment, except where it has a non-blank value already.

    A missing file is fine. A file that is refused changes nothing.
    """
    if os.environ.get("PYTHON_DOTENV_DISABLED", "").strip().casefold() in ("1", "true", "t", "yes", "y"):
        return
    given = {name: value for name, value in os.environ.items() if value.strip()}
    found: dict[str, str] = {}
    # `dotenv_values` would not say which line is bad, and would read an unset ${NAME} within a key as nothing.
    for binding in parse_stream(io.StringIO(_read(Path(path)))):
        written, line = binding.original
        if (entry := written.strip()) and not entry.startswith(("#", "＃")):
            line += written[: written.index(entry)].count("\n")
            found |= _variable(entry, Phrase("{path}, line {line}", path=path, line=line), found | given)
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
        raise InputError(Phrase("{path} cannot be read: {reason}.", path=path, reason=system_reason(error))) from None
    if len(data) > MAX_BYTES:
        raise InputError(
            Phrase(
                "{path} is larger than {most} KB, so it cannot be a list of settings.",
                path=path,
                most=MAX_BYTES // 1024,
            )
        )
    try:
        text = decode(data)
    except InputError as error:
        raise InputError(Phrase("{path} cannot be read. {error}", path=path, error=error)) from None
    # Ctrl-Z is what `copy` leaves at the end of a file on Windows.
    return re.sub(r"\r+\n?", "\n", text).translate(_INVISIBLE).rstrip("\0\x1a")


def _variable(entry: str, where: str, known: Mapping[str, str]) -> dict[str, str]:
    """The variable that an entry sets, unless its value is blank."""
    for spelling, standard in _SPELLINGS:
        entry = re.sub(rf"\A{spelling}", standard, entry, flags=re.I)
    binding, written = next(parse_stream(io.StringIO(entry))), entry.partition("=")[2]
    name, value = binding.key or entry.partition("=")[0].strip(), binding.value
    if ours := _OURS.fullmatch(name):
        name, value = name.upper(), _our_value(written, value)
    if value is None or "\0" in entry or not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        # Other programs may share the file, so only a line that was meant for this one is an error.
        problem = Phrase("{where} cannot be read. Write it as NAME=value, and close any quotation mark.", where=where)
        if _OURS.search(entry):
            raise InputError(problem)
        log.warning(joined(problem, Phrase("It was skipped.")))
        return {}
    if not written.lstrip().startswith(("'", "‘")):
        if ours and re.fullmatch(r"\$\{\w+\}", value) and value[2:-1] not in known:
            raise InputError(
                Phrase(
                    "{where} refers to a variable that is not set. Set it, or put the value in 'quotes'.", where=where
                )
            )
        value = _expanded(value, known)
    return {name: value.strip() if ours else value} if value.strip() else {}


def _our_value(written: str, parsed: str | None) -> str | None:
    """jiyi's own settings may stand in curly quotes, and keep their backslashes, as a Windows path needs."""
    if quoted := _QUOTED.fullmatch(written):
        return "".join(quoted.groups(""))
    is_left_open = parsed and (parsed[0] in "“‘" or ("\n" in parsed and not parsed.lstrip().startswith("{")))
    return None if is_left_open else parsed


def _expanded(value: str, known: Mapping[str, str]) -> str:
    """A `$` that names no variable is part of the value."""
    if value.startswith("$") and value[1:] in known:
        return known[value[1:]]
    parts = list(parse_variables(value))
    unset = {part.name: f"${{{part.name}}}" for part in parts if isinstance(part, Variable) and part.default is None}
    return "".join(part.resolve({**unset, **known}) for part in parts)
