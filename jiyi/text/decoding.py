"""Reading a file however an editor saved it."""

import codecs
import json
import os
from pathlib import Path
from typing import Any

from jiyi.errors import InputError
from jiyi.text.catalogue import Phrase, system_reason

MAX_BYTES = 256 * 2**20
MAX_NESTING = 100


def decode(data: bytes) -> str:
    """The text of a file in UTF-8, in GBK, or in UTF-16 or UTF-32 with a byte order mark."""
    return data.decode(encoding_of(data), "replace").removeprefix("\ufeff")


def encoding_of(data: bytes) -> str:
    """The codec that reads these bytes, or an `InputError`. UTF-8 may be cut short in its last character."""
    if data.count(0) * 10 <= len(data) and _is_utf8(data):
        return "utf-8"  # The library's first choice too, and importing it would slow the start of every command.
    if data == codecs.BOM_UTF16_LE:
        return "utf-16le"  # An empty file, as Notepad saves it.
    from bs4 import UnicodeDammit

    # Latin-1 takes any bytes, so the library never goes on to guess. On short texts its guesses are often wrong.
    found = UnicodeDammit(data, user_encodings=["utf-8", "gb18030", "latin-1"])
    encoding, text = found.original_encoding or "", found.unicode_markup or ""
    is_known = encoding.startswith("utf") or (encoding == "gb18030" and _is_chinese(text))
    if is_known and text.count("\0") * 10 <= len(text):
        return encoding
    if b"\0" in data:
        raise InputError(Phrase("It is not a text file, or it is damaged or unmarked UTF-16. Save it as UTF-8."))
    line = data.decode("utf-8", "replace").partition("\ufffd")[0].count("\n") + 1
    raise InputError(Phrase("It is not UTF-8, UTF-16 or GBK text (line {line}). Save it as UTF-8.", line=line))


def _is_utf8(data: bytes) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(data)
    except UnicodeError:
        return False
    return True


def _is_chinese(text: str) -> bool:
    """Big5 and Windows-1252 are often valid GB18030 too, but come out as private-use or very rare characters."""
    letters = {letter for letter in set(text) if not letter.isascii()}
    everyday = [letter for letter in letters if letter.encode("gb2312", "ignore")]
    return 4 * len(everyday) >= len(letters) and not any("\ue000" <= letter <= "\uf8ff" for letter in letters)


def read_json(path: str | os.PathLike[str]) -> Any:
    """The data in a JSON file of at most `MAX_BYTES`, nested at most `MAX_NESTING` deep."""
    try:
        with Path(path).open("rb") as file:
            _check_size(os.fstat(file.fileno()).st_size, str(path))
            data = file.read(MAX_BYTES + 1)  # A pipe states no size.
    except OSError as error:
        raise InputError(Phrase("{path} cannot be read: {reason}.", path=path, reason=system_reason(error))) from None
    return parse_json(data, str(path))


def parse_json(data: bytes, name: str) -> Any:
    """The same for bytes that are already read. Errors begin with `name`."""
    _check_size(len(data), name)
    too_deep = InputError(Phrase("{name} is nested more than {most} levels deep.", name=name, most=MAX_NESTING))
    try:
        text = decode(data)
        parsed = json.loads(text if "\n" in text else text.replace("\r", "\n"), strict=False)
    except InputError as error:
        raise InputError(Phrase("{name} cannot be read. {error}", name=name, error=error)) from None
    except json.JSONDecodeError as error:
        raise InputError(Phrase("{name} is not valid JSON (line {lineno}).", name=name, lineno=error.lineno)) from None
    except ValueError:
        raise InputError(Phrase("{name} holds a number with too many digits.", name=name)) from None
    except RecursionError:
        raise too_deep from None
    level = [parsed]
    for _ in range(MAX_NESTING):
        inner = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        level = [item for items in inner for item in items if isinstance(item, dict | list)]
    if level:
        raise too_deep
    return parsed


def _check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(Phrase("{name} is larger than the limit of {most} MB.", name=name, most=MAX_BYTES // 2**20))
