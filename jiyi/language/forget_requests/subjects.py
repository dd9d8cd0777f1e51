"""From the words for a subject to the slots that they name and the words to look for."""

from collections.abc import Iterable
from dataclasses import replace

from jiyi.language import mentions
from jiyi.language.forget_requests.phrasing import Phrasing, Slot
from jiyi.language.forget_requests.relations import COVERS
from jiyi.language.forget_requests.request import ForgetRequest
from jiyi.language.forget_requests.topics import ways_to_tell
from jiyi.language.statements.matching import after, before, groups, holds, rewrite, split, starts, whole
from jiyi.language.statements.reader import read
from jiyi.language.statements.wording import key_words, topic_of
from jiyi.language.text import fold

_LIKES = ("preference", "favourite", "taken", "diet")
_QUOTES = "\"'“”‘’「」『』 "


def named(phrasing: Phrasing, subject: str) -> ForgetRequest | None:
    """The request, if `subject` names something that people have: "my address", "where my sister works"."""
    text = subject.replace("’", "'")
    if asked := whole(phrasing.embedded, text):
        # "where my sister works" is "where she works", of the sister; "what my name is" is "my name".
        parts = groups(asked, text)
        text = f"{parts['whose']}'s {parts['wh']} she {parts['verb']}" if parts["whose"] else parts["thing"]
        text = text or f"{parts['of']}'s {parts['part']}"
    if owner := starts(phrasing.owner, text):
        return _of_relative(phrasing, subject, groups(owner, text), text[owner.end() :])
    own = after(phrasing.mine, text)
    if liked := whole(phrasing.likes, own):
        return ForgetRequest("subject", subject, _LIKES, sort=next(filter(None, groups(liked, own).values())))
    if slot := _slot(phrasing, own) or _slot(phrasing, text):
        keys = [key for listed in _listed(slot.keys) for key in _covered(listed)]
        request = _request(subject, keys, _listed(slot.words) or ([] if keys else [own]))
        return replace(request, otherwise=tuple(_listed(slot.otherwise)))
    return _keyed(phrasing, subject, own)


def pointed(phrasing: Phrasing, subject: str) -> ForgetRequest | None:
    """The request, if `subject` points back at a fact by its kind: "that decision"."""
    match = whole(phrasing.pointer, subject)
    kind = groups(match, subject)["kind"] if match else ""
    slot = next((slot for slot in phrasing.kinds if whole(slot.name, kind) or whole(slot.question, subject)), None)
    return replace(_request(subject, _listed(slot.keys), []), points_back=True) if slot and subject else None


def just_told(phrasing: Phrasing, subject: str, previous: str) -> ForgetRequest | None:
    """The request, if `subject` names a fact in `previous`, a message that did nothing but state facts."""
    findings = read(previous)
    if not findings or len(findings) < len(mentions.clauses(previous)):
        return None
    people = {":".join(one.statement.key.split(":")[:2]) for one in findings if one.statement.kind == "person"}
    if whole(phrasing.someone, subject):
        return _request(subject, people, []) if len(people) == 1 else None
    bare = before(phrasing.entry, subject)
    request = named(phrasing, bare) or pointed(phrasing, subject)
    if request and any(f"{one.statement.key}:".startswith(f"{key}:") for one in findings for key in request.keys):
        return request
    # After "I hate olives", "Remove olives" is about a recipe.
    meant = (one for one in findings if bare != subject or one.statement.kind in ("identity", "person"))
    keys = [one.statement.key for one in meant if fold(one.thing) == fold(after(phrasing.mine, bare))]
    notes = (one.statement for one in findings if one.statement.kind == "note" and starts(phrasing.personal, bare))
    keys += [note.key for note in notes if mentions.opens_with(after(phrasing.mine, bare), note.text)]
    return _request(subject, keys, []) if keys else None


def stated(phrasing: Phrasing, subject: str) -> ForgetRequest | None:
    """The request, if `subject` is itself a statement: "I live in Leeds"."""
    findings = read(subject) or read(rewrite(phrasing.present, subject))
    if not findings:
        return None
    words = [finding.thing.strip(_QUOTES) for finding in findings if finding.thing]
    # An age or another short number would be found in much that has nothing to do with it.
    words = [word for word in words if not (word.isdigit() and len(word) < 4)]
    return _request(subject, (finding.statement.key for finding in findings), words)


def described(phrasing: Phrasing, subject: str) -> ForgetRequest | None:
    """The request for any other subject. Only its most telling words are looked for, since any one is enough."""
    if holds(phrasing.rule, subject) and (topic := topic_of(phrasing.grammar, subject)):
        return _request(subject, [f"instruction:{topic[0]}"], [])
    if quoted := whole(r"[\"“「『'‘](.+)[\"”」』'’]", subject):
        return _request(subject, [], [subject[slice(*quoted.span(1))]])
    runs = [run for _, run in split(phrasing.filler, subject.replace("’", "'")) if len(run) > 1]
    names = [
        match[0]
        for run in runs
        if (match := holds(r"(?-i:[A-Z][A-Za-z0-9-]+(?: [A-Z][A-Za-z0-9-]+)*)|\d[\d -]{4,}\d", run))
    ]
    longest = sorted(runs, key=lambda run: len(run.split()) if run.isascii() else len(run), reverse=True)[:1]
    return _request(subject, [], names or longest) if runs or ways_to_tell(subject) else None


def _of_relative(phrasing: Phrasing, subject: str, owner: dict[str, str], rest: str) -> ForgetRequest | None:
    grammar = phrasing.grammar
    key = f"person:{key_words(grammar, owner['who'])}"
    several = whole(grammar.several, owner["who"])
    if several and owner["called"]:
        key += f" {key_words(grammar, owner['called'])}"
    people = _covered(key)
    if not rest:
        return _request(subject, people, [owner["called"] or owner["who"]])
    if slot := _slot(phrasing, rest):
        keys = [key for key in _listed(slot.keys) if ":" not in key]
        if several and "name" in keys:
            return _request(subject, people, [])  # The name is part of every key of a friend's.
        words = [] if keys else [after(phrasing.mine, subject)]
        return _request(subject, (f"{person}:{key}" for person in people for key in keys), words)
    if not stated(phrasing, subject) and (one := _keyed(phrasing, subject, rest)):
        return replace(one, keys=tuple(f"{person}:{key}" for person in people for key in one.keys))
    return None


def _slot(phrasing: Phrasing, text: str) -> Slot | None:
    return next((slot for slot in phrasing.slots if text and whole(f"{slot.name}|{slot.question}", text)), None)


def _keyed(phrasing: Phrasing, subject: str, text: str) -> ForgetRequest | None:
    for pattern, key in phrasing.keyed:
        if (match := whole(pattern, text)) and not holds(phrasing.personal, text):
            parts = groups(match, text)
            thing = parts.get("v", "")
            parts["one"] = before(phrasing.grammar.plural, thing)
            key = key.format_map({name: key_words(phrasing.grammar, part) for name, part in parts.items()})
            return _request(subject, [key], [thing] if thing else [])
    return None


def _covered(key: str) -> list[str]:
    kind, _, who = key.partition(":")
    return [f"person:{other}" for other in COVERS[who]] if kind == "person" and who in COVERS else [key]


def _listed(items: str) -> list[str]:
    return items.split(",") if items else []


def _request(subject: str, keys: Iterable[str], words: Iterable[str]) -> ForgetRequest:
    return ForgetRequest("subject", subject, tuple(dict.fromkeys(keys)), tuple(dict.fromkeys(words)))
