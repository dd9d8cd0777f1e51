"""A session's summary: the rounds that have left the window, or are about to, in a few lines."""

import json
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from jiyi.errors import ModelError
from jiyi.language.prompts import prompt
from jiyi.language.reasoning import without_reasoning
from jiyi.language.text import clean
from jiyi.language.tokens import cut
from jiyi.memory import extracts, window
from jiyi.memory.archive import is_answered
from jiyi.records import Message
from jiyi.store import Session, UserStore

Writer = Callable[[str, str], str]
"""Asks a model: takes instructions and data, and returns its reply."""

EVERY = 6
"""Rounds between summaries. The two more that the window holds give the summary time to arrive."""
TOKENS = 600
BACKLOG = 24
"""Rounds that may wait for a summary. Older ones, as in an imported session, are merged as extracts."""

_CALL_TOKENS = 3000
"""What one call is given of its rounds: little enough for a local model's small context."""
_CLAIM = timedelta(minutes=5)


def is_due(session: Session) -> bool:
    return session.rounds - session.summarised >= EVERY


def write(summary: str, messages: Sequence[Message], writer: Writer | None) -> str:
    """Merge messages into a summary."""
    if writer is None:
        return extracts.extend(summary, messages, TOKENS)
    spoken = [message for message in messages if message.role != "tool" and message.text]
    each = max(_CALL_TOKENS // max(len(spoken), 1), 20)
    data = {"summary": summary, "new_rounds": [{message.role: cut(message.text, each)} for message in spoken]}
    written = without_reasoning(clean(writer(prompt("summary"), json.dumps(data, ensure_ascii=False))))
    if not written:
        raise ModelError("The model's summary was empty.")
    return cut(written, TOKENS)


def catch_up(store: UserStore, name: str, writer: Writer | None, clock: Callable[[], datetime]) -> None:
    """Merge every batch of rounds that is due. A failure changes nothing, so the next try covers the same rounds."""
    shrink_backlog(store, name)
    while _merge_batch(store, name, writer, clock()):
        pass


def shrink_backlog(store: UserStore, name: str) -> None:
    while True:
        with store.read() as rows:
            session = rows.sessions.find(name)
            if session is None or session.rounds - session.summarised <= BACKLOG:
                return
            last = min(session.summarised + 1000, session.rounds - window.ROUNDS)
            messages = rows.messages.rounds(session, session.summarised + 1, last)
        _save(store, name, session, rows.epoch, write(session.summary, messages, None), last)


def _merge_batch(store: UserStore, name: str, writer: Writer | None, now: datetime) -> bool:
    with store.write(create=False, durable=False) as rows:
        session = rows.sessions.find(name)
        # A claim further ahead than any could be was made before the clock went back.
        if session is None or not is_due(session) or now < (session.claimed_until or now) <= now + 2 * _CLAIM:
            return False
        last = min(session.rounds, session.summarised + window.ROUNDS)
        messages = rows.messages.rounds(session, session.summarised + 1, last)
        if last == session.rounds and not is_answered([message for message in messages if message.round == last]):
            last -= 1  # Its answer is on the way.
            messages = [message for message in messages if message.round <= last]
        if last - session.summarised < EVERY:
            return False
        rows.sessions.update(session, claimed_until=now + _CLAIM)
    try:
        summary = write(session.summary, messages, writer)
    except Exception:
        _save(store, name, session, rows.epoch, session.summary, session.summarised)
        raise
    return _save(store, name, session, rows.epoch, summary, last) - last >= EVERY


def _save(store: UserStore, name: str, before: Session, epoch: int, summary: str, last: int) -> int:
    """Store a summary, unless what it was made from has been forgotten or overtaken. Return the session's rounds."""
    with store.write(create=False, durable=False) as rows:
        session = rows.sessions.find(name)
        if session is None:
            return 0
        current = rows.epoch == epoch and session.summarised == before.summarised
        rows.sessions.update(
            session, claimed_until=None, **({"summary": summary, "summarised": last} if current else {})
        )
        return session.rounds
