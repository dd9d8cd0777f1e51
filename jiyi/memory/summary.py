"""A session's summary: the rounds that have left the window, or are about to, in a few lines."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from jiyi.memory import window
from jiyi.memory.archive import is_answered
from jiyi.memory.facts.speakers import speaker_of
from jiyi.memory.facts.statements import read_statements
from jiyi.memory.notes import Note
from jiyi.records import Message
from jiyi.store import Session, UserRows, UserStore
from jiyi.text import fold, sentences, words
from jiyi.text.own_words import SET_ASIDE, split_words
from jiyi.text.redaction import without_marks
from jiyi.text.tokens import count_tokens, cut
from jiyi.text.words import terms

# A summary with no model: the user's own sentences that will matter later, one a line.
# In a group chat a line opens with its speaker: "(Ann) I live in Leeds."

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
    if words.QUESTION.search(folded) or len(terms(without_marks(line))) < _FEWEST_TERMS:
        return _CHATTER, keys
    return (_OPEN_ITEM if words.OPEN_ITEM.search(folded) else _REMARK), keys


# When a summary is due, and writing it.

Writer = Callable[[str, str], str]
"""Asks a model: takes instructions and data, and returns its reply."""


class Written(str):
    """A writer's reply that also says what it cost, for the trace."""

    model: str
    tokens: tuple[int, int]
    """Those in and out."""
    is_estimated: bool


EVERY = 6
"""Rounds between summaries. The window holds more, which gives the summary time to arrive."""
TOKENS = 600
BACKLOG = 24
"""Rounds that may wait for a summary. Older ones, as in an imported session, are merged as extracts."""

_PAGE = 1000


@dataclass(frozen=True, slots=True)
class Batch:
    """The rounds that follow a session's summary, up to `last`."""

    session: Session
    messages: Sequence[Message]
    last: int


def is_due(session: Session) -> bool:
    return session.rounds - session.summarised >= EVERY


def next_batch(rows: UserRows, session: Session) -> Batch | None:
    last = min(session.rounds, session.summarised + BACKLOG)
    messages = rows.messages.rounds(session, session.summarised + 1, last)
    if last == session.rounds and not is_answered([message for message in messages if message.round == last]):
        last -= 1  # Its answer is on the way.
    batch = Batch(session, [message for message in messages if message.round <= last], last)
    return batch if last - session.summarised >= EVERY else None


def save(rows: UserRows, batch: Batch, summary: str) -> None:
    """Store a summary, or with none extracts, unless another has overtaken it."""
    session = rows.sessions.find(batch.session.name or "")
    if session and session.name and session.summarised == batch.session.summarised:
        text = cut(summary, TOKENS) or extend(session.summary, batch.messages, TOKENS)
        rows.sessions.update(session, summary=text, summarised=batch.last)


def of_extracts(rows: UserRows, session: Session) -> str:
    """A summary of the same rounds as the session's, that owes nothing to it."""
    return extend("", rows.messages.rounds(session, max(session.summarised - _PAGE, 0), session.summarised), TOKENS)


def catch_up(store: UserStore, name: str) -> None:
    """With no model, merge the rounds that are due as extracts."""
    _merge_extracts(store, name, next_batch)


def shrink_backlog(store: UserStore, name: str) -> None:
    _merge_extracts(store, name, _backlog)


def _backlog(rows: UserRows, session: Session) -> Batch | None:
    if session.rounds - session.summarised <= BACKLOG:
        return None
    last = min(session.summarised + _PAGE, session.rounds - window.ROUNDS)
    return Batch(session, rows.messages.rounds(session, session.summarised + 1, last), last)


def _merge_extracts(store: UserStore, name: str, choose: Callable[[UserRows, Session], Batch | None]) -> None:
    def read(rows: UserRows) -> tuple[int, Batch | None]:
        session = rows.sessions.find(name)
        return rows.epoch, choose(rows, session) if session else None

    while True:
        epoch, batch = store.read_retrying(read, ahead=lambda rows: rows.sessions.find(name))
        if batch is None:
            return
        text = extend(batch.session.summary, batch.messages, TOKENS)
        with store.write(create=False, durable=False) as rows:
            if rows.epoch == epoch:
                save(rows, batch, text)
