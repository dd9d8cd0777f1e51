"""Printing on any console, and ending a script with one line."""

import errno
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from jiyi.errors import InputError, JiyiError

_CONTROLS = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """Text that the console can encode, and will show instead of obeying."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return _CONTROLS.sub(" ", text).encode(encoding, "backslashreplace").decode(encoding)


def show(text: str = "") -> None:
    try:
        print(plain(text), flush=True)
    except OSError as error:
        if error.errno == errno.EINVAL:  # a closed pipe, on Windows
            raise BrokenPipeError from error
        raise


def explain_escapes(sample: str) -> None:
    if plain(sample) != _CONTROLS.sub(" ", sample):
        show("This console cannot show every character, so some appear as \\u escapes. Set PYTHONIOENCODING=utf-8.")


@contextmanager
def one_line_errors(module_name: str) -> Iterator[None]:
    """In a module that is run as a script, exit on an error. Whoever imports the module gets the exception."""
    if module_name != "__main__":
        yield
        return
    try:
        yield
    except JiyiError as error:
        print(_CONTROLS.sub(" ", str(error)), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # The reader has left, as `head` does. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
