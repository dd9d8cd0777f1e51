"""What the user's yes or no means for the tool calls that waited, and what they are told of those."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from jiyi.errors import StoreError
from jiyi.memory.confirmations import Confirmations, Fate, spelled
from jiyi.memory.question import Question
from jiyi.store.pending import Pending
from jiyi.text import Language
from jiyi.text.catalogue import Phrase, joined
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
        warning = Phrase("No call that waits for a yes could be looked up, so none was run.")
        return Consent(question.language, warning="" if answer is None else joined(warning, error))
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
    named = spelled(call.name, call.args)
    return {
        "declined": Phrase("Cancelled: {call} was not run.", call=named),
        "passed_over": Phrase(
            "{call} was no longer waiting for a yes, so it was not run. Ask again if you still want it.", call=named
        ),
        "expired": Phrase(
            "The confirmation came too late, so {call} was not run. Ask again if you still want it.", call=named
        ),
        "secret_lost": Phrase(
            "{call} was not run: it held a secret, which is not kept across a restart. Please ask again.", call=named
        ),
        "unknown": Phrase(
            "{call} was started, but its outcome is unknown. I will not run it again:"
            " please check whether it took effect.",
            call=named,
        ),
        "unreported": Phrase(
            "{call} has already run. Its result: {result}", call=named, result=gist(call.result or "")
        ),
    }[fate].into(language)
