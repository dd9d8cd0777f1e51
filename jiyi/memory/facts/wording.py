"""Making a statement's key, value and text from the words that were matched."""

import re
from dataclasses import dataclass, replace

from jiyi.records import Statement
from jiyi.text import compiled, fold, plain
from jiyi.text.grammar import Grammar, Rule, before, groups, holds, rewrite, split, whole


def other_keys(key: str) -> list[str]:
    """The keys under which the like with this key may stand in its other form."""
    if not (match := re.fullmatch(r"(.*preference:)([a-z]{2,})((?: .+)?)", key)):
        return []
    slot, verb, rest = match.groups()
    stem = verb.removesuffix("ing")
    gerunds = [f"{verb}ing", f"{verb.removesuffix('e')}ing", f"{verb}{verb[-1]}ing"]
    return [f"{slot}{form}{rest}" for form in dict.fromkeys([stem, f"{stem}e", stem[:-1]] if stem != verb else gerunds)]


def names_activity(key: str, text: str) -> bool:
    """Whether a like is of doing something. "Likes fish" is not, and so is no form of "Likes fishing"."""
    word = key.rpartition(":")[2].partition(" ")[0]
    return word.endswith("ing") or f" to {word}" in text.lower()


# Keys, values and texts.

_QUOTES = "\"'`“”‘「」『』《》 "
_LONGEST_ITEM = 3  # words; "and" between longer stretches seldom makes a list


@dataclass(frozen=True, slots=True)
class Person:
    """Whom a clause is about: the user, or someone in this relation to them."""

    relation: str = ""
    name: str = ""


USER = Person()


@dataclass(frozen=True, slots=True)
class Finding:
    """A statement, and the words of the message that a correction would replace."""

    statement: Statement
    thing: str = ""


def key_words(grammar: Grammar, text: str) -> str:
    """The form that `text` takes in a key."""
    folded = fold(text)
    words = " ".join(re.findall(r"\w[\w+#]*", compiled(grammar.key_noise).sub("", folded) or folded)) or folded
    return grammar.synonyms.get(words, words)


def findings(grammar: Grammar, rule: Rule, match: re.Match[str], said: str, person: Person) -> list[Finding]:
    """What a rule's match states: nothing if it is vetoed, and several things if it holds a list."""
    parts = groups(match, said)
    thing = parts.get("v", "")
    if rule.veto and holds(rule.veto, thing):
        return []
    items = [item for _, item in split(grammar.list_separator, thing)] if rule.each else []
    if len(items) < 2 or any(len(item.split()) > _LONGEST_ITEM for item in items):
        found = _finding(grammar, rule, {**parts, "said": said, "v": thing.strip(_QUOTES)}, person)
        return [found, *_beside(grammar, parts, person)]
    head, tail = said[: match.start("v")], said[match.end("v") :]
    return [
        _finding(grammar, rule, {**parts, "said": head + item + tail, "v": item.strip(_QUOTES)}, person)
        for item in items
    ]


def _beside(grammar: Grammar, parts: dict[str, str], person: Person) -> list[Finding]:
    """The employer in "a nurse at Mercy" is a fact of its own, so that it can change or be forgotten alone."""
    return [
        _finding(grammar, Rule("identity", key, "", text), {"v": parts[key]}, person)
        for key, text in grammar.beside.items()
        if parts.get(key)
    ]


def _finding(grammar: Grammar, rule: Rule, parts: dict[str, str], person: Person) -> Finding:
    thing = parts["v"]
    parts = {**parts, "one": before(grammar.plural, thing)}
    if rule.key in ("name", "city") and "said" in parts and thing.islower() and thing.isascii():
        parts = {**parts, "v": thing.title(), "said": parts["said"].replace(thing, thing.title())}
    kind, value, text = rule.kind, rule.value.format_map(parts), rule.text.format_map(parts)
    key = rule.key.format_map({name: key_words(grammar, parts[name]) for name in re.findall(r"{(\w+)", rule.key)})
    if person != USER:
        kind, key = "person", _key_for(grammar, person, key, value)
        if not parts.get("who"):
            text = grammar.about_other.format(who=f"{person.relation}{_spaced(person.name)}", text=text)
    return Finding(Statement(kind, key.rstrip(":"), value, retell(grammar, text), rule.retracts), thing)


def _spaced(name: str) -> str:
    return f" {name}" if name and name.isascii() else name


def _key_for(grammar: Grammar, person: Person, key: str, value: str) -> str:
    who = key_words(grammar, person.relation)
    if whole(grammar.several, person.relation):
        who += " " + key_words(grammar, person.name or value)
    return f"person:{who.strip()}:{key}"


def retell(grammar: Grammar, text: str) -> str:
    """The user's words as a fact's text."""
    text = rewrite(grammar.about_user, text)
    return text[:1].upper() + text[1:] if grammar.comma.isascii() and text.partition(" ")[0].islower() else text


def topic_of(grammar: Grammar, instruction: str) -> tuple[str, str] | None:
    """What an instruction is about, and the words that show it."""
    seen = plain(instruction)
    for topic, pattern in grammar.topics.items():
        if match := compiled(pattern).search(seen):
            return topic, instruction[match.start() : match.end()]
    return None


def instruction(grammar: Grammar, text: str) -> Finding:
    topic, words = topic_of(grammar, text) or (key_words(grammar, text), "")
    # Two wordings of one wish get one value, and so merge.
    value = f"{topic}: {fold(words)}" if words and not holds(grammar.negation, text) else text
    shown = text[:1].upper() + text[1:]
    return Finding(Statement("instruction", f"instruction:{topic}", value, shown), words)


def note(grammar: Grammar, text: str) -> Finding:
    told = retell(grammar, text)
    if match := whole(grammar.note_slot, told):
        parts = groups(match, told)
        return Finding(Statement("note", f"note:{key_words(grammar, parts['slot'])}", parts["v"], told), parts["v"])
    return Finding(Statement("note", f"note:{key_words(grammar, told)}", " ".join(text.split()), told))


# Giving a value back the spelling that the user typed, since that is what forgetting must find in stored text.

_PREFERENCE = "preference:"
_CONTRACTED = {"not": "n\\W?t", "is": "s", "am": "m", "have": "ve", "are": "re", "would": "d", "will": "ll"}


def as_typed(finding: Finding, message: str) -> Finding:
    """The rules read "St. Louis" as "St Louis" and "don't" as "do not", and a key drops the hyphen of "sci-fi"."""
    statement = finding.statement
    head, is_preference, thing = statement.key.partition(_PREFERENCE)
    if is_preference and thing not in fold(message):
        typed = _found(thing, message) or _found(finding.thing, message) or thing
        return replace(finding, statement=replace(statement, key=head + _PREFERENCE + fold(typed)))
    if is_preference or statement.kind == "instruction" or statement.value.lower() in message.lower():
        return finding
    typed = _found(statement.value, message)
    if not typed:
        return finding
    text = statement.text.replace(statement.value, typed)
    return replace(finding, statement=replace(statement, value=typed, text=text))


def _found(value: str, message: str) -> str:
    words = re.findall(r"\w[\w+#]*", plain(value).lower())
    match = re.search(r"\W{0,3}".join(map(_either, words)), plain(message), re.IGNORECASE)
    return message[slice(*match.span())] if match else ""


def _either(word: str) -> str:
    return f"(?:{word}|{_CONTRACTED[word]})" if word in _CONTRACTED else re.escape(word)
