"""Secrets that the text itself calls a password or a key. A label is never enough: the value must look like one."""

from collections.abc import Iterator
from typing import cast

from jiyi.memory.secrets import chinese, english, shapes
from jiyi.memory.secrets.shapes import Kind, Label, Span, view_of
from jiyi.text import compiled, sentences
from jiyi.text.grammar import holds


def _either(table: str) -> str:
    return f"(?:{getattr(chinese, table)}|{getattr(english, table)})"


_KINDS: dict[Label, Kind] = {"password": "password", "pin": "password", "key": "key", "cvv": "card"}
_LABEL = "|".join(f"(?P<{label}>{_either(label.upper())})" for label in _KINDS)
_CLAUSE_END = _either("CLAUSE_END")

# From a label to its value.
_ASIDE = r"(?: ?[(（][^()（）\n]{1,30}[)）]|, [a-z ]{1,30},(?= (?:is|was) ))?"
_ASSIGNS = r"(?:\\{0,7}[\"']\]?|\*\*)? {0,3}(?:=>|:=|[:=](?!=))(?:\*\* )? {0,8}|>(?=[^<\s]{1,128}</)"
_STATES = rf"{_ASIDE}(?:{_either('STATES')}[:，]?|:) {{0,3}}(?:\r?\n(?=\S{{4,64}}$))?"
_FAR = rf"[^\n\0]{{0,30}}?{_either('HANDS_OVER')}(?=[!-~]{{6}})"

_QUOTED = (
    r"[bru]?(?P<quote>\\{0,7}[\"'`])(?P<a>(?:(?!(?P=quote)).){1,400})(?P=quote)(?![a-z0-9])"
    r"|[“‘「『【](?P<b>[^\n”'」』】]{1,200})[”'」』】]|\*\*(?P<c>[^\s*]{1,200})\*\*"
)
_NEXT_FIELD = r"[&;,][a-z_ ]{2,24}[=:]|</"
_LETTER = rf"(?:(?!{_NEXT_FIELD})[!#-\[\]-_a-~À-ɏ]|\\(?![\"nrtu]))"
_BARE = rf"\d{{1,4}}(?: \d{{1,4}}){{1,7}}(?![\w/:-])|{_LETTER}{{1,130}}+"  # enough to judge a value by
# A plain word is a value where no sentence or program could have it: PASSWORD=letmein, 密码是woshimima.
_LONE_WORD = (
    r"(?-i:(?<=[A-Z]=)[a-z][a-zA-Z-]{3,63}(?![^\r\n])"
    r"|(?:(?<=[码令][是为:])|(?<=[码令][是为:] ))[a-zA-Z][a-zA-Z-]{5,63}(?=$|[\n，。；！]))"
)
_BEFORE_LABEL = rf"(?<![!-~])(?=[!-~“「])(?:[\"“「][^\n\"”」]{{1,60}}[\"”」]|[!-~]{{4,64}}+){_either('NAMES_IT')}$"
_REACH = 100  # characters
_LONGEST_ANSWER = 200


def find(view: str) -> Iterator[Span]:
    logins = {login.end(): login.start() for login in compiled(_either("LOGIN")).finditer(view)}
    yield from filter(None, (_value(view, end, "password") for end in logins))
    taken = {at for end, start in logins.items() for at in range(start, end)}
    end = 0
    for match in compiled(_LABEL).finditer(view):
        if match.start() < end or match.start() in taken:
            continue
        label = cast(Label, match.lastgroup)
        span = _after(view, match.end(), label) or _before(view, *match.span(), label)
        while span:
            yield span
            end, link = span.end, compiled(rf"[\"'”」]?{_either('ANOTHER')}").match(view, span.end)
            span = link and _whole_clause(view, link.end(), label)


def field_kind(name: str, value: str) -> Kind | None:
    """The kind of secret that a JSON field holds, by its name."""
    match = holds(f"(?:{_LABEL})$", view_of(name[-40:])) if name else None
    label = match and cast(Label, match.lastgroup)
    return _KINDS[label] if label and shapes.is_literal_secret(view_of(value), label) else None


def answer(text: str, previous: str) -> list[Span]:
    """The secret in a short reply to a request for one."""
    if len(text) > _LONGEST_ANSWER or not (label := _asked_for(view_of(previous[-3 * _REACH :]))):
        return []
    view = view_of(text)
    opening = compiled(rf"(?:{_either('ANSWER_OPENING')}|[\s,，.。:!！])*+").match(view)
    span = _whole_clause(view, opening.end() if opening else 0, label)
    return [span] if span else []


def _asked_for(message: str) -> Label | None:
    """What the message's last question asks for, or else the message as a whole."""
    request = next((one for one in reversed(list(sentences(message))) if one.endswith(("?", "？"))), message)
    for match in compiled(_LABEL).finditer(request):
        before, after = request[: match.start()], request[match.end() :]
        is_asked = holds(f"{_either('ASKS')}$", before) and compiled(_CLAUSE_END).match(after)
        if is_asked or compiled(chinese.ASKS_AFTER).match(after):
            return cast(Label, match.lastgroup)
    return None


def _after(view: str, start: int, label: Label) -> Span | None:
    """The value of a label that ends at `start`. The looser the link, the more is asked of the value."""
    if link := compiled(_ASSIGNS).match(view, start):
        span = _value(view, link.end(), label, is_stated=True)
        if span and span.start == link.end():
            value = view[span.start : span.end]
            if view[start - 1].isascii() and shapes.is_variable(value, label, spaced=link[0].endswith("= ")):
                return None
            if value.isdigit() and (quote := compiled(r"(\\*\") *:").match(link[0])):
                return span._replace(quote=quote[1])
        return span
    if (link := compiled(_STATES).match(view, start)) and (span := _value(view, link.end(), label, is_stated=True)):
        return span
    if (link := compiled(chinese.RETURNS_TO).match(view, start)) and not view[start - 1].isascii():
        span = _value(view, link.end(), label)
    else:
        span = (link := compiled(english.RETURNS_TO).match(view, start)) and _whole_clause(view, link.end(), label)
    if span or label != "password":
        return span
    span = (link := compiled(_FAR).match(view, start)) and _whole_clause(view, link.end(), label)
    return span if span and shapes.is_strong(view[span.start : span.end]) else None


def _before(view: str, start: int, end: int, label: Label) -> Span | None:
    """As in "abc123 is my password"."""
    if view[end - 1].isascii() and not compiled(_CLAUSE_END).match(view, end):  # "X1 is my password manager"
        return None
    match = compiled(_BEFORE_LABEL).search(view, max(start - _REACH, 0), start)
    return match and _value(view, match.start(), label, is_stated="my" in match[0].split() or "是我" in match[0])


def _whole_clause(view: str, start: int, label: Label) -> Span | None:
    span = _value(view, start, label)
    return span if span and compiled(rf"[\"'`”」]?{_CLAUSE_END}").match(view, span.end) else None


def _value(view: str, start: int, label: Label, is_stated: bool = False) -> Span | None:
    """The secret that begins at `start`, if one does. Plain words count only if they are stated to be it."""
    if quoted := compiled(_QUOTED).match(view, start):
        value = quoted[group := str(quoted.lastgroup)]
        is_literal = is_stated and group != "c" and quoted["quote"] != "`"  # Bold and code type set off any word.
        fits = shapes.is_literal_secret(value, label) if is_literal else shapes.looks_secret(value, label)
        return Span(*quoted.span(group), _KINDS[label]) if fits else None
    if not (bare := compiled(_BARE).match(view, start)):
        return None
    value = _trimmed(bare[0])
    end = start + len(value)
    if view.startswith("\0", end) or (value[-1:].isdigit() and compiled(_either("UNIT")).match(view, end)):
        return None
    is_lone_word = is_stated and compiled(_LONE_WORD).match(view, start) and shapes.is_literal_secret(value, label)
    if not (is_lone_word or shapes.looks_secret(value, label)):
        return None
    if label == "key" and (whole_key := compiled(f"{_LETTER}++").match(view, start)):
        end = start + len(_trimmed(whole_key[0]))
    return Span(start, end, _KINDS[label])


def _trimmed(token: str) -> str:
    """`token` less the punctuation and brackets that follow the value."""
    unopened = "".join(closing for opening, closing in ("()", "{}", "[]") if opening not in token)
    return token.rstrip(f".,;:?'{unopened}")
