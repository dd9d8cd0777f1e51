"""Writing to any console, so that it shows the text and never obeys it."""

import errno
import locale
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from jiyi.errors import InputError, JiyiError
from jiyi.text import Language
from jiyi.text.catalogue import Phrase, system_reason, translated

CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""Control codes but tab and newline, the marks that reorder a line, and lone surrogates."""


def plain(text: str) -> str:
    """Spell out each control code. It goes by single characters, so a sequence may be split across calls."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r", ""))


def one_line(text: str, limit: int = 300) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 3] + "..."


def say(text: str = "", end: str = "\n") -> None:
    write(sys.stdout, encodable(plain(localized(text))) + end)


def localized(said: str | BaseException) -> str:
    """A phrase or an error in the language of the locale. Any other text stays as it is."""
    return translated(said, spoken())


def spoken(wanted: Language | None = None) -> Language:
    """That language, or else the locale's. English on a console that cannot show Chinese."""
    return "zh" if (wanted or _locale_language()) == "zh" and can_show("记忆") else "en"


def _locale_language() -> Language:
    named = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    # Windows sets none of those, and calls its locale "Chinese (Simplified)_China".
    name = next(filter(None, named), None) or locale.setlocale(locale.LC_CTYPE)
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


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
        raise JiyiError(Phrase("The output cannot be written: {reason}.", reason=system_reason(error))) from None


def encoding() -> str:
    return (getattr(sys.stdout, "encoding", None) or "utf-8").lower()


# What the two scripts say when the console or the run fails them.


def explain_escapes(sample: str) -> None:
    if not can_show(plain(sample)):
        say("This console cannot show every character, so some appear as \\u escapes. Set PYTHONIOENCODING=utf-8.")


@contextmanager
def one_line_errors(module_name: str, language: Callable[[], Language] = spoken) -> Iterator[None]:
    """In a module that is run as a script, exit on an error. Whoever imports the module gets the exception.

    `language` tells which one the script speaks.
    """
    if module_name != "__main__":
        yield
        return
    try:
        yield
    except JiyiError as error:
        write(sys.stderr, plain(translated(error, spoken(language()))) + "\n")
        sys.exit(2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)
