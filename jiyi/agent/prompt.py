"""A prompt as LangChain's messages, with room made for the turn's own tool calls."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage

from jiyi.agent.messages import from_archive, is_inserted, spoken_text, to_archive
from jiyi.memory import Context, window
from jiyi.memory.archive import in_rounds
from jiyi.memory.prompt import alternating, system_text, with_speaker
from jiyi.text.tokens import count_tokens, cut

_SHORTEST_RESULT = 50


def instructions_of(messages: Iterable[AnyMessage | None]) -> str:
    """The system messages as one text."""
    return "\n\n".join(spoken_text(message) for message in messages if isinstance(message, SystemMessage))


def system_message(instructions: str, context: Context) -> SystemMessage:
    return SystemMessage(system_text(instructions, context))


def conversation(context: Context, question: AnyMessage, steps: Sequence[AnyMessage], budget: int) -> list[AnyMessage]:
    """The window, the question with what was recalled, and this turn's tool calls so far.

    Those calls come out of the same budget: long results are cut, and the oldest rounds make way.
    """
    earlier = context.window
    steps = [step for step in steps if not isinstance(step, SystemMessage)]
    # Another middleware's summary of the first steps joins the question, since two user messages may not meet.
    summary = spoken_text(steps.pop(0)) if steps and is_inserted(steps[0]) else ""
    if steps:
        room = budget - count_tokens(summary) - context.tokens + sum(map(window.tokens_of, earlier))
        steps = _cut_results(steps, room * 2 // 3 if earlier else room, context.now)
        room -= _tokens(steps, context.now)
        earlier = tuple(message for whole in window.fit(in_rounds(earlier), room, budget) for message in whole)
    return [*map(from_archive, alternating(earlier)), _enriched(question, context, summary), *steps]


def _enriched(question: AnyMessage, context: Context, summary: str = "") -> HumanMessage:
    text = context.recalled_block + with_speaker(context.query, question.name) + (summary and f"\n\n{summary}")
    if isinstance(question.content, str):
        return HumanMessage(text)
    attached = [part for part in question.content if isinstance(part, dict) and "text" not in part]
    return HumanMessage([{"type": "text", "text": text}, *attached] if attached else text)


def _cut_results(steps: Sequence[AnyMessage], room: int, now: datetime) -> Sequence[AnyMessage]:
    """The last step's results stay whole if they can: the model has not read them yet."""
    last = max((at for at, step in enumerate(steps) if isinstance(step, AIMessage)), default=0)
    shortened = [*_sharing(steps[:last], room - _tokens(steps[last:], now), now), *steps[last:]]
    return shortened if _tokens(shortened, now) <= room else _sharing(steps, room, now)


def _sharing(steps: Sequence[AnyMessage], room: int, now: datetime) -> Sequence[AnyMessage]:
    """Short results stay whole, and the long ones share what is left."""
    sizes = sorted(count_tokens(spoken_text(step)) for step in steps if isinstance(step, ToolMessage))
    room -= _tokens(steps, now) - sum(sizes)
    while sizes and sizes[0] * len(sizes) <= room:
        room -= sizes.pop(0)
    if not sizes:
        return steps
    each = max(room // len(sizes), _SHORTEST_RESULT)
    return [
        step.model_copy(update={"content": cut(spoken_text(step), each)})
        if isinstance(step, ToolMessage) and count_tokens(spoken_text(step)) > each
        else step
        for step in steps
    ]


def _tokens(messages: Sequence[AnyMessage], now: datetime) -> int:
    return sum(map(window.tokens_of, to_archive(messages, now)))
