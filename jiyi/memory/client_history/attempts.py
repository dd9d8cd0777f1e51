"""Which of a question's answers stands. The client's history decides, and may decide otherwise later.

Every answer stays in the archive, where forgetting reaches it. So the client's copy only serves to choose among them.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from jiyi.memory.archive import Round
from jiyi.records import Message
from jiyi.store import Session, UserRows
from jiyi.store.messages import message_number
from jiyi.text import sentences
from jiyi.text.words import terms

Marks = dict[str, bool]
"""Changes to make: by the id of an assistant's message, whether it is now discarded."""

_SUMMARY_REACH = 200
"""Rounds that are read to see whether a word of the summary has another source than a discarded answer."""


def is_contested(stored: Round) -> bool:
    """Whether there is anything to choose. An attempt begins where the assistant follows itself."""
    return any(after.is_discarded or before.role == after.role == "assistant" for before, after in pairwise(stored))


def keeping(stored: Round, sent: Sequence[Message]) -> Marks:
    """The marks that leave standing those of a round's replies of which `sent` holds a copy."""
    replies = [message for message in stored if message.role == "assistant"]
    copies = [message for message in sent if message.role == "assistant"]
    answers = _answers(replies, copies[-1]) if copies and not copies[-1].tool_calls else []
    kept = {answer.id for answer in answers}
    end = message_number((answers or stored)[-1].id)
    for copy in filter(_call_ids, copies):
        # Some providers use the same call id every time, so the arguments and the place count too.
        alike = [
            (reply.tool_calls == copy.tool_calls, message_number(reply.id) <= end, position)
            for position, reply in enumerate(replies)
            if reply.id not in kept and _call_ids(reply) == _call_ids(copy)
        ]
        kept |= {replies[max(alike)[-1]].id} if alike else set()
    if answers and not any(map(_call_ids, copies)):  # Many clients keep no tool calls in their history.
        kept |= _leading_to(stored, answers[0])
    return {reply.id: reply.id not in kept for reply in replies if reply.is_discarded == (reply.id in kept)}


def apply(rows: UserRows, marks: Mapping[str, bool]) -> None:
    marked = rows.messages.get(marks).values()
    for message in marked:
        rows.messages.set_discarded(message.id, marks[message.id])
    for name in {message.session for message in marked}:
        if session := rows.sessions.find(name):
            covered = [one for one in marked if one.session == name and one.round <= session.summarised]
            if covered:
                summary = _summary_without(rows, session, [one for one in covered if marks[one.id]])
                rows.sessions.update(session, summary=summary, summarised=min(one.round for one in covered) - 1)
    if marked:
        rows.new_epoch()  # The index in memory and a summary that is being written still hold the old answer.


def _answers(replies: Sequence[Message], copy: Message) -> list[Message]:
    """The answer most like the copy, which may have been stopped early, or hold what has been forgotten since.

    An answer that the model was asked to continue is stored in parts, and comes back as one.
    """
    sent, sent_terms = _squeezed(copy), set(terms(copy.text))
    answers = [reply for reply in replies if not reply.tool_calls]

    def likeness(answer: Message) -> tuple[bool, bool, float, bool]:
        text, own = _squeezed(answer), set(terms(answer.text))
        shared = len(own & sent_terms) / max(len(own | sent_terms), 1)
        return text == sent, text.startswith(sent), shared, not answer.is_discarded

    parts, rest = [], sent
    for answer in answers if sent not in map(_squeezed, answers) else ():
        if rest.startswith(text := _squeezed(answer)):
            parts.append(answer)
            rest = rest[len(text) :]
    return parts if parts and not rest else sorted(answers, key=likeness)[-1:]


def _leading_to(stored: Round, answer: Message) -> set[str]:
    """The ids of the tool calls that the answer followed."""
    steps: set[str] = set()
    for before, after in pairwise(stored[: stored.index(answer) + 1]):
        if before.role == after.role == "assistant":
            steps = set()
        steps |= {after.id} if after.tool_calls else set()
    return steps


def _summary_without(rows: UserRows, session: Session, discarded: Sequence[Message]) -> str:
    """The summary less each sentence with a word that only the discarded answers can have given it."""
    suspect = set(terms(session.summary)) & {term for message in discarded for term in terms(message.text)}
    said = rows.messages.rounds(session, session.summarised - _SUMMARY_REACH, session.summarised) if suspect else []
    for message in said:
        if suspect and not message.is_discarded and message.role != "tool":
            suspect -= set(terms(message.text))
    if not suspect:
        return session.summary
    lines = (
        " ".join(s for s in sentences(line) if suspect.isdisjoint(terms(s))) for line in session.summary.split("\n")
    )
    return "\n".join(filter(None, lines))


def _call_ids(message: Message) -> list[str]:
    return [call.id for call in message.tool_calls]


def _squeezed(message: Message) -> str:
    return "".join(message.text.split())
