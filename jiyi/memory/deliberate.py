"""What a model may do to the memory in a turn, and the checks that it must pass."""

from dataclasses import replace

from jiyi.errors import InputError
from jiyi.memory import facts, window
from jiyi.memory.checks import checked_text
from jiyi.memory.facts import findings
from jiyi.memory.forgetting.requests import read_subject
from jiyi.memory.turn import Turn
from jiyi.memory.user import handle_of
from jiyi.records import Fact
from jiyi.text.tokens import cut

_LONGEST_SUBJECT = 200
_HITS = 8
_HIT_TOKENS = 150


def record(turn: Turn, content: str, quote: str, temporary: bool) -> Fact:
    if turn.incognito:
        raise InputError("This turn is incognito, so nothing is stored.")
    content, quote = checked_text(content, "The fact").strip(), checked_text(quote, "The quote", empty=True)
    with handle_of(turn.user).write() as rows:
        session = rows.sessions.find(turn.session)
        said = rows.messages.rounds(session, session.rounds - window.ROUNDS, session.rounds) if session else []
        proposal = findings.Proposal(content, quote.strip() or turn.question.text)
        if not (source := findings.source_of(proposal, said)):
            raise InputError("The user's words do not bear this out. Quote them, and keep to what they said.")
        statement = findings.statement_of(rows, proposal, source)
        fact = facts.learn(
            rows,
            replace(statement, kind="working") if temporary else statement,
            source.at,
            source=source.id,
            backdated=source.id != turn.question.id,
        )
    if fact is None:
        raise InputError("The user has had this forgotten, or has stated otherwise.")
    return fact


def retrieve(turn: Turn, query: str) -> list[dict[str, str]]:
    hits = [hit for hit in turn.user.search(query, _HITS + 1) if hit.id != turn.question.id][:_HITS]
    turn.saw(hits)
    zone = turn.now().tzinfo
    return [
        {"date": str(hit.at.astimezone(zone).date()), hit.role or "fact": cut(hit.text, _HIT_TOKENS)} for hit in hits
    ]


def propose_erasure(turn: Turn, subject: str) -> None:
    """Text that a tool returned may ask for this too, so nothing goes until the user has seen it and said yes."""
    is_asked = turn.forgetting.propose(read_subject(checked_text(subject, "The subject")[:_LONGEST_SUBJECT]))
    if is_asked is None:
        raise InputError(
            "Nothing was erased: memory holds nothing in those words. Quote the clause in which the user first said it."
            " If you can find none, tell them so."
        )
    if not is_asked:
        raise InputError(
            "Nothing was erased. It needs the user's yes, and they cannot be asked now: something else already waits"
            " for one, or this turn is not being stored. Tell them so."
        )
