"""Rules that find what is worth remembering in a user's message, with no model.

A statement's key names its slot: a new value under a key replaces the old one and touches nothing else.

| Kind        | Keys                                                                                   |
|-------------|----------------------------------------------------------------------------------------|
| identity    | name, surname, city, hometown, age, birthday, job, employer, school, studies, speaks:X |
|             | address, phone, email                                                                  |
| preference  | preference:THING, favourite:TOPIC, diet, diet:RULE, habit:X, tool:X, taken:X           |
| safety      | allergy:THING, condition:X, medicine:X                                                 |
| person      | person:RELATION, and person:RELATION:KEY for any key above                             |
| instruction | instruction:TOPIC, or instruction:WORDS where the topic is not a known one             |
| project     | project:NAME, project:NAME:deadline, project:NAME:uses:X                               |
| decision    | decision:TOPIC, or decision:CHOICE where no topic is named                             |
| lesson      | lesson:TOOL:WORDS. Rules find none; see lessons.py                                     |
| note        | note:SLOT ("order number"), or note:WORDS                                              |
"""

from dataclasses import replace

from jiyi.memory.facts.reader import grammar_of, meant_sentences, read
from jiyi.memory.facts.triggers import may_state_fact
from jiyi.memory.facts.wording import Finding, instruction, key_words, note, topic_of
from jiyi.records import Fact, Statement
from jiyi.text import clean, fold
from jiyi.text.grammar import Grammar, after, groups, holds, starts, whole
from jiyi.text.once import once
from jiyi.text.own_words import LONGEST_MESSAGE, SET_ASIDE, speaks_of_a_text, split_words

_NAMING = {"preference", "allergy", "condition", "medicine", "habit", "tool", "taken", "speaks", "uses", "profile"}


def is_placed(fact: Fact | Statement) -> bool:
    """Whether it is in a slot that the rules know, and not just under its own words."""
    return not fact.key.startswith("note:")


def is_single(key: str) -> bool:
    """Whether a slot can take any value, as `employer` can. `allergy:peanut` names its own."""
    *groups, _ = key.split(":")
    return _NAMING.isdisjoint(groups) and groups[-1:] not in (["diet"], ["note"]) and groups[:1] != ["lesson"]


# Reading "sorry, I meant Cork" against the message that it corrects.

_LONGEST_CORRECTION = 120  # characters


def corrected(text: str, previous: str) -> list[Statement]:
    """What `previous` states once the correction in `text` is put into it. Empty if `text` is no correction."""
    if not previous or len(text) > _LONGEST_CORRECTION:
        return []
    if not holds(grammar_of(text).slip, text):
        return []
    text = " ".join(meant_sentences(text)).rstrip("。.!！")
    grammar = grammar_of(text)
    match = whole(grammar.correction, text)
    if not match or SET_ASIDE in text:
        return []
    parts = groups(match, text)
    previous = split_words(previous).own
    said = read(previous)
    wrong = _mistake(grammar, said, parts["v"], parts["old"] or parts["old_after"])
    if not wrong:
        return []
    known = [finding.statement for finding in said]
    reread = read(previous.replace(wrong.thing, parts["v"]))
    right = [replace(finding.statement, guessed=False) for finding in reread if finding.statement not in known]
    if right and all(statement.key != wrong.statement.key for statement in right):
        return [replace(wrong.statement, retracts=True), *right]
    return right


def _mistake(grammar: Grammar, said: list[Finding], new: str, old: str) -> Finding | None:
    """The finding that `new` replaces. Among several, None unless something points to one."""
    said = [finding for finding in said if finding.thing and not finding.statement.retracts]
    said = [finding for finding in said if finding.thing[0].isdigit() == new[0].isdigit()]
    if old:
        said = [finding for finding in said if fold(finding.thing) == fold(old)]
    if len(said) > 1:
        cities = [finding for finding in said if finding.statement.key == "city"]
        alike = [finding for finding in said if _alike(fold(finding.thing), fold(new))]
        said = cities if whole(grammar.known_place, new) else alike
    return said[0] if len(said) == 1 else None


def _alike(old: str, new: str) -> bool:
    """Whether one could be a slip for the other."""
    return 2 * len(set(old) & set(new)) >= len(set(old)) and (old[0] == new[0] or old[-1] == new[-1])


# The two ways in: a message, and a text that is given as a fact.


_OPENING = 20  # characters


def read_statements(text: str, previous: str = "") -> list[Statement]:
    """What the sender's own words say that is worth remembering, in order. `previous` is their message before."""
    text = split_words(text).own
    found = list(_stated(text))
    if any(one.guessed for one in found) and holds(grammar_of(text).slip, text[:_OPENING]):
        # "Sorry, I'm Dina" is no guess straight after "I'm Dana".
        mended = {finding.statement.key for finding in read(split_words(previous).own)}
        found = [replace(one, guessed=one.guessed and one.key not in mended) for one in found]
    found = [replace(one, guessed=True) if _may_be_quoted(one, text) else one for one in found]
    city = next((one for one in found if one.key == "city" and not one.guessed), None)
    if city and all(one.key != "address" for one in found) and holds(grammar_of(text).moved, text):
        found.append(replace(city, key="address", value="", retracts=True))
    return found or corrected(text, previous)


@once
def _stated(own: str) -> tuple[Statement, ...]:
    return tuple(finding.statement for finding in read(own)) if may_state_fact(own) else ()


def _may_be_quoted(statement: Statement, text: str) -> bool:
    """As in "My son wrote this. My name is Tim." Such a name or city replaces none."""
    return statement.key in ("name", "city") and speaks_of_a_text(text[: max(text.find(str(statement.value)), 0)])


def as_statement(text: str) -> Statement:
    """`text` as one statement: in the slot that the rules give it, or else as a note. It may lack a subject."""
    words = clean(text).strip().rstrip("。.!！")
    grammar = grammar_of(words)
    if len(words) > LONGEST_MESSAGE:
        key = key_words(grammar, words)
        return Statement("note", f"note:{key}", key, text)
    own = split_words(words).own
    found = [finding.statement for finding in read(own, about_user=True) if not finding.statement.retracts]
    if len(found) == 1:
        return replace(found[0], text=text, guessed=False)
    # Text that holds several facts fills no one's slot, but an allergy in it must still reach every prompt.
    kept = note(grammar, after(grammar.note_subject, words)).statement
    if any(statement.kind == "safety" for statement in found):
        kept = replace(kept, kind="safety")
    elif not found and starts(grammar.directive, words) and topic_of(grammar, words):
        kept = instruction(grammar, words).statement
    return replace(kept, text=text)
