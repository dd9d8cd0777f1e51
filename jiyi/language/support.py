"""Whether a user's message bears out a fact that a model has put into words of its own."""

import re

from jiyi.language import mentions
from jiyi.language.own_words import SET_ASIDE, split_words
from jiyi.language.redaction import without_marks
from jiyi.language.statements.clauses import grammar_of, meant_sentences
from jiyi.language.statements.matching import holds
from jiyi.language.text import fold
from jiyi.language.words import terms

LONGEST_FACT = 200
_ENOUGH = 0.6
_SUBJECT = re.compile(r"\b(?:the )?user(?:'s)?\b|用户的?|^(?:is|has|likes|prefers|wants)\b")
_NEGATION = re.compile(r"n't\b|\b(?:not|cannot|no|never|dislikes?|hates?|stopped|quit|avoids?)\b|[不没别]|讨厌|戒")
_SOMEONE = re.compile(
    r"\bmy (?:\w+ )?(friend|colleague|coworker|boss|neighbou?r|wife|husband|partner|son|daughter|mother|mum|mom|father"
    r"|dad|sister|brother|roommate|client)\b|(同事|朋友|老板|邻居|室友|老婆|老公|儿子|女儿|妈|爸|姐|妹|哥|弟|客户)"
)
_SLOT_WORDS = {
    "name": re.compile(r"\b(?:name|call|go(?:es)? by|known as)|[名叫称]"),
    "city": re.compile(r"\b(?:liv(?:e|ing)|resid|mov(?:e|ing)|relocat|settl|based|home)|[住搬居家]|生活"),
}


def supports(message: str, quote: str, fact: str) -> bool:
    """The quote is the user's own assertion, and the fact says nothing that its sentences do not."""
    quoted = _bare(quote)
    if len(quoted) < 2 or not 0 < len(fact) <= LONGEST_FACT or without_marks(fact) != fact:
        return False
    if quoted not in _bare(message):
        return False
    passage = " ".join(
        one for one in _asserted(message) if overlap(quote, one) >= 0.5 or overlap(one, quote) >= _ENOUGH
    )
    seen, claim = fold(passage), _SUBJECT.sub("", fold(fact))
    clause = max(mentions.clauses(seen), key=lambda one: overlap(claim, one), default="")
    whose = _SOMEONE.search(clause)
    return (
        overlap(claim, passage) >= _ENOUGH
        and all(fold(word) in seen for word in mentions.particulars(fact) | set(re.findall(r"\d+", fact)))
        and bool(_NEGATION.search(claim)) == bool(_NEGATION.search(clause))
        and not (whose and whose.start() <= 2 and (whose[1] or whose[2]) not in claim)
    )


def names_slot(quote: str, key: str) -> bool:
    """Whether a quote says that it gives a `name` or a `city`. "I'm in Paris" does not."""
    return bool(_SLOT_WORDS[key].search(fold(quote)))


def is_lasting(message: str) -> bool:
    """Whether the sender's words ask for something beyond the next answer."""
    return any(holds(grammar_of(sentence).lasting, sentence) for sentence in _asserted(message))


def overlap(text: str, other: str) -> float:
    """The share of a text's words, or Chinese characters, that the other has too."""
    own = {term for term in terms(text) if term.isascii() or len(term) != 2}
    return len(own.intersection(terms(other))) / len(own) if own else 0.0


def _asserted(message: str) -> list[str]:
    """The clauses of the sender's own words, less questions and what is only supposed."""
    found = []
    for sentence in meant_sentences(split_words(message).own):
        grammar, kept = grammar_of(sentence), []
        for clause in mentions.clauses(sentence):
            if holds(grammar.doubt, clause):
                break
            if SET_ASIDE not in clause and not clause.endswith(("?", "？")) and not holds(grammar.question, clause):
                kept.append(clause)
        found.append(grammar.comma.join(kept))
    return found


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", fold(text))
