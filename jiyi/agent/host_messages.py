"""Reading the messages of someone else's graph: which are the conversation's, and which a middleware has put in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import dropwhile

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage

from jiyi.agent.messages import from_archive, is_inserted, last_question, spoken_text, to_archive, with_content
from jiyi.agent.prompt import without_thinking
from jiyi.memory.archive import Round, in_rounds, is_answered, split_into_rounds
from jiyi.memory.prompt import alternating, with_speaker, with_text
from jiyi.memory.services import Handle
from jiyi.records import Message
from jiyi.text.tokens import stands_for

# Taking a request apart.

_ALIKE = 0.6


@dataclass(frozen=True, slots=True)
class Parts:
    """A request's messages, less the system messages, in their order."""

    question: AnyMessage | None
    """With whatever middleware has made of it. None if a summary has taken its place."""
    steps: Sequence[AnyMessage]
    examples: list[AnyMessage] = field(default_factory=list)
    """What middleware has put ahead of the history, or into it."""
    summaries: list[AnyMessage] = field(default_factory=list)
    history: list[AnyMessage] = field(default_factory=list)
    documents: list[AnyMessage] = field(default_factory=list)
    """What middleware has put just ahead of the question, in the user's role."""


def parts_of(sent: Sequence[AnyMessage], state: Sequence[AnyMessage]) -> Parts:
    """`sent` are a request's messages. What they hold and the graph's `state` does not is outer middleware's."""
    sent, state = ([one for one in messages if not isinstance(one, SystemMessage)] for messages in (sent, state))
    asked_at = last_question(state)
    if asked_at < 0 or (at := _copy_of_question(sent, state, asked_at)) is None:
        return Parts(None, sent)
    earlier, ids = sent[:at], {one.id for one in state}
    is_extended = not _is_rewritten(earlier, state[:asked_at])
    texts = set(map(spoken_text, state[:asked_at])) if is_extended else set()
    parts = Parts(sent[at], sent[at + 1 :])
    for position, one in enumerate(earlier):
        is_added = is_extended and one.id not in ids and spoken_text(one) not in texts
        if one.additional_kwargs.get("lc_source") == "summarization":
            parts.summaries.append(one)
        elif (is_added or is_inserted(one)) and all(isinstance(rest, HumanMessage) for rest in earlier[position:]):
            parts.documents.append(one)
        elif not is_inserted(one):
            (parts.examples if is_added else parts.history).append(one)
    if parts.summaries:  # What follows one may be the end of a round, which is stored already.
        return replace(parts, history=list(dropwhile(lambda one: not isinstance(one, HumanMessage), parts.history)))
    return parts


def _is_rewritten(sent: Sequence[AnyMessage], history: Sequence[AnyMessage]) -> bool:
    """Whether what has a new id stands for a message of the history, as a redactor's copy does. An example does not."""
    pairs = [(new, old) for new, old in zip(reversed(sent), reversed(history), strict=False) if new.id != old.id]
    if len(sent) > len(history) or any(new.type != old.type for new, old in pairs):
        return False
    answers = [(spoken_text(new)[:200], spoken_text(old)[:200]) for new, old in pairs if isinstance(new, AIMessage)]
    return not answers or any(SequenceMatcher(None, new, old).ratio() > _ALIKE for new, old in answers)


def _copy_of_question(sent: Sequence[AnyMessage], state: Sequence[AnyMessage], asked_at: int) -> int | None:
    """Where the state's question is in the request. Middleware that rewrites it need not keep its id."""
    asked, others = state[asked_at], {one.id for one in state[:asked_at]}
    found = [
        (one.id == asked.id, spoken_text(asked) in spoken_text(one), at)
        for at, one in enumerate(sent)
        if isinstance(one, HumanMessage) and one.id not in others
    ]
    return max(found)[-1] if found else None


def as_spoken(message: AnyMessage) -> AnyMessage:
    """With the speaker's name in the text, as the archive's messages are shown."""
    if not (isinstance(message, HumanMessage) and message.name):
        return message
    named = with_text(message.content, with_speaker("", message.name))
    return message.model_copy(update={"content": named, "name": None})


# Giving the window back what the archive does not keep.


def window_with_attachments(
    user: Handle, window: Sequence[Message], history: Sequence[AnyMessage], *, has_forgotten: bool
) -> list[AnyMessage]:
    """Pictures, files and providers' own fields come from the host's copy of a round that is stored as it was said."""
    rounds = in_rounds(window)
    starts = [at for at, one in enumerate(history) if isinstance(one, HumanMessage)][-2 * len(rounds) - 1 :]
    history = history[starts[0] :] if starts else []
    if all(isinstance(one.content, str) and not any(one.additional_kwargs.values()) for one in history):
        return [*map(from_archive, alternating(window))]
    now = user.now()
    records = (replace(one, id=str(at)) for at, message in enumerate(history) for one in to_archive([message], now))
    copies = split_into_rounds(user.services.masker().messages(records))
    linked = [*_linked(rounds, copies, has_forgotten=has_forgotten)][::-1]
    shaped = alternating([message for whole in linked for message in whole])
    return [_restored(one, history[int(one.id)]) if one.id else from_archive(one) for one in shaped]


def _linked(rounds: Sequence[Round], copies: Sequence[Round], *, has_forgotten: bool) -> Iterator[list[Message]]:
    """The rounds, the last first. Each message has the id of its copy, or none."""
    end = len(copies)
    for whole in reversed(rounds):
        alike = [at for at, copy in enumerate(copies) if _is_same_round(whole, copy)]
        if has_forgotten and len(alike) > sum(_is_same_round(other, whole) for other in rounds):
            alike = []  # Only their pictures tell them apart, and one may be the forgotten round's.
        copy: Round = ()
        if alike := [at for at in alike if at < end]:
            end, copy = alike[-1], copies[alike[-1]]
        ids = {at: sent.id for at, (one, sent) in enumerate(zip(whole, copy, strict=False)) if _is_same(one, sent)}
        if has_forgotten:  # An answer's reasoning may hold what has gone.
            ids = {at: id for at, id in ids.items() if whole[at].role != "assistant"}
        yield [replace(one, id=ids.get(at, "")) for at, one in enumerate(whole)]


def _is_same_round(stored: Round, copy: Round) -> bool:
    """A structured answer ends with a tool's result in the host's copy alone."""
    is_comparable = is_answered(copy) and copy[-1].role != "tool"
    return _is_same(stored[0], copy[0]) and (not is_comparable or _is_same(stored[-1], copy[-1]))


def _is_same(stored: Message, copy: Message) -> bool:
    is_alike = (stored.role, stored.name, stored.tool_calls) == (copy.role, copy.name, copy.tool_calls)
    return is_alike and stands_for(stored.text, copy.text)


def _restored(shown: Message, copy: AnyMessage) -> AnyMessage:
    """A message whose text is cut or masked keeps that text."""
    (said,) = to_archive([copy], shown.at)
    if (said.text, said.tool_calls) == (shown.text, shown.tool_calls):
        return as_spoken(without_thinking(copy))
    plain = from_archive(shown)
    attached = [part for part in copy.content if isinstance(part, dict) and part.get("type", "text") != "text"]
    is_attachable = attached and shown.role != "assistant"
    return with_content(plain, with_text(attached, str(plain.content))) if is_attachable else plain
