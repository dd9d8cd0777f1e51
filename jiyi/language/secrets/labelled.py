"""Secrets that the text itself calls a password or a key."""

import re
from collections.abc import Iterator
from functools import cache

from jiyi.language.secrets import chinese, english
from jiyi.language.secrets.spans import Kind, Span, view_of
from jiyi.language.secrets.values import Tie, fills_field, is_ordinary, is_placeholder, looks_secret, trimmed, value_at
from jiyi.language.statements.matching import compiled, holds, whole
from jiyi.language.text import sentences


@cache
def _either(table: str) -> str:
    return f"(?:{getattr(english, table)}|{getattr(chinese, table)})"


_KINDS: dict[str, Kind] = {"password": "password", "weak": "password", "key": "key", "weak_key": "key", "cvv": "card"}
_LABEL = "|".join(f"(?P<{group}>{_either(group.upper())})" for group in _KINDS)
_ASSIGNS = r"(?:(?P<quote>\\{0,7}[\"'])\]? {0,3}(?:=>|[:=]) {0,3}|=|>(?=[^<\s]{1,128}</)| {0,3}:?= {1,3}(?=[\"']))(?!=)"
_LEAD = r"[ \t]{0,8}(?:\r?\n\s{0,8}(?![^\n]{0,40}[:=]))?"
_LINKS = (
    (_ASSIGNS, Tie.ASSIGNED),
    (
        rf"\*{{0,2}} ?(?:[(（][^()（）\n]{{1,30}}[)）] ?)?(?:{_either('STATES')}(?: ?[:,，]| -+ )?|[:=](?:\*\* )?"
        rf"|[=-]>){_LEAD}",
        Tie.STATED,
    ),
    (rf"{chinese.BESIDE}", Tie.STATED),
    (rf"{_either('RETURNS_TO')}[: ]{{0,3}}", Tie.BESIDE),
    (rf"(?:{english.BESIDE}|\s{{0,4}}[-—,，?？|(（←-⯿\ufe0f\U0001f300-\U0001faff]{{0,2}}\s{{0,4}})", Tie.BESIDE),
)
_BEFORE_LABEL = rf"(?<![!-~])(?P<v>[!-~]{{4,128}}+|[\"“「'][^\n]{{1,60}}?[\"”」']){_either('NAMES_IT')}$"
_LATIN = re.compile("[a-zA-Z]")
_VALUE_SIGN = re.compile("[!-~¡-ӿ“‘「『【《]")
"""A secret that stands apart from its label holds one of these."""
_REACH = 160  # characters
_SHORT_CODE = r"(?:\d\d){2,4}(?!\w)"
_NEAR = 80
_LONGEST_ANSWER = 200


def find(view: str) -> Iterator[Span]:
    end = 0
    logins: set[int] = set()
    for login in compiled(_either("LOGIN")).finditer(view):
        if place := value_at(view, login.end(), Tie.BESIDE, "password"):
            logins.update(range(*login.span()))
            yield Span(*place, "password")
    for label in compiled(_LABEL).finditer(view):
        if label.start() < end or label.start() in logins:
            continue
        kind = _KINDS[str(label.lastgroup)]
        span = _after(view, label, kind)
        if not span and not _VALUE_SIGN.search(view, max(label.start() - _REACH, 0), label.end() + _REACH):
            continue
        if not span and (earlier := _before(view, label, kind)):
            yield earlier
        elif not span and label.lastgroup in ("password", "key"):
            span = _set_apart(view, label, kind)
        while span:
            yield span
            end, span = span.end, _next(view, span)


def field_kind(name: str, value: str) -> Kind | None:
    """The kind of secret that a JSON field holds, by its name."""
    label = holds(f"(?:{_LABEL})$", view_of(name[-40:])) if name else None
    if not label:
        return None
    kind, value = _KINDS[str(label.lastgroup)], view_of(value)
    if str(label.lastgroup).startswith("weak") and not _fits_weak_label(value, kind):
        return None
    return kind if fills_field(value, kind) else None


def answer(text: str, previous: str) -> list[Span]:
    """The secret in a short reply to a request for one."""
    if len(text) > _LONGEST_ANSWER:
        return []
    question = _last_request(view_of(previous[-2 * _REACH :]))
    labels = [label for label in compiled(_LABEL).finditer(question) if _is_asked_for(question, label)]
    if not labels:
        return []
    view, kind = view_of(text), _KINDS[str(labels[-1].lastgroup)]
    opening = compiled(rf"(?:{_either('ANSWER_OPENING')}|[\s,，.。:!！])*+").match(view)
    start = opening.end() if opening else 0
    place = value_at(view, start, Tie.STATED, kind)
    if not place:
        return []
    value = view[slice(*place)]
    is_all = not view[place[1] :].strip(" \n.。!！\"'”」") and not holds(chinese.NOT_ANSWER, value)
    return [Span(*place, kind)] if is_all or looks_secret(value, kind) else []


def _last_request(message: str) -> str:
    """The sentence that a reply answers: the last question, or else the whole message."""
    asked = [sentence for sentence in sentences(message) if sentence.endswith(("?", "？"))]
    return asked[-1] if asked else message


def _is_asked_for(question: str, label: re.Match[str]) -> bool:
    before = question[: label.start()]
    if compiled(_either("COMPOUND")).match(question, label.end()) or holds(f"{_either('DECLINES')}$", before):
        return False
    return bool(holds(f"{_either('ASKS')}$", before) or compiled(_either("ASKS_AFTER")).match(question, label.end()))


def _after(view: str, label: re.Match[str], kind: Kind) -> Span | None:
    before = view[max(label.start() - 40, 0) : label.start()]
    is_weak = str(label.lastgroup).startswith("weak")
    links: tuple[tuple[str, Tie], ...] = _LINKS
    is_english = bool(_LATIN.search(before))
    if is_english and holds(f"{english.SETS}$", before):
        links = ((english.SET_TO, Tie.STATED), *links)
    for pattern, tie in links:
        if not (link := compiled(pattern).match(view, label.end())):
            continue
        if tie == Tie.STATED and is_english and holds(f"{english.ANY_ONE}$", before):
            tie = Tie.BESIDE
        elif tie == Tie.STATED and link[0].strip() in (":", "=") and _is_setting(view, before, link.end()):
            tie = Tie.ASSIGNED
        place = value_at(view, link.end(), tie, kind)
        if place and (not is_weak or _fits_weak_label(view[slice(*place)], kind)):
            is_json_number = place[0] == link.end() and ":" in link[0] and view[slice(*place)].isdigit()
            return Span(*place, kind, (link.groupdict().get("quote") or "") if is_json_number else "")
    return None


def _set_apart(view: str, label: re.Match[str], kind: Kind) -> Span | None:
    """Whatever the words between, a clause near a label that is only a string of letters and digits is the secret."""
    if compiled(_either("COMPOUND")).match(view, label.end()):
        return None
    for opening in compiled(_either("HANDS_OVER")).finditer(view, label.end(), label.end() + _NEAR):
        between = view[label.end() : opening.start()]
        if "\0" in between or holds(_either("SOMETHING_ELSE") + "$", between[-30:]):
            return None
        if place := value_at(view, opening.end(), Tie.BESIDE, kind):
            is_clause = compiled(rf"[\"'”」啊呀哦啦哈吧]?(?!{chinese.SUBJECT_OF})(?:{english.CLAUSE_END})").match(
                view, place[1]
            )
            is_other_number = view[slice(*place)].isdigit() and not compiled(_SHORT_CODE).match(view, place[0])
            return Span(*place, kind) if is_clause and not is_other_number else None
    return None


def _is_setting(view: str, before: str, start: int) -> bool:
    """A line that holds only a name and one word, as in YAML."""
    word = compiled(r"([a-z]{1,40})[ \t]*(?:[\r\n]|$)").match(view, start)
    return bool(word and not is_ordinary(word[1]) and holds(r"(?:^|\n)[ \t-]*[\w.]*$", before))


def _fits_weak_label(value: str, kind: Kind) -> bool:
    """Words such as "pin" and "key" mostly mean something else, so the value must speak for itself."""
    if kind == "key":
        return bool(re.fullmatch(r"(?=.*\d)(?=.*[a-zA-Z])[\w+/=.-]{10,}", value)) and not holds(r"\.[a-z]{2,4}$", value)
    return looks_secret(value, kind) and not whole(r"(?:gpio|pin|[a-z])\d{1,2}|[a-z-]*[=<>]*v?\d+(?:\.\d+)+", value)


def _before(view: str, label: re.Match[str], kind: Kind) -> Span | None:
    """As in "abc123 is my password"."""
    window = max(label.start() - _REACH, 0)
    if not compiled(f"{_either('NAMES_IT')}$").search(view, max(label.start() - 50, 0), label.start()):
        return None
    match = compiled(_BEFORE_LABEL).search(view, window, label.start())
    if not match or compiled(_either("COMPOUND")).match(view, label.end()):
        return None
    start, value = match.start("v"), match["v"]
    if value[0] in "\"“「'`":
        start, value = start + 1, value[1:].rstrip(",")[:-1]
        fits = fills_field(value, kind)
    else:
        value = trimmed(value)
        opens = compiled(english.WORD_OPENING).search(view, window, start)
        is_word = kind == "password" and opens and value.isalpha() and not is_ordinary(value)
        fits = not is_placeholder(value) and (looks_secret(value, kind) or bool(is_word and "," not in match[0]))
    if not fits or (str(label.lastgroup).startswith("weak") and not _fits_weak_label(value, kind)):
        return None
    return Span(start, start + len(value), kind)


def _next(view: str, span: Span) -> Span | None:
    """A second value under the same label: "from abc123 to xyz789"."""
    link = compiled(rf"[\"'”」]?{_either('ANOTHER')}").match(view, span.end)
    place = value_at(view, link.end(), Tie.BESIDE, span.kind) if link else None
    return Span(*place, span.kind) if place else None
