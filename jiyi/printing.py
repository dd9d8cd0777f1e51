"""Writing to any console, so that it shows the text and never obeys it."""

import errno
import os
import re
import sys
from typing import TextIO

from jiyi.errors import JiyiError

CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""Control codes but tab and newline, the marks that reorder a line, and lone surrogates."""


def plain(text: str) -> str:
    """Spell out each control code. It goes by single characters, so a sequence may be split across calls."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r", ""))


def one_line(text: str, limit: int = 300) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 3] + "..."


def say(text: str = "", end: str = "\n") -> None:
    write(sys.stdout, encodable(plain(text)) + end)


def encodable(text: str) -> str:
    """With an escape for each character that the console lacks."""
    return text.encode(encoding(), "backslashreplace").decode(encoding())


def can_show(text: str) -> bool:
    return encodable(text) == text


def write(stream: TextIO | None, text: str) -> None:
    if stream is None:
        return
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        # Python would try the unwritten text again at exit, and report that.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if stream is sys.stderr:
            return
        if error.errno in (errno.EPIPE, errno.EINVAL):  # The reader has left; Windows calls that EINVAL.
            sys.exit(1)
        raise JiyiError(f"The output cannot be written: {error.strerror}.") from None


def encoding() -> str:
    return (getattr(sys.stdout, "encoding", None) or "utf-8").lower()
