"""A turn that was under way, or waited for the store, while something in it was forgotten."""

from collections.abc import Sequence

from jiyi.memory.context import Context
from jiyi.memory.forgetting.erasure import Erasure
from jiyi.records import Hit, Message
from jiyi.store import Session, UserRows
from jiyi.text import fold, mentions
from jiyi.text.redaction import Redactor

_EVERYTHING, _SESSION, _VALUE = "everything\0", "session\0", "value\0"
_ROUND = "round\0{0.round}\0{0.session}"


def lost_since(context: Context, question: Message, rows: UserRows, session: Session) -> Redactor:
    """Blanks the words that the prompt held and the store holds no longer. Another process may have erased them."""
    shown: list[Message | Hit] = [question, *context.window, *(hit for hit in context.recalled if not hit.space)]
    then = "\n".join([*map(_text, shown), *(note.text for note in (*context.notes, *context.carried))])
    stored = rows.messages.get(item.id for item in shown).values()
    summaries = (one.summary for one in (rows.sessions.all() if context.carried else [session]))
    now = "\n".join([*map(_text, stored), *summaries, *(fact.text for fact in rows.facts.all(history=True))])
    words = mentions.wording(then) | mentions.characters(then) | mentions.particulars(then)
    kept = mentions.wording(now) | mentions.characters(now) | mentions.particulars(now)
    return Redactor(words - kept)


def tombstones(erasure: Erasure) -> list[str]:
    """By the digests of these, `forgotten_since` learns what another process has erased."""
    marks = [_EVERYTHING] * erasure.selection.everything + [_SESSION + name for name in erasure.sessions]
    marks += [_ROUND.format(message) for message in erasure.touched if message.session not in erasure.sessions]
    return marks + [_VALUE + fold(value) for value in erasure.values.values]


def has_lost_part(rows: UserRows, message: Message) -> bool:
    """Whether anything has been forgotten from this message's round."""
    return bool(rows.epoch) and rows.tombstones.holds(_ROUND.format(message))


def forgotten_since(rows: UserRows, session: str, said: Sequence[Message]) -> Redactor | None:
    """Blanks the values that were forgotten after a round was said. None if its session or its user was."""
    if not (has_tombstone := rows.tombstones.since(said[0].at)):
        return Redactor(())
    if has_tombstone(_EVERYTHING) or has_tombstone(_SESSION + session):
        return None
    return Redactor(
        run for message in said for run in mentions.runs(_text(message)) if has_tombstone(_VALUE + fold(run))
    )


def _text(item: Message | Hit) -> str:
    calls = item.tool_calls if isinstance(item, Message) else ()
    updates = item.updates if isinstance(item, Hit) else ()
    data = [*(call.args for call in calls), *item.metadata.values()]
    return "\n".join([item.text, *map(str, data), *(fact.text for fact in updates)])
