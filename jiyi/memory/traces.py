"""Recording and reading traces.

A trace names messages and facts by id, so that their text is stored, and forgotten, in one place.
"""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from jiyi.memory.context import Context
from jiyi.memory.secrets import Masker
from jiyi.memory.summary import Written
from jiyi.records import Hit, ToolCall, Trace
from jiyi.store import Session, UserRows
from jiyi.text.tokens import cut

OWN = "jiyi"
"""Stands for the model's name in a step that code made."""

_PLAIN = {"recalled", "carried", "steps", "context", "ms"}
"""With no tool calls, these parts of a trace hold only ids and figures."""
_RESULT_TOKENS = 200


class Recorder:
    """Collects one turn's trace. Each `started` is a reading of `time.perf_counter`."""

    def __init__(self) -> None:
        self.started = time.perf_counter()
        self._details: dict[str, Any] = {"recalled": [], "steps": []}
        self._tool_ms: dict[str, float] = {}

    def recalled(self, context: Context, started: float) -> None:
        self._details["recalled"] = named(context.recalled)
        self._details["context"] = {
            "ms": _ms_since(started),
            "tokens": context.tokens,
            "rounds": len({message.round for message in context.window}),
            "facts": sum(note.label != "summary" for note in context.notes),
            "summary": bool(context.summary),
        }
        if context.carried:
            self._details["carried"] = len(context.carried)

    def model_call(
        self,
        model: str,
        started: float,
        tokens: tuple[int, int],
        calls: Sequence[ToolCall] = (),
        *,
        estimated: bool = False,
        for_plan: bool = False,
    ) -> None:
        """`tokens` are those in and out, and `calls` the tool calls that it asked for."""
        step = _step(model, started, tokens, calls, estimated)
        self._details["steps"].append(step | ({"for_plan": True} if for_plan else {}))

    def tool_call(self, id: str | None, started: float) -> None:
        self._tool_ms[id or ""] = _ms_since(started)

    def plan(self, traced: dict[str, Any]) -> None:
        self._details["plan"] = traced

    def finished(
        self, made: Sequence[ToolCall], error: str | None, warnings: list[str], masker: Masker, *, is_withheld: bool
    ) -> dict[str, Any]:
        """The trace as it may be stored: with the calls' results, and with no secret."""
        details: dict[str, Any] = self._details | {"ms": _ms_since(self.started)}
        asked = [call for step in details["steps"] for call in step["calls"]]
        # A run that was resumed in another process recorded only its last calls.
        for call, outcome in zip(reversed(asked), reversed(made), strict=False):
            result = outcome.result and cut(masker.text(outcome.result), _RESULT_TOKENS)  # Half a secret would pass.
            call |= {"ms": self._tool_ms.get(outcome.id), "result": result}
        details |= {name: value for name, value in (("error", error), ("warnings", warnings)) if value}
        if is_withheld:
            details = {name: value for name, value in details.items() if name != "plan"} | {"steps": []}
        return masker.within(details) if asked or details.keys() - _PLAIN else details


def add_background_call(
    rows: UserRows, message_id: str, reply: Written, started: float, now: datetime
) -> dict[str, Any]:
    """As a last step in the trace of that message's turn. One that was added, and had no turn, gets a trace for it."""
    step = _step(reply.model, started, reply.tokens, (), reply.is_estimated) | {"background": True}
    if not rows.traces.extend(message_id, lambda details: {**details, "steps": [*details["steps"], step]}):
        message = rows.messages.get([message_id]).get(message_id)
        if message and (session := rows.sessions.find(message.session)):
            rows.traces.add(session, message_id, now, {"recalled": [], "steps": [step], "ms": 0.0})
    return step


def _step(
    model: str, started: float, tokens: tuple[int, int], calls: Sequence[ToolCall], estimated: bool
) -> dict[str, Any]:
    cost = {"ms": _ms_since(started), "tokens_in": tokens[0], "tokens_out": tokens[1], "estimated": estimated}
    return {"model": model, **cost, "calls": [{"id": call.id, "name": call.name, "args": call.args} for call in calls]}


def _ms_since(started: float) -> float:
    return round((time.perf_counter() - started) * 1000, 1)


def named(hits: Iterable[Hit]) -> list[dict[str, Any]]:
    """Hits as a trace holds them."""
    return [
        {"id": hit.id, "from": hit.role or "fact", "score": round(hit.score, 2)}
        | ({"space": hit.space} if hit.space else {})
        for hit in hits
    ]


def latest_traces(rows: UserRows, limit: int, session: Session | None) -> list[Trace]:
    """The newest first."""
    return with_texts(rows, rows.traces.latest(limit, session))


def with_texts(rows: UserRows, traces: list[Trace]) -> list[Trace]:
    """Fill the texts in. A recalled line that has been forgotten since is left out.

    A space's line has only its id: whoever reads a user's traces may have no right to that space.
    """
    ids = [trace.message for trace in traces] + [hit["id"] for trace in traces for hit in trace.details["recalled"]]
    messages = rows.messages.get(ids)
    texts = {fact.id: fact.text for fact in rows.facts.get(ids).values()}
    texts |= {message.id: message.text for message in messages.values()}

    def filled(trace: Trace) -> Trace:
        question, found = messages[trace.message], rows.sessions.find(trace.session)
        whole = rows.messages.rounds(found, question.round, question.round) if found else []
        answer = "" if trace.details.get("error") or len(whole) < 2 else whole[-1].text
        lines = (hit for hit in trace.details["recalled"] if hit["id"] in texts or "space" in hit)
        recalled = [{**hit, "text": texts.get(hit["id"], "")} for hit in lines]
        return replace(trace, question=question.text, answer=answer, details={**trace.details, "recalled": recalled})

    return [filled(trace) for trace in traces]
