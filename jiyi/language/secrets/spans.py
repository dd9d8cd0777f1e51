"""Where a secret stands, and the form of a text in which secrets are looked for."""

import re
from typing import Literal, NamedTuple

from jiyi.language.statements.matching import plain

Kind = Literal["password", "key", "id_number", "card"]

MARKS: dict[Kind, str] = {
    "password": "[masked password]",
    "key": "[masked key]",
    "id_number": "[masked id number]",
    "card": "[masked card]",
}

_MARK = re.compile("|".join(map(re.escape, MARKS.values())))
_WIDE = re.compile("[＂-＇＊＋－-：＜-＞＠-～\u3000\xa0\u2009\u202f\u2010-\u2013’]")
_NARROW = {**dict.fromkeys("\u3000\xa0\u2009\u202f", " "), **dict.fromkeys("\u2010\u2011\u2012\u2013", "-"), "’": "'"}


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind
    quote: str = ""
    """Goes round the mark where it takes the place of a number in JSON."""


def view_of(text: str) -> str:
    """`text` in narrow letters and simplified characters, with its marks as NULs. Every character keeps its place.

    The full-width punctuation that ends a Chinese clause stays, since it also ends a password.
    """
    if not text.isascii():
        text = plain(_WIDE.sub(lambda wide: _NARROW.get(wide[0]) or chr(ord(wide[0]) - 0xFEE0), text))
    return _MARK.sub(lambda mark: "\0" * len(mark[0]), text)
