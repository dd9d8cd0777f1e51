"""Whether what a model proposes came from the user. What their words mean is for the model to judge.

A fact may be put in other words than the user's: "Works at Ocado" for "first day at Ocado done". It must quote them,
its names and numbers must have been said, and what it is about must be found in what was said.
"""

import re
from dataclasses import dataclass
from datetime import date

from jiyi.memory.facts.reader import grammar_of
from jiyi.text import dates, fold, mentions
from jiyi.text.grammar import holds
from jiyi.text.own_words import SET_ASIDE, perhaps_own
from jiyi.text.redaction import without_marks
from jiyi.text.requests.quantities import numbers_in
from jiyi.text.words import codes_in, overlap, units

LONGEST_FACT = 300

_SHORT_FORM = 5  # letters
_SHORT_REPLY = 12  # words or characters
_FIGURES = re.compile(r"\d[\d,]*(?:\.\d+)?(?:k\b| ?[万千百亿]| (?:thousand|million)\b)?")
_TIME = re.compile(r"\b\d\d?\.[0-5]\d\b")  # 9.20 bears out 9:20
_WORD = re.compile(r"\w{2,}")
_YEAR = re.compile(r"(?:(?<=\bin )|(?<=\bsince )|(?<=\bof )|(?<=year ))20\d\d\b")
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
    """The talk around it, less what was pasted, and less the answer to it."""
    known: str = ""
    """Their facts. These lend names, as when the user says "she"."""
    replaced: str = ""
    """The facts that the new one replaces. They lend all their words."""
    answer: str = ""
    """The answer to it, unless that may retell a pasted text or a tool's result. It can show which fact is meant."""
    is_plain_talk: bool = False
    """The message tells something, and no pasted text or tool's result was at hand to put an idea to the model."""


def quotes(message: str, quote: str) -> bool:
    """Whether the sender said this for themselves."""
    quoted = _bare(quote)
    # A one-word answer, such as 对, can only be quoted whole.
    return any(
        quoted == words or (len(quoted) > 1 and quoted in words)
        for part in perhaps_own(message).split(SET_ASIDE)
        if (words := _bare(part))
    )


def supports(message: str, quote: str, fact: str, value: str = "", setting: Setting = Setting()) -> bool:
    """`value` is what the fact is about, if the model has said."""
    if not (is_fit(fact) and quotes(message, quote)):
        return False
    own, claim = perhaps_own(message), _undated(_SUBJECT.sub("", fold(fact)))
    said = f"{own}\n{setting.asked}\n{setting.related}\n{setting.replaced}"
    if not has_particulars(fact, said, setting.known) or _distorts(claim, own, quote):
        return False
    is_in_question = share(setting.replaced, f"{own}\n{setting.asked}\n{setting.answer}", quote)
    has_new_number = numbers_in(claim) & numbers_in(quote) - numbers_in(setting.replaced)
    is_told = setting.is_plain_talk or has_new_number or (is_in_question and share(claim, own, quote))
    # An update takes its words from the old fact: "it's the 10s now", or "off the blood thinners at last".
    if is_told and share(claim, setting.replaced):
        return True
    near = f"{own}\n{setting.asked}" if len(units(own)) <= _SHORT_REPLY else own
    if not (share(claim, near, quote) or is_in_question):
        return False
    is_named = any(word in fold(said) for name in _names(fact) for word in _WORD.findall(fold(name)))
    return is_named or is_about(fact, value, said, quote) or share(claim, said, quote) > 0.5


def is_about(fact: str, value: str, said: str, quote: str) -> bool:
    """Whether the value is the fact's, and was said."""
    return bool(value) and fold(value) in fold(fact) and is_said(value, said, quote)


def is_fit(fact: str) -> bool:
    """What was masked or forgotten is no fact."""
    return 0 < len(fact) <= LONGEST_FACT and without_marks(fact) == fact


def is_said(value: str, said: str, quote: str = "") -> bool:
    return share(value, said, quote) > 0.5 or fold(value) in fold(said)


def share(text: str, said: str, quote: str = "") -> float:
    """The share of a text's words that were said. In the quote, a word that starts alike will do."""
    own, seen = units(text), units(said)
    quoted = units(quote)
    return sum(word in seen or any(_are_kin(word, one) for one in quoted) for word in own) / len(own) if own else 0.0


def _are_kin(word: str, other: str) -> bool:
    """A short form shares three letters, as "veggie" does with "vegetarian". Two long words may be two drugs."""
    shorter = min(len(word), len(other))
    letters = 3 if shorter <= _SHORT_FORM else shorter - 1
    return word[:letters] == other[:letters] and word.isalpha()


def has_particulars(fact: str, said: str, known: str = "") -> bool:
    """Whether each name, code and number in a fact was said. A name may also be one that is `known`.

    A date is not looked for, since the model works it out from "yesterday".
    """
    seen = fold(f"{said}\n{known}")
    codes = (code for code in codes_in(fold(fact)) if not code[0].isdigit())
    words = (word for name in _names(fact) for word in _WORD.findall(fold(name)))
    # Only figures are looked for. "Has two cats" is worked out from "a second cat".
    amounts = (word for word in mentions.particulars(fact) - _names(fact) if not word.isascii())
    figures = numbers_in(" ; ".join([*_FIGURES.findall(_undated(fold(fact))), *amounts]))
    numbers = numbers_in(said) | numbers_in(" ".join(_TIME.findall(said)).replace(".", " "))
    return all(word in seen for word in (*words, *codes)) and figures - {0} <= numbers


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
    return {
        word
        for word in mentions.particulars(fact)
        if not (numbers_in(word) and (_FIGURES.search(word) or not word.isascii()))
    }


def _undated(folded: str) -> str:
    return _YEAR.sub(" ", dates.without_dates(folded, dates.periods(folded, date(2000, 1, 1))))


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(text))
