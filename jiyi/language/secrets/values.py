"""Telling a secret from the ordinary words that may stand in its place: "my password is too weak"."""

import re
from enum import IntEnum

from jiyi.language.secrets import chinese, english
from jiyi.language.secrets.spans import Kind
from jiyi.language.statements.matching import compiled, whole


class Tie(IntEnum):
    """How firmly the words before a value say that it is the secret."""

    BESIDE = 0  # "password abc123"
    STATED = 1  # "my password is sunshine"
    ASSIGNED = 2  # "PASSWORD=secret"


_QUOTED = (
    r"(?P<quote>\\{0,7}[\"'`])(?P<a>(?:\\\\(?!\\*\")|(?!(?P=quote))(?:\\\"|[^\n])){1,400}?)(?P=quote)(?![a-z])"
    r"|[“‘「『【《](?P<b>[^\n”'」』】》]{1,200})[”'」』】》]|\*\*(?P<c>[^\s*]{1,200})\*\*"
)
_LETTER = r"[!#-\[\]-_a-~¡-ɏͰ-ӿ€]"
_TOKEN = rf"(?:{_LETTER}|\\\\|\\(?![\"nrtu])|[\"！？](?=[a-z0-9])){{1,4000}}+"
_SPACED_DIGITS = r"\d{1,4}(?: \d{1,4}){1,7}(?![\w/:-])"
_NEXT_FIELD = r"[&;,](?=[a-z_ ]{2,24}[=:])|,(?=[a-z]{2,12}$)|</"
_PLACEHOLDER = (
    r"[*x•.#_?-]+|<[^>]*>|\$\{.*|\{\{.*|\{\w*\}?|%\(?\w*\)?s|%\w+%|(?-i:\$[A-Z_]+|\$[a-z_]+|\$\d)|\$\(.*|\[[a-z _]*\]"
    r"|(?:your|my|the|enter|insert)[_ -](?:[a-z]+[_ -]){0,3}(?:password|key|token|secret|here|id)"
    r"|your[a-z]*(?:password|key|token)"
    r"|null|none|nil|true|false|undefined|pass(?:word)?_?here|.*\0.*"
)
_CODE = (
    r"[a-z_$][\w.$>-]*(?:\(\)?|\[|\([a-z_.'\"]+[),]*|[(\[]['\"].*)"
    r"|(?:os|self|this|process|config|settings|req|request|env|args|user)\.[a-z_.]+"
    r"|[a-z_.]*(?:[_.](?:password|passwd|pwd|token|key|secret))|str|string|int|await|new|https?://.*"
)
_NOT_SECRET = (
    r"\d{1,4}(?:[-~]\d{1,3}\+?|\+|%|st|nd|rd|th|[ap]m|:\d\d)|\d+-?(?:bit|digit|char|character|day|byte)s?"
    r"|[\w.+-]+@[\w-]+\.(?:com|org|net|cn|edu|io|co)[.a-z]*"
    r"|(?:sha|md|aes|rsa|base|utf|wpa|argon|pbkdf|oauth)-?\d{1,3}(?:id)?"
    r"|[2m]fa|1password|\d{4}-\d\d-\d\d|(?-i:[A-Za-z][a-z]*)(?:[/'][a-z]+)+"
)
_SHORTEST = {"password": 3, "key": 6, "card": 3}


def is_placeholder(value: str) -> bool:
    return bool(whole(_PLACEHOLDER, value))


def is_ordinary(word: str) -> bool:
    return word.lower() in english.ORDINARY or bool(whole(english.ORDINARY_ENDING, word))


def looks_secret(value: str, kind: Kind) -> bool:
    """Whether `value` is unlike any word, so that a label near it is enough."""
    if len(value) < (8 if kind == "key" else 3 if kind == "card" else 4) or whole(_NOT_SECRET, value):
        return False
    return bool(
        re.search(r"\d|\w[!@#$%^&*+=~]+\w|^[!@#$%^&*]+\w|\w[@#$%^&]|[a-z][A-Z].*[a-z][A-Z]|[a-zA-Z]{20}", value)
    )


def value_at(view: str, start: int, tie: Tie, kind: Kind) -> tuple[int, int] | None:
    """Where the secret that begins at `start` stands, if one does."""
    if kind == "card":
        code = compiled(r"\"?(\d{3,4})(?!\d)").match(view, start)
        return code.span(1) if code else None
    if quoted := compiled(_QUOTED).match(view, start):
        value = quoted[group := str(quoted.lastgroup)]
        fits = looks_secret(value, kind) and " " not in value if tie == Tie.BESIDE else fills_field(value, kind)
        return quoted.span(group) if fits else None
    if kind == "password" and (digits := compiled(_SPACED_DIGITS).match(view, start)) and len(digits[0]) > 4:
        return digits.span()
    start += view.startswith(('"', "“"), start)
    if token := compiled(_TOKEN).match(view, start):
        return _token(view, start, trimmed(token[0]), tie, kind)
    if tie > Tie.BESIDE and kind == "password" and (words := compiled(chinese.PHRASE).match(view, start)):
        return None if compiled(chinese.TALK).search(words[0]) else words.span()
    return None


def fills_field(value: str, kind: Kind) -> bool:
    """Whether a value that is set apart, by quotes or as a field, is a secret."""
    if not value.strip(" ,:+") or is_placeholder(value):
        return False
    return kind != "key" or (len(value) >= _SHORTEST[kind] and " " not in value and value.isascii())


def trimmed(token: str) -> str:
    """`token` less the punctuation, brackets and further fields that follow the value."""
    token = compiled(_NEXT_FIELD).split(token, 1)[0].rstrip(".,;:?'")
    for opening, closing in ("()", "{}", "[]", "()"):
        if opening not in token:
            token = token.rstrip(closing)
    return token.rstrip(".,;")


def _token(view: str, start: int, value: str, tie: Tie, kind: Kind) -> tuple[int, int] | None:
    end = start + len(value)
    if not value or is_placeholder(value) or whole(_CODE, value) or view.startswith("\0", end):
        return None
    if value.isdigit() and compiled(f"{english.UNIT}|{chinese.UNIT}").match(view, end):
        return None
    if looks_secret(value, kind):
        return start, end
    if tie == Tie.BESIDE or len(value) < _SHORTEST[kind] or not re.search(r"\w", value):
        return None
    if tie == Tie.ASSIGNED:
        return start, end
    if whole(_NOT_SECRET, value) or compiled(chinese.QUALIFIES).match(view, end):
        return None
    if kind == "key":
        is_odd = len(value) >= 12 or re.search(r"\d|[-_][A-Z]|^sk-", value)
        return (start, end) if is_odd and not is_ordinary(value) else None
    return _words(view, start, end)


def _words(view: str, start: int, end: int) -> tuple[int, int] | None:
    """A password of plain words: one or several, which make up the rest of the clause."""
    first = view[start:end].rstrip("!")
    if not first.replace("-", "").replace("_", "").isalpha():
        return None if is_ordinary(first) else (start, end)
    phrase = compiled(english.PHRASE).match(view, end)
    words = [first, *(phrase[0].split() if phrase else ())]
    if phrase and first.istitle() and words[-1][-1].isdigit():
        return start, phrase.end() + view.startswith("!", phrase.end())
    if first.lower() in english.FUNCTION_WORDS:
        return None
    if phrase and len(words) > 2 and sum(map(is_ordinary, words)) * 3 <= len(words):
        return start, phrase.end()
    if is_ordinary(first) or (first.endswith(("ing", "ly")) and not compiled(english.CLAUSE_END).match(view, end)):
        return None
    return start, phrase.end() if phrase and not any(map(is_ordinary, words)) else end
