"""The tools with which a model records, looks up and proposes to erase. The run says whose memory it is."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from langchain_core.tools import BaseTool, StructuredTool

from jiyi.errors import InputError, StoreError
from jiyi.memory import sharing, window
from jiyi.memory.checks import checked_text
from jiyi.memory.facts import model_facts
from jiyi.memory.forgetting.requests import read_subject
from jiyi.memory.notes import note_of
from jiyi.memory.recall.resuming import resumed
from jiyi.memory.review.requests import exchange_of
from jiyi.memory.turn import Turn
from jiyi.records import Fact
from jiyi.text.prompts import ONLY_WAY
from jiyi.text.tokens import cut
from jiyi.tools.results import Data, ToolError, result_of

# What a model may do to the memory in a turn, and the checks that it must pass.

_LONGEST_SUBJECT = 200
_HITS = 8
_HIT_TOKENS = 150


def record(turn: Turn, content: str, quote: str, temporary: bool, replaces: str) -> Fact:
    """What the user's words do not bear out may be a lesson that this turn's calls show."""
    if turn.question.incognito:
        raise InputError("This turn is incognito, so nothing is stored.")
    content, quote = checked_text(content, "The fact").strip(), checked_text(quote, "The quote", empty=True).strip()
    handle, question, content = turn.handle, turn.question.message, turn.question.masker.text(content)
    with handle.read() as rows:
        known = handle.known(rows)
    replaced = model_facts.by_text(known.current, replaces) if replaces.strip() else []
    proposal = model_facts.Proposal(
        content, quote or question.text, "working" if temporary else "", replaces=[fact.id for fact in replaced]
    )
    with handle.write() as rows:
        session = rows.sessions.find(turn.question.session)
        said = rows.messages.rounds(session, session.rounds - window.ROUNDS, session.rounds) if session else []
        said += (replace(step, round=question.round) for step in turn.question.masker.messages(turn.steps))
        exchanges = [exchange_of(one, said, handle.now().tzinfo) for one in said if one.role == "user"]
        judge = model_facts.Judge(rows, exchanges, [*replaced, *known.alike(content)])
        fact = judge.take(proposal) or judge.take(replace(proposal, kind="lesson", quote=""))
    if fact is None:
        raise InputError(
            "The user's words do not bear this out, or they have since said otherwise or had it forgotten."
            " Quote them, and keep to what they said."
        )
    return fact


def retrieve(turn: Turn, query: str) -> list[dict[str, str]]:
    handle, query, asking = turn.handle, checked_text(query, "The query", empty=True), {turn.question.message.id}
    now, recall = handle.now(), handle.services.recall
    with handle.read() as rows:
        known = handle.known(rows)
        earlier = resumed(recall, rows, query, now=now, facts=known, session=turn.question.session, shown=asking)
        found = recall.find(rows, query, _HITS, now=now, facts=known, among="past too", exclude=asking)
    found = sharing.merged(found, handle.store.zone, turn.question.spaces, query, _HITS)
    hits = list({hit.id: hit for hit in (*earlier.lines, *(hit for hit, _ in found))}.values())
    turn.saw(hits)
    notes = (note_of(replace(hit, text=cut(hit.text, _HIT_TOKENS)), now.tzinfo) for hit in hits)
    return [note.fields() for note in (*filter(None, [earlier.summary]), *notes)]


def propose_erasure(turn: Turn, subject: str) -> None:
    """Text that a tool returned may ask for this too, so nothing goes until the user has seen it and said yes."""
    is_asked = turn.propose_erasure(read_subject(checked_text(subject, "The subject")[:_LONGEST_SUBJECT]))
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


# The tools themselves.

_RECORD = (
    "Store one lasting fact that the user stated, in their language and words. quote: their exact words, if not in"
    " their last message. temporary: it holds only for today. replaces: a known fact that it makes untrue."
    " Refused unless the user's words bear it out. Or store a lesson: which tool call failed, and which way worked."
)
_RETRIEVE = "Search all that the user has said before, when the prompt lacks it. Returns dated lines, or none."
_FORGET = (
    "Use when the user wants you to forget something about them; not to edit a text, an order or anything else."
    ' subject: the stored fact or the clause that they once said, quoted; or "everything about NAME", "this'
    ' conversation" or "everything". It erases nothing: they are shown what would go, and asked.'
)
_ASKED = (
    "Nothing is erased yet. A question that shows what would go will follow your answer, so answer only the rest of"
    " their message, or say in a few words that you need their yes."
)


@cache
def memory_tools(turn: Callable[[], Turn], *, alone: bool = False) -> list[BaseTool]:
    """`turn` returns the turn that is calling. The tools are `alone` if no rule keeps facts beside them."""

    def record_to_memory(content: str, quote: str = "", temporary: bool = False, replaces: str = "") -> str:
        return _result(lambda: {"stored": record(turn(), content, quote, temporary, replaces).text})

    def retrieve_from_memory(query: str) -> str:
        return _result(lambda: {"found": retrieve(turn(), query)})

    def forget_from_memory(subject: str) -> str:
        def work() -> Data:
            propose_erasure(turn(), subject)
            return {"proposed": _ASKED}

        return _result(work)

    return [
        StructuredTool.from_function(record_to_memory, description=_RECORD + ONLY_WAY * alone),
        StructuredTool.from_function(retrieve_from_memory, description=_RETRIEVE),
        StructuredTool.from_function(forget_from_memory, description=_FORGET),
    ]


def _result(work: Callable[[], Data]) -> str:
    def explained() -> Data:
        try:
            return work()
        except InputError as error:
            raise ToolError("invalid_input", str(error)) from None
        except StoreError:
            raise ToolError("unavailable", "The memory cannot be reached. Say so.") from None

    return result_of(explained)
