"""Reading traces. A trace names messages and facts by id, so that their text is stored, and forgotten, in one place."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from jiyi.memory.context import Context
from jiyi.records import Hit, Trace
from jiyi.store import Session, UserRows


def named(hits: Iterable[Hit]) -> list[dict[str, Any]]:
    """Hits as a trace holds them."""
    return [{"id": hit.id, "from": hit.role or "fact", "score": round(hit.score, 2)} for hit in hits]


def measured(context: Context, ms: float) -> dict[str, Any]:
    """A context as a trace holds it."""
    return {
        "ms": ms,
        "tokens": context.tokens,
        "rounds": len({message.round for message in context.window}),
        "facts": sum(note.label != "summary" for note in context.notes),
        "summary": bool(context.summary),
    }


def latest_traces(rows: UserRows, limit: int, session: Session | None) -> list[Trace]:
    """The newest first."""
    return with_texts(rows, rows.traces.latest(limit, session))


def with_texts(rows: UserRows, traces: list[Trace]) -> list[Trace]:
    """Fill the texts in. A recalled line that has been forgotten since is left out."""
    ids = [trace.message for trace in traces] + [hit["id"] for trace in traces for hit in trace.details["recalled"]]
    messages = rows.messages.get(ids)
    texts = {fact.id: fact.text for fact in rows.facts.all(history=True)}
    texts |= {message.id: message.text for message in messages.values()}

    def filled(trace: Trace) -> Trace:
        question, found = messages[trace.message], rows.sessions.find(trace.session)
        whole = rows.messages.rounds(found, question.round, question.round) if found else []
        answer = "" if trace.details.get("error") or len(whole) < 2 else whole[-1].text
        recalled = [{**hit, "text": texts[hit["id"]]} for hit in trace.details["recalled"] if hit["id"] in texts]
        return replace(trace, question=question.text, answer=answer, details={**trace.details, "recalled": recalled})

    return [filled(trace) for trace in traces]
