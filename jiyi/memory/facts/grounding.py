"""Whether what a model proposes came from the user. What their words mean is for the model to judge.

A fact may be put in other words than the user's: "Works at Ocado" for "first day at Ocado done". It must quote them,
its names and numbers must have been said, and what it is about must be found in what was said.
"""

import re
from dataclasses import dataclass

from jiyi.memory.facts.reader import grammar_of
from jiyi.text import dates, fold, mentions
from jiyi.text.grammar import holds
from jiyi.text.own_words import SET_ASIDE, split_words
from jiyi.text.redaction import without_marks
from jiyi.text.words import codes_in, overlap, units

LONGEST_FACT = 300

_KIN = 3  # letters: "veggie" bears out "vegetarian"
_SHORT_REPLY = 12  # words or characters
_NUMBER = re.compile(r"\d+(?:[,.]\d+)*")
_SUBJECT = re.compile(r"\b(?:the )?user(?:'s)?\b|用户的?")
_NEGATION = re.compile(r"\w*n't\b|\b(?:not|cannot|no|never|dislikes?|hates?|stopped|quit|avoids?)\b|[不没别]|讨厌|戒")
_SOMEONE = re.compile(
    r"\b(?:friend|colleague|coworker|boss|neighbou?r|wife|husband|partner|son|daughter|mother|mum|mom|father"
    r"|dad|sister|brother|roommate|client)\b|同事|朋友|老板|邻居|室友|老婆|老公|儿子|女儿|妈|爸|姐|妹|哥|弟|客户"
)


@dataclass(frozen=True, slots=True)
class Setting:
    """What the user's message may lean on."""

    asked: str = ""
    """The assistant's words before it, as when the user says "the second one"."""
    related: str = ""
    """Their own words in the messages around it, and the facts that the new one replaces, with its own days."""
    known: str = ""
    """Their other facts. These lend names, as when the user says "she"."""


def quotes(message: str, quote: str) -> bool:
    """Whether the sender said this for themselves."""
    quoted = _bare(quote)
    # A one-word answer, such as 对, can only be quoted whole.
    return any(
        quoted == words or (len(quoted) > 1 and quoted in words)
        for part in split_words(message).own.split(SET_ASIDE)
        if (words := _bare(part))
    )


def supports(message: str, quote: str, fact: str, value: str = "", setting: Setting = Setting()) -> bool:
    """`value` is what the fact is about, if the model has said."""
    if not (is_fit(fact) and quotes(message, quote)):
        return False
    own, claim = split_words(message).own, _SUBJECT.sub("", fold(fact))
    near = f"{own}\n{setting.asked}" if len(units(own)) <= _SHORT_REPLY else own
    said = f"{own}\n{setting.asked}\n{setting.related}"
    if not (has_particulars(fact, said, setting.known) and share(claim, near, quote)) or _distorts(claim, own, quote):
        return False
    if value and fold(value) in claim and is_said(value, said, quote):
        return True
    return any(fold(name) in fold(said) for name in _names(fact)) or share(claim, said, quote) > 0.5


def is_fit(fact: str) -> bool:
    """What was masked or forgotten is no fact."""
    return 0 < len(fact) <= LONGEST_FACT and without_marks(fact) == fact


def is_said(value: str, said: str, quote: str = "") -> bool:
    return share(value, said, quote) > 0.5 or fold(value) in fold(said)


def share(text: str, said: str, quote: str = "") -> float:
    """The share of a text's words that were said. In the quote, a word that starts alike will do."""
    own, seen = units(text), units(said)
    kin = {word[:_KIN] for word in units(quote) if word.isalpha()}
    return sum(word in seen or (word.isalpha() and word[:_KIN] in kin) for word in own) / len(own) if own else 0.0


def has_particulars(fact: str, said: str, known: str = "") -> bool:
    """Whether each name, code and number in a fact was said. A name may also be one that is `known`."""
    seen = fold(f"{said}\n{known}")
    codes = (code for code in codes_in(fold(fact)) if not code[0].isdigit())
    words = (word for name in _names(fact) for word in fold(name).split())
    return all(word in seen for word in (*words, *codes)) and _numbers(fact) <= _numbers(said) | dates.counts(said)


def stance_of(text: str) -> tuple[bool, frozenset[str]]:
    """Whether a text denies, and which of the user's people it speaks of."""
    return bool(_NEGATION.search(fold(text))), frozenset(_SOMEONE.findall(fold(text)))


def _distorts(claim: str, own: str, quote: str) -> bool:
    """Whether the fact is the quoted clause word for word, less its "not", its "if", its question or its "my sister".

    That takes no judging of meaning, and it is how a small model goes wrong.
    """
    for clause in mentions.clauses(fold(own)):
        grammar = grammar_of(clause)
        rest = _SOMEONE.sub(" ", _NEGATION.sub(" ", clause))
        if overlap(quote, clause) < 1 or units(rest) != units(_SOMEONE.sub(" ", _NEGATION.sub(" ", claim))):
            continue
        is_unsure = holds(grammar.doubt, clause) or holds(grammar.question, clause) or " would " in clause
        (is_denied, people), (denies, names) = stance_of(clause), stance_of(claim)
        return bool(is_unsure and not holds(grammar.doubt, claim)) or is_denied != denies or not people <= names
    return False


def _names(fact: str) -> set[str]:
    return {word for word in mentions.particulars(fact) if not any(map(str.isdigit, word))}


def _numbers(text: str) -> set[str]:
    """By their leading digits, so that 98k bears out 98,000."""
    return {re.sub(r"\D", "", number).strip("0") for number in _NUMBER.findall(fold(text))} - {""}


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(text))
