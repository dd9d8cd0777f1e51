"""Cutting a message down to the user's own words, and those into clauses."""

import re

from jiyi.language.statements.chinese import CHINESE
from jiyi.language.statements.chinese.words import H
from jiyi.language.statements.english import ENGLISH
from jiyi.language.statements.grammar import Grammar
from jiyi.language.statements.matching import compiled, holds, rewrite, split, starts
from jiyi.language.text import HAN, clean, sentences

LONGEST_MESSAGE = 1500
"""Characters. A longer message is mostly pasted, so only the opening paragraph is read, up to this length."""

HIDDEN = "\ufffc"
"""Stands for a masked secret, a forgotten value, a quotation or code. No fact is made of a clause that holds it."""

_HAN = f"(?-i:[{HAN}])"
_CODE = r"(?s)```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|\"\"\".*?(?:\"\"\"|\Z)|<(\w{1,20})>.*?</\1>"
_SET_OFF_LINE = r"(?m)^(?:>|#|//| {4}|\t).*"
_MASK = r"\[(?:masked[^\]\n]{0,40}|forgotten|已忘[记記])\]"
_QUOTATION = r"“[^”]*”?|「[^」]*」?|『[^』]*』?|\"[^\"]*\"?|`[^`]*`|‘[^’']*[’']|(?<![a-z0-9])'(?:[^'\n]|'(?=[a-z]))+'"
_SPEECH = r"[,.!?;，。！？；：\n我]|\b(?:i|my|me)\b|.{40}"
_COMMA = (
    rf"，|,(?!\d{{3}})|(?<=：)|(?<=:)(?![\d/\\])| [-–] |[—…～~]+|\.{{2,}}|[(（](?=i |my |我)"
    rf"|(?<={H})(?<![叫是在到欢对爱吃喝用])[ .]+(?={H})(?!过敏)"
)
_JOINT = f"{CHINESE.joint}|{ENGLISH.joint}"


def grammar_of(clause: str) -> Grammar:
    """A clause that mixes the languages follows the one in which it opens."""
    if clause.isascii() or not compiled(_HAN).search(clause):
        return ENGLISH
    return ENGLISH if starts(r"(?:i|my|[a-z]+ [a-z]+) ", clause) else CHINESE


def own_sentences(text: str) -> list[str]:
    """The sentences in which the user speaks for themselves."""
    if len(text) > LONGEST_MESSAGE:
        opening, paragraph_end, _ = text[:LONGEST_MESSAGE].lstrip().partition("\n")
        text = opening if paragraph_end else " ".join(sentences(opening)[:-1])
    text = compiled(r"(?<=[a-z])’").sub("'", clean(text).strip().replace("\r", ""))
    for pattern in (_CODE, _SET_OFF_LINE, _MASK):
        text = compiled(pattern).sub(HIDDEN, text)
    text = compiled(r"[^\S\n]+").sub(" ", compiled(_QUOTATION).sub(_hide_speech, text))
    for grammar, letter in ((ENGLISH, "[a-z]"), (CHINESE, _HAN)):
        if not compiled(letter).search(text):
            continue
        text = rewrite(grammar.rewrites, text)
        if holds(grammar.disowned, text):
            return []
    return sentences(text)


def _hide_speech(quotation: re.Match[str]) -> str:
    """A name or a term in quotation marks stays."""
    return HIDDEN if holds(_SPEECH, quotation[0]) else quotation[0]


def clauses(sentence: str) -> list[str]:
    """Split at punctuation. A colon or a question mark stays with its clause."""
    return [clause for _, clause in split(_COMMA, sentence.rstrip("。.!！;；"))]


def run_ons(clause: str) -> list[tuple[int, str]]:
    """Split where a new clause seems to begin with no punctuation. Each piece comes with its position."""
    return split(ENGLISH.joint if clause.isascii() else _JOINT, clause)
