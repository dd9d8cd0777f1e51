"""Requests to forget that are made in a conversation. Code carries them out and words the reply, never a model.

An explicit request for plainly one thing is met at once. Any other is shown, and waits for a yes.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from jiyi.errors import InputError, StoreError
from jiyi.memory import confirmations
from jiyi.memory.confirmations import Waiting
from jiyi.memory.facts.values import values_of
from jiyi.memory.forgetting import clear_redis, erase, work_out
from jiyi.memory.forgetting.erasure import Erasure
from jiyi.memory.forgetting.requests import ForgetRequest, read_forget_request
from jiyi.memory.forgetting.selection import MOST_NAMED, Finder, Found, Holdings, Selection
from jiyi.memory.question import Question
from jiyi.memory.services import Handle
from jiyi.records import Message
from jiyi.store import UserRows
from jiyi.store.pending import ERASURE, Pending
from jiyi.store.redis import windows
from jiyi.text import Language
from jiyi.text.catalogue import Phrase
from jiyi.text.own_words import Words, split_words
from jiyi.text.redaction import Redactor
from jiyi.text.tokens import cut

_MOST_LINES = 10
_LINE_TOKENS = 40

_NOTHING_TO_FORGET = Phrase(
    "I found nothing like that in my memory, so nothing was erased. Quote the words if I missed them."
)
_CANNOT_ASK = Phrase("Nothing was erased. This needs your yes, and an incognito or unsaved turn cannot wait for one.")
_NOT_WAITING = Phrase("Nothing was erased: that was no longer waiting for this yes. Ask again if you still want it.")
_ALL_KEPT = Phrase("All right. Nothing was erased.")


@dataclass(frozen=True, slots=True)
class Wording:
    """What memory itself says to the user."""

    shown: str
    stored: str
    """The same with nothing quoted, so that the archive gets no new copy of what is to go."""


@dataclass(frozen=True, slots=True)
class Done:
    wording: Wording
    request: Message
    """The user's message as it may be stored."""


@dataclass(frozen=True, slots=True)
class Proposal:
    wording: Wording
    args: dict[str, Any]
    """What waits for the yes: the lines that were shown, and the selection behind them."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """What forgetting has to say in a turn. In most turns, nothing."""

    answer: Wording | None = None
    """The whole answer, so that no model is asked."""
    proposal: Wording | None = None
    """The question about an erasure that the model has proposed. It follows the model's words."""
    remark: str = ""
    """That the erasure which was last asked about has not been made."""
    warning: str = ""

    def unquoted(self, text: str) -> str:
        """The answer as it may be stored. The user is shown what is erased, but the archive gets no new copy."""
        if self.answer and self.answer.shown != self.answer.stored:
            return self.answer.stored
        return text.replace(self.proposal.shown, self.proposal.stored) if self.proposal else text


def request_in(words: Words) -> ForgetRequest | None:
    """Beside pasted text, "forget my name" may be about that text."""
    return None if words.has_pasted or words.by_program else read_forget_request(words.own)


def may_ask(text: str) -> bool:
    return request_in(split_words(text)) is not None


def heed(question: Question, request: ForgetRequest) -> Done | Proposal | None:
    """Meet an explicit request, or propose to. None leaves it to the model: it names nothing that is stored."""
    handle, said, language = question.handle, question.message, question.language
    try:
        found = _find(question, request)
    except InputError:
        refusal = Phrase(
            "Nothing was erased: that names more than {most} things. Name less, or forget a whole conversation.",
            most=MOST_NAMED,
        )
        return Done(plain(refusal, language), said)
    named = Redactor(value for statement in request.statements for value in values_of(statement))
    if found is None:
        is_of_memory = (
            (request.is_own and (request.keys or request.statements))
            or request.names_memory
            or request.scope == "last message"
        )
        is_refused = is_of_memory and request.is_order
        return Done(plain(_NOTHING_TO_FORGET, language), _without(named, said)) if is_refused else None
    if not (found.is_plain and request.is_order):
        return _proposal(handle, found.selection, language)
    erasure = erase(handle, lambda _: found.selection)
    receipt = _after_redis(handle, _receipt(erasure, language), language)
    return Done(receipt, _without(named, _without(erasure.values, said)))


def _without(values: Redactor, said: Message) -> Message:
    return replace(said, text=values(said.text), metadata=values.throughout(dict(said.metadata)))


def failed(question: Question, error: StoreError) -> Done:
    return Done(plain(_not_forgotten(error), question.language), question.message)


def propose(question: Question, request: ForgetRequest) -> Proposal | None:
    """For a model, which can only have the user asked."""
    if (found := _find(question, request)) is None:
        return None
    return _proposal(question.handle, replace(found.selection, request=question.message.id), question.language)


def hold(question: Question, proposal: Proposal, waiting: Waiting) -> bool:
    """Have an erasure wait for the user's yes. Return whether it does."""
    store = partial(confirmations.hold, question, ERASURE, proposal.args, question.language)
    if is_held := waiting.add(ERASURE, proposal.args, store) == "held":
        question.handle.services.note_asked(question.handle.owner, question.session, question.language)
    return is_held


def follows_proposal(calls: Sequence[Pending], question: Question) -> bool:
    """Whether the round before this saved question proposed an erasure. `calls` are its session's."""
    return any(call.name == ERASURE and call.round + 1 == question.message.round for call in calls)


def verdict(
    question: Question,
    outcome: Done | Proposal | None,
    waiting: Waiting,
    was_asked: bool,
    save_problem: str,
    has_history: bool,
) -> Verdict:
    """Once the message is saved, or could not be: ask about what `heed` proposed, or take it as a yes or no."""
    handle, language = question.handle, question.language
    asked_in = handle.services.asked_to_erase.pop((handle.owner, question.session), None)
    if isinstance(outcome, Done):
        return Verdict(outcome.wording)
    try:
        if outcome is None:
            return _settled(question, save_problem) if question.consent is not None or was_asked else Verdict()
        if not hold(question, outcome, waiting):
            return Verdict(plain(_CANNOT_ASK, language))
    except StoreError as error:
        if outcome or (asked_in and question.consent):
            return Verdict(plain(_not_forgotten(error), asked_in or language))
        # The model sees the client's history, and may say that it is done.
        warning = Phrase("Nothing that waits for a yes could be looked up, so nothing was erased.")
        return Verdict(warning=warning if question.consent and has_history else "")
    waiting.show()
    return Verdict(outcome.wording)


def _settled(question: Question, save_problem: str) -> Verdict:
    """What the message means for the erasure that waits, if one does."""
    if not (found := question.handle.store.read_retrying(partial(_waiting, question))):
        return Verdict()
    (fate, call), consent = found[-1], question.consent
    if fate is None:
        try:
            return Verdict(_carry_out(question.handle, question.session, call))
        except StoreError as error:
            return Verdict(plain(_not_forgotten(error), call.language))
    if not question.is_saved:
        refusal = (_not_forgotten(save_problem) if save_problem else _CANNOT_ASK) if consent else _ALL_KEPT
        return Verdict(plain(refusal, call.language))
    with suppress(StoreError):
        confirmations.drop(question.handle, [call for _, call in found])
    if consent is None:  # "Sure thing" is no plain yes, and the model may say that it is done.
        remark = Phrase("(That was not a plain yes, so nothing was erased.)")
        return Verdict(remark=remark.into(call.language) if call.asked else "")
    if call.asked and question.message.round == call.round + 1:
        return Verdict(plain(_NOT_WAITING if consent else _ALL_KEPT, call.language))
    # A yes is to something else, but a model may take it for this.
    return Verdict(warning=_NOT_WAITING.into(call.language) if consent else "")


def _waiting(question: Question, rows: UserRows) -> list[tuple[confirmations.Fate | None, Pending]]:
    if question.is_saved:
        calls = [c for c in confirmations.in_session(rows, question.session) if c.round < question.message.round]
    else:
        calls = confirmations.waiting(rows, question.session)
    return [(confirmations.fate_of(rows, call, question), call) for call in calls if call.name == ERASURE]


def _carry_out(handle: Handle, session: str, approved: Pending) -> Wording:
    """Erase what was shown. The erasure takes the waiting row with it, so a second yes finds nothing."""
    selection = replace(Selection(**approved.args["of"]), request=f"m{approved.message_id}")
    if selection.session is not None:  # JSON cannot hold every name exactly.
        selection = replace(selection, session=session)

    def choose(held: Holdings) -> Selection:
        return selection if any(call.id == approved.id for call in held.rows.pending_calls.all()) else Selection()

    return _after_redis(handle, _receipt(erase(handle, choose), approved.language), approved.language)


def _after_redis(handle: Handle, receipt: Wording, language: Language) -> Wording:
    """If Redis cannot be reached the erasure stands all the same, so the request must not be stored as it was typed."""
    try:
        clear_redis(handle.services)
    except StoreError:
        left = Phrase(
            "A cache could not be reached. Its copy of our recent messages is never used, and expires within"
            " {minutes} minutes.",
            minutes=windows.MINUTES,
        ).into(language)
        return Wording(f"{receipt.shown}\n{left}", f"{receipt.stored}\n{left}")
    return receipt


def plain(phrase: Phrase, language: Language) -> Wording:
    """An answer that quotes nothing, and so is stored as it is shown."""
    return Wording(text := phrase.into(language), text)


def _not_forgotten(reason: str | StoreError) -> Phrase:
    return Phrase("I could not finish erasing it. {reason}", reason=reason)


def _find(question: Question, request: ForgetRequest) -> Found | None:
    handle, said = question.handle, question.message
    handle.services.unsaved.save(handle.owner)
    return handle.store.read_retrying(
        lambda rows: Finder(Holdings(rows), question.session, said.name, said.id).find(request)
    )


def _proposal(handle: Handle, selection: Selection, language: Language) -> Proposal:
    erasure = work_out(handle, lambda _: selection)
    lines, report = _lines(erasure, language), erasure.report
    if selection.everything:
        asked = Phrase(
            "This erases everything I remember about you, in every conversation, for good (facts: {facts};"
            " messages: {messages}).",
            facts=report.facts,
            messages=report.messages,
        )
    else:
        asked = Phrase(
            "Shall I erase this from my memory, for good (facts: {facts}; messages erased or blanked: {messages})?",
            facts=report.facts,
            messages=report.messages,
        )
    counts = asked.into(language)
    ending = Phrase('Reply "yes" to erase it. Any other reply keeps it.').into(language)
    wording = Wording("\n".join([counts, *(f"- {line}" for line in lines), ending]), f"{counts}\n{ending}")
    return Proposal(wording, {"erase": lines, "of": asdict(selection)})


def _receipt(erasure: Erasure, language: Language) -> Wording:
    report = erasure.report
    if erasure.selection.everything:
        return plain(Phrase("Done. I have erased everything about you."), language)
    if not (report.facts or report.messages):
        return plain(_NOTHING_TO_FORGET, language)
    counts = Phrase(
        "Done. I have erased that from my memory. Facts: {facts}. Messages erased or blanked: {messages}.",
        facts=report.facts,
        messages=report.messages,
    ).into(language)
    shown = [counts, *(f"- {line}" for line in _lines(erasure, language))]
    if holders := [item.text for item in report.kept if erasure.values.finds(item.text)]:  # Metadata is not shown.
        kept = _listed(holders, language, _MOST_LINES // 2)
        shown.append(Phrase("The same words also stand here, and I left these as they are:").into(language))
        shown += (f"- {line}" for line in kept)
    return Wording("\n".join(shown), counts)


def _lines(erasure: Erasure, language: Language) -> list[str]:
    """The facts, with safety first, and then what was said that gave no fact."""
    facts = sorted(erasure.facts.values(), key=lambda fact: (fact.kind != "safety", fact.until is not None))
    before = {message.id: message for message in erasure.touched}
    chosen = erasure.selection
    said = [before[id].text[start:end] for id, start, end in chosen.clauses if id in before]
    said += [before[id].text for id in chosen.messages if id in before]
    return _listed([*(fact.text for fact in facts), *(f"“{text}”" for text in said)], language, _MOST_LINES)


def _listed(texts: Sequence[str], language: Language, most: int) -> list[str]:
    texts = list(dict.fromkeys(texts))
    lines = [" ".join(cut(text, _LINE_TOKENS).split()) for text in texts[:most]]
    return lines + [Phrase("and {count} more", count=len(texts) - most).into(language)] * (len(texts) > most)
