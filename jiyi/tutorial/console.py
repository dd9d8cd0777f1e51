"""What the two scripts say when the console or the run fails them."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from jiyi.errors import InputError, JiyiError
from jiyi.printing import can_show, plain, say, spoken, write
from jiyi.text import Language
from jiyi.text.catalogue import translated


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
