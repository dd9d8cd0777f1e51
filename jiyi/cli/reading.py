"""Reading what the user says: typed at a prompt, piped in, or given as an argument."""

import codecs
import io
import os
import sys
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from jiyi.errors import InputError
from jiyi.memory.checks import MAX_CHARACTERS
from jiyi.memory.space import DOCUMENT_CHARACTERS
from jiyi.text import clean
from jiyi.text.catalogue import Phrase, system_reason
from jiyi.text.decoding import decode

_MAX_BYTES = 4 * (MAX_CHARACTERS + 3)
"""The longest message in the widest encoding, with a byte order mark and a line end."""
_TOO_LONG = Phrase(
    "The message is longer than the limit of {most:,} characters. Send it in parts.", most=MAX_CHARACTERS
)

Reader = Callable[[], str]
"""Returns the next message, or raises `EOFError`."""


def message_from(argument: str) -> str:
    """The argument's text, or for `-` all of stdin."""
    if argument == "-":
        return _decoded(_within_limit(_stdin().read(_MAX_BYTES + 1))).replace("\r\n", "\n").rstrip("\n")
    # Bytes that are not in the locale's encoding arrive as lone surrogates.
    return argument if os.name == "nt" or clean(argument) == argument else _decoded(os.fsencode(argument))


def document_from(file: str) -> str:
    """The text of a file, or for `-` of stdin."""
    most = 4 * (DOCUMENT_CHARACTERS + 1)
    try:
        with nullcontext(_stdin()) if file == "-" else Path(file).expanduser().open("rb") as source:
            data = source.read(most + 1)
    except OSError as error:
        raise InputError(Phrase("{reason}.", reason=system_reason(error))) from None
    if len(data) > most:
        raise InputError(Phrase("It has more than {most:,} characters. Send it in parts.", most=DOCUMENT_CHARACTERS))
    if data.startswith(b"%PDF-"):  # One with no compressed part would pass for text.
        raise InputError(Phrase("It is a PDF. Save its text as UTF-8."))
    return decode(data)


def typed_lines(prompt: str) -> Reader:
    """Lines with editing, and a history that is never written to a file."""
    from prompt_toolkit import PromptSession
    from prompt_toolkit.output import create_output

    session: PromptSession[str] = PromptSession(prompt, output=create_output(always_prefer_tty=True))
    return session.prompt


def piped_lines() -> Reader:
    """Each line as soon as it arrives, so that another program can hold a conversation."""
    source = _stdin()
    if isinstance(source, io.BufferedReader) and _is_wide(source.peek(64)[:64]):
        source = io.BytesIO(_decoded(source.read()).encode())  # In UTF-16, the byte of a newline may be half a letter.

    def read() -> str:
        line = rest = source.readline(_MAX_BYTES + 1)
        if not line:
            raise EOFError
        while len(rest) > _MAX_BYTES and not rest.endswith(b"\n"):
            rest = source.readline(_MAX_BYTES + 1)
        return _decoded(_within_limit(line)).rstrip("\r\n")

    return read


def _stdin() -> BinaryIO:
    return sys.stdin.buffer if sys.stdin else io.BytesIO()


def _within_limit(data: bytes) -> bytes:
    if len(data) > _MAX_BYTES:
        raise InputError(_TOO_LONG)
    return data


def _is_wide(data: bytes) -> bool:
    return data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _decoded(data: bytes) -> str:
    """A message with a stray NUL or a damaged byte is still a message."""
    try:
        return decode(data if _is_wide(data) else data.replace(b"\0", b""))
    except InputError:
        return data.decode("utf-8-sig", "replace")
