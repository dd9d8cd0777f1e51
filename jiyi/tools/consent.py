"""What the user's yes or no means for the tool calls that waited, and what they are told of those."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from jiyi.errors import StoreError
from jiyi.memory.confirmations import Confirmations, Fate, spelled
from jiyi.memory.question import Question
from jiyi.store.pending import Pending
from jiyi.text import Language
from jiyi.text.tool_notices import NOTICES
from jiyi.tools.results import gist, new_id


@dataclass(frozen=True, slots=True)
class Consent:
    language: Language
    """That of the question which was answered, since "OK" says little of the user's."""
    approved: Mapping[str, Pending] = field(default_factory=dict)
    """The calls that this turn alone may run, by the id under which each is to be called."""
    others: tuple[tuple[Fate, Pending], ...] = ()
    """The calls that it will not run, and why."""
    is_answer: bool = False
    """The message is a yes or a no to these calls, and asks for nothing else."""
    notices: tuple[tuple[Pending, str], ...] = ()
    """What the answer must end with."""
    warning: str = ""

    @property
    def calls(self) -> list[Pending]:
        return [*self.approved.values(), *(call for _, call in self.others)]

    @property
    def started(self) -> list[Pending]:
        """Those that this turn or an earlier one has claimed."""
        return [*self.approved.values(), *(call for _, call in self.others if call.started)]


def settle(confirmations: Confirmations, question: Question) -> Consent:
    """Claim the session's waiting calls if the message is a yes to them, and drop them otherwise."""
    answer = question.consent
    try:
        settled = confirmations.settle(question)
    except StoreError as error:
        warning = "" if answer is None else f"{NOTICES[question.language]['store_down']} {error}"
        return Consent(question.language, warning=warning)
    calls = [*settled.approved, *(call for _, call in settled.others)]
    language = calls[0].language if calls and answer is not None else question.language
    # A reply about something else is not troubled with a call that it cancelled.
    told = [(fate, call) for fate, call in settled.others if fate != "passed_over" or answer]
    return Consent(
        language,
        {new_id(): call for call in settled.approved},
        tuple(settled.others),
        is_answer=bool(settled.approved) or (answer is not None and any(fate != "passed_over" for fate, _ in told)),
        notices=tuple((call, notice_of(fate, call, language)) for fate, call in told),
    )


def notice_of(fate: Fate, call: Pending, language: Language) -> str:
    return NOTICES[language][fate].format(call=spelled(call.name, call.args), result=gist(call.result or ""))
