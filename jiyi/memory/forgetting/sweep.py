"""Taking an erasure out of every row."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from jiyi.language import mentions
from jiyi.language.redaction import Redactor, mark_for
from jiyi.language.statements import read_statements
from jiyi.memory import summary, window
from jiyi.memory.facts import epitaph
from jiyi.memory.forgetting.erasure import Erasure
from jiyi.memory.forgetting.outcome import Outcome
from jiyi.memory.forgetting.pending import forget_pending
from jiyi.memory.forgetting.plans import forget_plans
from jiyi.memory.forgetting.values import other_particulars, values_of, with_translations
from jiyi.records import Fact, Forgotten, Message
from jiyi.store import Transfers, UserRows
from jiyi.store.messages import message_number

Holder = Callable[[UserRows, Outcome], object]

HOLDERS: tuple[Holder, ...] = (forget_pending, forget_plans)
"""Whatever else keeps a user's text in the store. Each erases its own part, in the same transaction."""

_TELLING = 20
"""Characters. A shorter answer, such as "OK.", will be given again to other questions."""


def carry_out(rows: UserRows, erasure: Erasure, now: datetime) -> Outcome:
    redact = Redactor(with_translations(erasure.values))
    left = [kept for whole in erasure.rounds if (kept := [one for one in whole if one.id not in erasure.messages])]
    orphans = _orphans(rows, erasure, left)
    holding = (f for f in erasure.all_facts if redact.finds([f.key.partition(":")[2], f.text, f.value]))
    facts = {fact.id: fact for fact in (*erasure.facts.values(), *orphans, *holding)}
    kept_facts = [fact for fact in erasure.all_facts if fact.id not in facts]
    echoes = with_translations(v for fact in orphans for v in values_of(fact) | other_particulars(fact, kept_facts))

    changes = list(_rewordings(rows, erasure, left, redact, Redactor(echoes)))
    for _, after in changes:
        rows.messages.reword(after)
    rows.messages.delete(erasure.messages)
    rows.facts.delete(facts)

    touched = [*erasure.messages.values(), *(before for before, _ in changes)]
    places = {(message.session, message.round) for message in touched}
    outcome = Outcome(
        redact=Redactor(redact.values | echoes | {v for fact in erasure.facts.values() for v in values_of(fact)}),
        rounds={whole[0].id for whole in erasure.rounds if (whole[0].session, whole[0].round) in places},
        gone=set(erasure.messages),
        texts={message.text for message in erasure.messages.values() if message.text.strip()},
        sessions=erasure.sessions,
        everything=erasure.whole_user,
        counts=Forgotten(len(facts), len(touched)),
    )
    rows.traces.delete_for(outcome.rounds)
    rows.traces.reword(outcome.redact.within)
    _mend_sessions(rows, erasure, outcome, touched)
    for holder in HOLDERS:
        holder(rows, outcome)
    if rows.id and not erasure.for_age:
        said = [before.text for before, after in changes if before.text != after.text]
        said += (one.text for one in erasure.messages.values() if one.role == "user" or len(one.text) >= _TELLING)
        rows.graves.bury([*said, *map(epitaph, facts.values())], now)
    if erasure.whole_user:
        rows.forget_name()
    rows.new_epoch()
    return outcome


def reworded(messages: Sequence[Message], redact: Redactor, in_answers: Redactor | None = None) -> list[Message]:
    """A round with the values blanked. What a tool found out about a value goes whole: it may name it otherwise."""
    result, tainted = [], set()
    for message in messages:
        blank = redact if message.role == "user" or in_answers is None else in_answers
        calls = tuple(replace(call, args=blank.throughout(call.args)) for call in message.tool_calls)
        tainted |= {new.id for new, old in zip(calls, message.tool_calls, strict=True) if new.args != old.args}
        text = mark_for(messages[0].text) if message.tool_call_id in tainted else blank(message.text)
        name = message.name if message.role == "tool" else message.name and redact(message.name)
        result.append(replace(message, text=text, name=name, tool_calls=calls))
    return result


def _orphans(rows: UserRows, erasure: Erasure, left: list[list[Message]]) -> list[Fact]:
    """The facts that go with their source. One that the user has also said elsewhere gets that as its source."""
    orphans, times = [], {whole[0].at for whole in left}
    for fact in erasure.all_facts:
        if fact.source in erasure.messages and fact.id not in erasure.facts:
            may_be_repeated = fact.said_at != fact.since or fact.since in times
            again = _restatement(fact, left) if may_be_repeated and not erasure.for_age else None
            if again or erasure.for_age:
                rows.facts.update(fact, source=again and message_number(again.id))
            else:
                orphans.append(fact)
    return orphans


def _restatement(fact: Fact, rounds: list[list[Message]]) -> Message | None:
    value = Redactor(values_of(fact))
    for question, *_ in rounds:
        if question.role == "user" and value.finds(question.text):
            stated = read_statements(question.text)
            if any(epitaph(statement) == epitaph(fact) and not statement.retracts for statement in stated):
                return question
    return None


def _rewordings(
    rows: UserRows, erasure: Erasure, left: list[list[Message]], redact: Redactor, echoes: Redactor
) -> Iterator[tuple[Message, Message]]:
    """Each message that changes, before and after. The user's other words lose only what was asked for by name."""
    in_sight = _in_sight(rows, erasure)
    with_echoes = Redactor(redact.values | echoes.values)
    for whole in left:
        question = whole[0].text if whole[0].role == "user" else ""
        local = {value for message in whole for value in erasure.local.get(message.id, ())}
        everywhere = Redactor(redact.values | local) if local else redact
        in_answers = with_echoes
        if (seen := in_sight.get(whole[0].id)) or local or echoes.finds(question):
            asked = everywhere(question)
            repeated = mentions.wording(seen or "") - mentions.wording(asked)
            repeated |= {value for value in echoes.values if not Redactor([value]).finds(asked)}
            in_answers = Redactor(everywhere.values | repeated)
        if any(one.tool_calls or in_answers.finds(one.text) or everywhere.finds(one.name) for one in whole):
            pairs = zip(whole, reworded(whole, everywhere, in_answers), strict=True)
            yield from ((before, after) for before, after in pairs if before != after)


def _in_sight(rows: UserRows, erasure: Erasure) -> dict[str, str]:
    """For each round, by its first message, the erased words that the model had in its window or had recalled."""
    if not erasure.quoted:
        return {}
    seen: dict[str, list[str]] = {}
    for trace in Transfers(rows).traces():
        seen[trace.message] = [hit["id"] for hit in trace.details.get("recalled", ())]
    for position, whole in enumerate(erasure.rounds):
        near = erasure.rounds[max(position - window.ROUNDS, 0) : position + 1]
        ids = (message.id for other in near if other[0].session == whole[0].session for message in other)
        seen.setdefault(whole[0].id, []).extend(ids)
    return {first: "\n".join(filter(None, map(erasure.quoted.get, ids))) for first, ids in seen.items()}


def _mend_sessions(rows: UserRows, erasure: Erasure, outcome: Outcome, touched: Iterable[Message]) -> None:
    """A model's summary may retell erased words in its own. Unless it quotes the value, it is made anew of extracts."""
    first_touched: dict[str, int] = {}
    for message in touched:
        first_touched[message.session] = min(message.round, first_touched.get(message.session, message.round))
    for session in rows.sessions.all():
        if session.name in outcome.sessions:
            rows.sessions.forget(session)
            continue
        text = outcome.redact(session.summary)
        is_covered = first_touched.get(session.name or "", session.summarised + 1) <= session.summarised
        if is_covered and (text == session.summary or erasure.messages or erasure.quoted):
            text = summary.of_extracts(rows, session)
        if text != session.summary:
            rows.sessions.update(session, summary=text)
