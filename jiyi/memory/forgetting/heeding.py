"""Requests to forget that are made in a conversation. Code carries them out and words the reply, never a model.

An explicit request for plainly one thing is met at once. Any other is shown, and waits for a yes.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from jiyi.errors import InputError
from jiyi.memory.facts.values import values_of
from jiyi.memory.forgetting import forget, work_out
from jiyi.memory.forgetting.erasure import Erasure
from jiyi.memory.forgetting.requests import ForgetRequest, read_forget_request
from jiyi.memory.forgetting.selection import MOST_NAMED, Finder, Found, Holdings, Selection
from jiyi.memory.services import Handle
from jiyi.records import Message
from jiyi.store.pending import Pending
from jiyi.text import Language
from jiyi.text.notices import notice
from jiyi.text.own_words import Words, split_words
from jiyi.text.redaction import Redactor
from jiyi.text.tokens import cut

_MOST_LINES = 10
_LINE_TOKENS = 40


@dataclass(frozen=True, slots=True)
class Wording:
    """What memory itself says to the user."""

    shown: str
    stored: str
    """The same with nothing quoted, so that the archive gets no new copy of what is to go."""


@dataclass(frozen=True, slots=True)
class Done:
    wording: Wording
    request: str
    """The user's message as it may be stored."""


@dataclass(frozen=True, slots=True)
class Proposal:
    wording: Wording
    args: dict[str, Any]
    """What waits for the yes: the lines that were shown, and the selection behind them."""


def request_in(words: Words) -> ForgetRequest | None:
    """Beside pasted text, "forget my name" may be about that text."""
    return None if words.has_pasted or words.by_program else read_forget_request(words.own)


def may_ask(text: str) -> bool:
    return request_in(split_words(text)) is not None


def heed(
    handle: Handle, session: str, said: Message, request: ForgetRequest, language: Language
) -> Done | Proposal | None:
    """Meet an explicit request, or propose to. None leaves it to the model: it names nothing that is stored."""
    try:
        found = _find(handle, session, said, request)
    except InputError:
        return Done(plain("too_many", language, MOST_NAMED), said.text)
    named = Redactor(value for statement in request.statements for value in values_of(statement))
    if found is None:
        is_of_memory = (
            (request.is_own and (request.keys or request.statements))
            or request.names_memory
            or request.scope == "last message"
        )
        return (
            Done(plain("nothing_to_forget", language), named(said.text)) if is_of_memory and request.is_order else None
        )
    if not (found.is_plain and request.is_order):
        return _proposal(handle, found.selection, language)
    erasure = forget(handle, lambda _: found.selection)
    return Done(_receipt(erasure, language), named(erasure.values(said.text)))


def propose(handle: Handle, session: str, said: Message, request: ForgetRequest, language: Language) -> Proposal | None:
    """For a model, which can only have the user asked."""
    found = _find(handle, session, said, request)
    return _proposal(handle, replace(found.selection, request=said.id), language) if found else None


def carry_out(handle: Handle, session: str, approved: Pending) -> Wording:
    """Erase what was shown. The erasure takes the waiting row with it, so a second yes finds nothing."""
    selection = replace(Selection(**approved.args["of"]), request=f"m{approved.message_id}")
    if selection.session is not None:  # JSON cannot hold every name exactly.
        selection = replace(selection, session=session)

    def choose(held: Holdings) -> Selection:
        return selection if any(call.id == approved.id for call in held.rows.pending_calls.all()) else Selection()

    return _receipt(forget(handle, choose), approved.language)


def plain(name: str, language: Language, *details: object) -> Wording:
    return Wording(text := notice(name, language).format(*details), text)


def _find(handle: Handle, session: str, said: Message, request: ForgetRequest) -> Found | None:
    handle.services.unsaved.save(handle.owner)
    return handle.store.look(lambda rows: Finder(Holdings(rows), session, said.name, said.id).find(request))


def _proposal(handle: Handle, selection: Selection, language: Language) -> Proposal:
    erasure = work_out(handle, lambda _: selection)
    lines, report = _lines(erasure, language), erasure.report
    counts = notice("erase_all?" if selection.everything else "erase?", language).format(report.facts, report.messages)
    ending = notice("reply_yes", language)
    wording = Wording("\n".join([counts, *(f"- {line}" for line in lines), ending]), f"{counts}\n{ending}")
    return Proposal(wording, {"erase": lines, "of": asdict(selection)})


def _receipt(erasure: Erasure, language: Language) -> Wording:
    report = erasure.report
    if erasure.selection.everything:
        return plain("all_forgotten", language)
    if not (report.facts or report.messages):
        return plain("nothing_to_forget", language)
    counts = notice("forgotten", language).format(report.facts, report.messages)
    shown = [counts, *(f"- {line}" for line in _lines(erasure, language))]
    if report.kept:
        kept = _listed([item.text for item in report.kept], language, _MOST_LINES // 2)
        shown += [notice("kept", language), *(f"- {line}" for line in kept)]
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
    return lines + [notice("and_more", language).format(len(texts) - most)] * (len(texts) > most)
