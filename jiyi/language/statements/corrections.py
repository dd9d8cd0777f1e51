"""Reading "sorry, I meant Cork" against the message that it corrects."""

from dataclasses import replace

from jiyi.language.own_words import SET_ASIDE, split_words
from jiyi.language.statements.clauses import grammar_of, meant_sentences
from jiyi.language.statements.grammar import Grammar
from jiyi.language.statements.matching import groups, holds, whole
from jiyi.language.statements.reader import read
from jiyi.language.statements.wording import Finding
from jiyi.language.text import fold
from jiyi.records import Statement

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
