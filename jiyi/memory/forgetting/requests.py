"""Requests to forget that are made in a conversation. Code carries them out and answers them, not a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

from jiyi.language import mentions
from jiyi.language.consent import read_yes_no
from jiyi.language.forget_requests import ForgetRequest, read_forget_request
from jiyi.language.notices import is_notice, notice
from jiyi.language.redaction import Redactor
from jiyi.language.statements import read_statements
from jiyi.language.text import language_of
from jiyi.language.words import terms
from jiyi.memory.forgetting import Erasure, forget
from jiyi.records import Message
from jiyi.store import UserStore

if TYPE_CHECKING:
    from jiyi.memory.services import Services

_FEWEST_TERMS = 3


@dataclass(frozen=True, slots=True)
class Handled:
    notice: str
    """What to tell the user."""
    text: str | None
    """Their message as it may be stored, if it may."""
    rest: str = ""
    """What else it says, for the model to answer."""


def may_ask(text: str) -> bool:
    return bool(read_forget_request(text))


def handle(services: "Services", store: UserStore, session: str, text: str, incognito: bool) -> Handled | None:
    """Do what `text` asks, if it is a request to forget or the answer to "Erase everything?"."""
    language = language_of(text[:500])
    agrees = read_yes_no(text)
    last_round = _last_round(store, session) if agrees is not None or mentions.may_point_back(text) else []
    if agrees is not None and (asked := _was_asked(services, last_round)):
        if not agrees:
            return Handled(notice("all_kept", language_of(asked)), text)
        forget(services, store, Erasure.everything)
        return Handled(notice("all_forgotten", language_of(asked)), None)
    if not (requests := read_forget_request(text, last_round[0].text if last_round else "")):
        return None
    if any(request.scope == "everything" for request in requests):
        return Handled(notice("not_incognito" if incognito else "forget_everything?", language), text)

    before, after = _around(text, requests)
    # In "My code is 4471. Forget that.", what is to be forgotten has not been stored yet.
    told = [clause for clause in before if _tells(clause) and not mentions.is_question(clause)]
    subjects = Redactor(word for request in requests for word in (request.subject, *request.words))
    retracted = [clause for clause in told if requests[0].scope == "last" or subjects.finds(clause)]

    def choose(erasure: Erasure) -> None:
        erasure.values |= {word for clause in retracted for word in mentions.telling(clause)}
        for request in requests:
            if request.scope == "session":
                erasure.session(session)
            elif request.scope == "subject":
                erasure.subject(request, session)
            elif not retracted and (last := _last_told(erasure, session)):
                erasure.by_id(last)

    outcome = forget(services, store, choose)
    others = (*(clause for clause in before if clause in told or mentions.is_question(clause)), *after)
    rest = [c for c in others if c not in retracted and (_tells(c) or len(terms(c)) >= _FEWEST_TERMS)]
    # The request may name more than the store held, so all that it says of its subject goes too.
    named = [word for r in requests for word in (*r.words, *mentions.particulars(f"of {r.subject}"))]
    redact = Redactor([*outcome.redact.values, *named])
    done = outcome.counts.facts or outcome.counts.messages or retracted
    comma = "，" if language == "zh" else ", "
    return Handled(
        notice("forgotten" if done else "nothing_to_forget", language), redact(text), redact(comma.join(rest))
    )


def _last_round(store: UserStore, name: str) -> list[Message]:
    with store.read() as rows:
        session = rows.sessions.find(name)
        return rows.messages.rounds(session, session.rounds, session.rounds) if session else []


def _was_asked(services: "Services", last: Sequence[Message]) -> str | None:
    """The question whether to erase everything, if it is what the session heard last, and not long ago."""
    if len(last) != 2 or not is_notice(last[1].text, "forget_everything?"):
        return None
    is_fresh = abs(services.now() - last[1].at) <= timedelta(minutes=services.settings.confirm_minutes)
    is_own = any(request.scope == "everything" for request in read_forget_request(last[0].text))
    return last[1].text if is_fresh and is_own else None


def _last_told(erasure: Erasure, session: str) -> str | None:
    """The user's last message in the session. To ask twice in a row erases no more than to ask once."""
    last = next((whole for whole in reversed(erasure.rounds) if whole[0].session == session), None)
    if last is None or any(is_notice(last[-1].text, name) for name in ("forgotten", "nothing_to_forget")):
        return None
    return last[0].id


def _around(text: str, requests: Sequence[ForgetRequest]) -> tuple[list[str], list[str]]:
    """The clauses before the request, and those after it."""
    clauses = mentions.clauses(text)
    subjects = Redactor(request.subject for request in requests)
    first = next((i for i, clause in enumerate(clauses[:50]) if read_forget_request(clause)), None)
    if first is None:
        return [], []
    last = max(i for i, clause in enumerate(clauses[:50]) if i == first or may_ask(clause) or subjects.finds(clause))
    return clauses[:first], clauses[last + 1 :]


def _tells(clause: str) -> bool:
    return bool(read_statements(clause) or mentions.particulars(clause) or mentions.is_question(clause))
