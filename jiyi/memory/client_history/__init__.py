"""A client's history: the conversation that a caller keeps itself, and sends whole with every call.

/v1 and the middleware both read it here. It serves to store the rounds that are new, and for /v1 to recognise the
conversation. What the store already has is read from the store, never from the client, whose copy still holds what
has been forgotten.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile

from jiyi.errors import StoreError
from jiyi.memory import archive, window
from jiyi.memory.archive import Round, in_rounds, standing
from jiyi.memory.client_history import attempts
from jiyi.memory.client_history.placing import Place, new_place, place_in, read_ahead
from jiyi.memory.client_history.transcript import Transcript, answer_digest, quotes_forgotten
from jiyi.memory.context import Context, Material, leaving_room, within
from jiyi.memory.question import Question
from jiyi.memory.services import Handle
from jiyi.records import Message
from jiyi.store import Session, UserRows
from jiyi.store.exchanges import Exchange
from jiyi.store.messages import message_number
from jiyi.text.own_words import split_words
from jiyi.text.tokens import stands_for

__all__ = ["Place", "Transcript"]


def find(handle: Handle, guess: Place, *, roughly: bool = False) -> Place:
    """Where the conversation goes on, and which of its rounds are new. While the store is down, it starts afresh."""
    try:
        handle.services.unsaved.save(handle.owner)  # Or its rounds would be stored twice, once from the history.
        return find_again(handle, guess, roughly=roughly)
    except StoreError:
        return new_place(guess.transcript, guess.named)


def round_up_to_call(handle: Handle, session: str, call: str) -> Sequence[Message]:
    """For a client that sends a tool's result alone: the recent round that made the call, as far as that step."""
    with handle.read() as rows:
        found = rows.sessions.find(session)
        recent = standing(rows.messages.rounds(found, found.rounds - window.ROUNDS, found.rounds)) if found else []
    for whole in reversed(in_rounds(recent)):
        for at in reversed(range(len(whole))):
            if any(made.id == call for made in whole[at].tool_calls):
                return whole[: at + 1]
    return ()


def in_session(transcript: Transcript, session: str, *, has_window: bool) -> Place:
    """The place of a history that a program has put together, as a host's graph does.

    Such a history may be trimmed, summarised or led by fixed examples. So it always goes on at the session's end, and
    no answer is taken for regenerated or edited away.
    """
    return Place(
        transcript, session, session, unheard=tuple(transcript.earlier), may_branch=False, has_window=has_window
    )


def find_again(handle: Handle, guess: Place, *, roughly: bool = False) -> Place:
    """The same by what the store holds now."""
    if not guess.may_branch:
        return guess
    handle.services.files.import_edits()
    read, ahead = partial(place_in, guess=guess, roughly=roughly), partial(read_ahead, guess=guess)
    return handle.store.read_retrying(read, ahead=ahead)


def go_on_at(place: Place, question: Question) -> Question:
    """Let the answers stand that the history holds, and return the question as it is to be taken at that place."""
    _mark(question.handle, place.marks | place.replaced)
    question = replace(
        question,
        session=place.session,
        incognito=question.incognito or place.repeats_forgotten,
        approves=frozenset() if place.is_behind else question.approves,
        follows=place.transcript.follows,
    )
    if place.asked is None:
        return question
    # The client's copy has its latest additions, such as the time, but also whatever has been forgotten.
    copy = question.for_model or question.masker.text(question.message.text, place.transcript.prompting)
    return replace(question, message=place.asked, for_model=copy if place.is_intact else None)


def restore_replaced(place: Place, handle: Handle) -> None:
    """No new answer has come, so the ones that it was to replace stand again."""
    _mark(handle, {number: not is_discarded for number, is_discarded in place.replaced.items()})


def pass_over(question: Question, text: str) -> None:
    """Leave a tombstone for words that are not stored as they were said, since the client will send them again."""
    with suppress(StoreError), question.handle.store.write(create=question.incognito) as rows:
        rows.tombstones.add([text] if rows.id else [], question.at)


def store_unheard(rows: UserRows, place: Place, question: Question) -> None:
    """Store the history's new rounds, but for a program's own and those that repeat what has been forgotten."""
    new = [
        message
        for whole in _unheard(place.unheard, question, rows)
        if not (split_words(whole[0].text).by_program or _repeats_forgotten(rows, whole))
        for message in whole
    ]
    if new:
        learn = question.handle.settings.uses_rules(question.mode)
        archive.append(rows, place.session, new, question.at, question.masker, learn=learn)


def _repeats_forgotten(rows: UserRows, whole: Round) -> bool:
    return quotes_forgotten(rows, whole[0].text) or any(rows.tombstones.holds(one.text) for one in whole if one.text)


def _unheard(earlier: Sequence[Round], question: Question, rows: UserRows) -> list[Round]:
    """Which of a history is new: the rounds after the last one that the session has ever had. They are masked."""
    session, masker = rows.sessions.find(question.session) if earlier else None, question.handle.services.masker()
    new: list[Round] = []
    for position in reversed(range(len(earlier))):
        whole = masker.messages(earlier[position], archive.last_answer(earlier[position - 1] if position else ()))
        if session and archive.has_heard(rows, session, whole[0]):
            break
        new.append(tuple(whole))
    return new[::-1]


def record(
    rows: UserRows, place: Place, session: Session | None, asked: Message, answer: Sequence[Message] = ()
) -> int:
    """Store the digests by which a later history will find this round. Return their row's id.

    `session` is the question's, if the caller has read it.
    """
    if not place.may_branch:
        return 0
    session, transcript = session or rows.sessions.find(asked.session), place.transcript
    assert session
    exchange = Exchange(
        session_id=session.id,
        round=asked.round,
        message_id=message_number(asked.id),
        question=transcript.current.question,
        answer=answer_digest(answer),
        history=transcript.current.history,
        trail=transcript.trail(len(transcript.rounds) - 1),
        borrowed=list(place.borrowed),
    )
    return rows.exchanges.add(exchange)


def record_answer(rows: UserRows, place: Place, question: Question, exchange: int, answer: Sequence[Message]) -> None:
    """Each further answer to one question gets a row of its own."""
    if exchange:
        rows.exchanges.answered(exchange, answer_digest(answer))
    else:
        record(rows, place, None, question.message, answer)


def unstored(rows: UserRows, place: Place, session: Session, replies: Sequence[Message]) -> Sequence[Message]:
    """A call that brings a tool's result also brings the calls and results that earlier ones have stored."""
    stored = rows.messages.rounds(session, place.asked.round, place.asked.round) if place.asked else []
    steps, start = [_step(message) for message in standing(stored)[1:]], 0
    while start < len(replies) - 1 and (step := _step(replies[start])) in steps:
        steps.remove(step)  # Some providers use the same call id in every step.
        start += 1
    return replies[start:]


def in_branch(context: Context, place: Place, question: Question, room: int, *, is_down: bool) -> Context:
    """The context with this branch of the conversation, up to the question, as its window."""
    asked, most, rounds = question.message, question.handle.settings.rounds, in_rounds(context.window)
    if is_down or not (rounds or question.is_saved or place.repeats_forgotten):  # Only the client has the history.
        earlier = place.transcript.earlier
        with suppress(StoreError):  # With no window left, whatever the session once had has been forgotten.
            earlier = earlier if is_down else question.handle.store.read_retrying(partial(_unheard, earlier, question))
        rounds = [tuple(question.masker.messages(whole)) for whole in window.last(earlier, most)]
    elif place.asked or place.borrowed:
        rounds = [whole for whole in rounds if not place.asked or whole[0].round < asked.round]
        rounds = _borrowed(question.handle, place) + rounds if asked.round <= most else rounds
        rounds = window.last(rounds, window.most_rounds(question.handle.settings))
    elif question.incognito and not place.may_branch:  # Its earlier incognito rounds are in no store either.
        with suppress(StoreError):
            rounds += question.handle.store.read_retrying(partial(_unheard, place.transcript.earlier, question))[-most:]
    else:
        return context
    context = leaving_room(context, room, sum(window.tokens_of(message) for whole in rounds for message in whole))
    left = room - context.tokens + sum(map(window.tokens_of, context.window))
    kept = [message for whole in window.fit(rounds, left, room) for message in whole]
    shown = {message.id for message in kept} - {message.id for message in context.window}
    recalled = [
        hit
        for hit in context.recalled
        # What followed a question that is asked again, as the answer to be replaced did, is not of this branch.
        if hit.id not in shown
        and not (hit.session == place.session and 0 < message_number(asked.id) < message_number(hit.id))
    ]
    return within(replace(context, window=tuple(kept), recalled=tuple(recalled)), room)


def with_unanswered(context: Context, place: Place, question: Question) -> Context:
    """The user's messages that came along with the question, such as a document, belong to the turn and go whole."""
    earlier, asked = place.transcript.earlier, question.message
    if not (count := len(_unanswered(earlier))):
        return context
    prompting = archive.last_answer(earlier[-count - 1] if count < len(earlier) else ())
    sent = question.handle.services.masker().messages((whole[0] for whole in earlier[-count:]), prompting)
    sent = [one for one in sent if one.role == "user" and (one.name, one.text) != (asked.name, asked.text)]
    with suppress(StoreError), question.handle.store.read() as rows:
        sent = _unforgotten(rows, question.session, sent)
    waiting = (whole[0] for whole in _unanswered(in_rounds(context.window)))
    copies = [shown for shown in waiting if any(stands_for(shown.text, one.text) for one in sent)]
    others = (message for message in context.window if message not in copies)
    recalled = (hit for hit in context.recalled if not any(hit.id == one.id for one in sent))
    return replace(context, window=(*others, *sent), recalled=tuple(recalled))


def is_forgotten(question: Question) -> bool:
    """Whether a question that a turn goes on with has lost any of its words since it was stored."""
    with suppress(StoreError), question.handle.store.read() as rows:
        return not _unforgotten(rows, question.session, [question.message])
    return False


def _unanswered(rounds: Sequence[Round]) -> list[Round]:
    """Those since the last answer."""
    return list(takewhile(lambda whole: not archive.is_answered(whole), reversed(rounds)))


def _unforgotten(rows: UserRows, name: str, sent: Sequence[Message]) -> list[Message]:
    """Of the last messages before the question, those that are stored word for word, or were never stored at all."""
    session = rows.sessions.find(name)
    last = rows.messages.rounds(session, session.rounds - len(sent) - window.ROUNDS, session.rounds) if session else []
    stored = {(one.name, one.text): one for one in last if one.role == "user"}
    return [
        stored.get((one.name, one.text), one)
        for one in sent
        if (one.name, one.text) in stored
        or not (_repeats_forgotten(rows, (one,)) or (session and archive.has_heard(rows, session, one)))
    ]


def beside_history(material: Material, place: Place) -> Material:
    """For a caller that shows its own history, none of which is to be recalled. Its end says what a follow-up means."""
    said = {whole[0].text for whole in place.transcript.earlier}
    held = [whole for whole in material.rounds if whole[0].text in said]
    return replace(material, rounds=held[-2:], shown=frozenset(message.id for whole in held for message in whole))


def _borrowed(handle: Handle, place: Place) -> list[Round]:
    """The rounds, in other sessions, that this one branched off from: as they are now, less the forgotten ones."""
    if place.borrowed:
        with suppress(StoreError), handle.store.read() as rows:
            found = rows.messages.get(place.borrowed)
            asked = [found[number] for number in place.borrowed if number in found]
            homes = ((rows.sessions.find(question.session), question.round) for question in asked)
            rounds = (standing(rows.messages.rounds(home, number, number)) for home, number in homes if home)
            return [tuple(whole) for whole in rounds if whole]
    return []


def _mark(handle: Handle, marks: attempts.Marks) -> None:
    if marks:
        with suppress(StoreError):  # The next call's history says the same again.
            handle.store.write_retrying(lambda rows: attempts.apply(rows, marks), create=False, durable=False)
            handle.services.changed(handle.owner)


def _step(message: Message) -> tuple[str | None, ...]:
    return (message.tool_call_id,) if message.role == "tool" else tuple(f"> {call.id}" for call in message.tool_calls)
