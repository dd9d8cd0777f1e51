"""A summary with no model: the user's own sentences that will matter later, one a line.

In a group chat a line opens with its speaker: "(Ann) I live in Leeds."
"""

import re
from collections.abc import Iterable, Iterator

from jiyi.language import cues
from jiyi.language.own_words import SET_ASIDE, split_words
from jiyi.language.redaction import without_marks
from jiyi.language.statements import read_statements
from jiyi.language.text import fold, sentences
from jiyi.language.tokens import count_tokens, cut
from jiyi.language.words import terms
from jiyi.memory.notes import Note
from jiyi.memory.speakers import speaker_of
from jiyi.records import Message

_LINE_TOKENS = 80
_SENTENCES_PER_MESSAGE = 6
_FEWEST_TERMS = 3
_SPOKEN = re.compile(r"(?s)(\([^()]+\) )?(.*)")
_FACT, _OPEN_ITEM, _REMARK, _CHATTER = 3, 2, 1, 0


def extend(summary: str, messages: Iterable[Message], tokens: int) -> str:
    """Add extracts of new messages to a summary, and keep the lines that are worth most, in their order."""
    lines = [(line, *_weigh(line)) for line in summary.splitlines() if line.strip()]
    for message in messages:
        if message.role == "user":
            speaker = f"({re.sub('[()]', '', message.name or '')}) " if speaker_of(message.name) else ""
            for sentence in _own_sentences(message.text):
                line = cut(" ".join((speaker + sentence).split()), _LINE_TOKENS)
                if (weighed := _weigh(line))[0] > _CHATTER:
                    lines.append((line, *weighed))

    candidates, seen, settled = [], set(), set[str]()
    for position, (line, worth, keys) in reversed(list(enumerate(lines))):
        if line not in seen and not (keys and keys <= settled):  # else it is repeated or overtaken further on
            candidates.append((worth, position, line))
        seen.add(line)
        settled |= keys

    kept = []
    for _, position, line in sorted(candidates, reverse=True):
        if (size := count_tokens(Note("summary", line).line())) <= tokens:
            kept.append((position, line))
            tokens -= size
    return "\n".join(line for _, line in sorted(kept))


def _own_sentences(text: str) -> Iterator[str]:
    """The first sentences that the sender began. One that goes on in other words stays whole: "To do: call Ann"."""
    for sentence in sentences(split_words(text).own)[:_SENTENCES_PER_MESSAGE]:
        opening, goes_on, _ = sentence.partition(SET_ASIDE)
        if opening:
            start = text.find(opening)
            yield sentences(text[start : start + 1000])[0] if goes_on and start >= 0 else opening


def _weigh(line: str) -> tuple[int, frozenset[str]]:
    """What a line is worth, and the keys of the facts that it states, each after its speaker."""
    speaker, line = _SPOKEN.findall(line)[0]
    stated = read_statements(line)
    # A guess gets a key of its own, so that it overtakes no other line.
    if keys := frozenset(speaker + statement.key + (line if statement.guessed else "") for statement in stated):
        return _FACT, keys
    folded = fold(line)
    if cues.QUESTION.search(folded) or len(terms(without_marks(line))) < _FEWEST_TERMS:
        return _CHATTER, keys
    return (_OPEN_ITEM if cues.OPEN_ITEM.search(folded) else _REMARK), keys
