"""Cutting the user's own words into sentences, and those into clauses."""

from jiyi.language.own_words import SET_ASIDE
from jiyi.language.statements.chinese import CHINESE
from jiyi.language.statements.chinese.words import H
from jiyi.language.statements.english import ENGLISH
from jiyi.language.statements.grammar import Grammar
from jiyi.language.statements.matching import compiled, holds, rewrite, split, starts
from jiyi.language.text import HAN, sentences

_HAN = f"(?-i:[{HAN}])"
_MASK = r"\[(?:masked[^\]\n]{0,40}|forgotten|已忘[记記])\]"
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


def meant_sentences(own: str) -> list[str]:
    """Own words as the rules read them, or nothing if they are a joke. A mask is set aside, and so gives no fact."""
    text = compiled(r"(?<=[a-z])’").sub("'", compiled(_MASK).sub(SET_ASIDE, own))
    text = compiled(r"[^\S\n]+").sub(" ", text)
    for grammar, letter in ((ENGLISH, "[a-z]"), (CHINESE, _HAN)):
        if not compiled(letter).search(text):
            continue
        text = rewrite(grammar.rewrites, text)
        if holds(grammar.joke, text):
            return []
    return sentences(text)


def clauses(sentence: str) -> list[str]:
    """Split at punctuation. A colon or a question mark stays with its clause."""
    return [clause for _, clause in split(_COMMA, sentence.rstrip("。.!！;；"))]


def run_ons(clause: str) -> list[tuple[int, str]]:
    """Split where a new clause seems to begin with no punctuation. Each piece comes with its position."""
    return split(ENGLISH.joint if clause.isascii() else _JOINT, clause)
