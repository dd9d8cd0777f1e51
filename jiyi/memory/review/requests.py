"""What the model is shown: the rounds with their dates, and the known facts that they may bear on."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from itertools import chain, zip_longest

from jiyi.errors import ModelError, PromptTooLongError
from jiyi.memory import summary
from jiyi.memory.archive import calls_in
from jiyi.memory.facts import lessons
from jiyi.memory.facts.known import Known
from jiyi.memory.facts.model_facts import Exchange
from jiyi.memory.facts.speakers import speaker_of
from jiyi.memory.notes import days_in_words
from jiyi.memory.recall import Recall
from jiyi.memory.recall.cues import is_small_talk
from jiyi.memory.review.replies import read_reply
from jiyi.memory.summary import Writer
from jiyi.records import Fact, Message
from jiyi.settings import Settings
from jiyi.store import UserRows
from jiyi.text import clean, fold
from jiyi.text.catalogue import Phrase
from jiyi.text.own_words import split_words
from jiyi.text.prompts import prompt
from jiyi.text.tokens import count_tokens, cut

_MOST_KNOWN = 150
_RELATED = 6  # facts for each message
_ENDED = 20
_CALL_TOKENS = 120
_MOST_CALLS = 6


@dataclass(frozen=True, slots=True)
class Request:
    exchanges: Sequence[Exchange]
    """What is to be read for facts."""
    known: Sequence[Fact] = ()
    """The most needed first."""
    so_far: str = ""
    to_summarise: Sequence[Message] = ()
    zone: tzinfo | None = None


def exchange_of(said: Message, around: Sequence[Message], zone: tzinfo | None) -> Exchange:
    """`around` are messages of its session."""
    before = [one for one in around if one.round == said.round - 1]
    answers = [one for one in around if one.round == said.round and one.role != "user"]
    asked = [one for one in before if one.role == "assistant" and not one.is_discarded][-1:]
    earlier_calls, calls = (lessons.made_in(calls_in(messages)) for messages in (before, answers))
    said, shown = replace(said, at=said.at.astimezone(zone)), [*(before if earlier_calls else asked), said, *answers]
    return Exchange(
        said, asked[0].text if asked else "", earlier_calls, calls, shown, is_small_talk(fold(said.text[:100]))
    )


def exchanges_of(rows: UserRows, numbers: Sequence[int], zone: tzinfo | None) -> list[Exchange]:
    """Those of the user's messages, in the order said, each with what lies around it."""
    messages = rows.messages.get(f"m{number}" for number in numbers).values()
    pairs = zip(messages, rows.messages.leading_to(messages), strict=True)
    found = [exchange_of(said, around, zone) for said, around in pairs]
    return sorted(found, key=lambda one: (one.said.at, int(one.said.id[1:])))


def related(rows: UserRows, recall: Recall, known: Known, exchanges: Sequence[Exchange], now: datetime) -> list[Fact]:
    """All the current facts if they are few. Else those that the messages gave or are like, and the main ones.

    "First day at Ocado" shares no word with "Works at Monzo", so a search alone would not do.
    """
    own = [fact for one in exchanges for fact in known.taken_from(one.said.id) if not fact.until]
    found: list[list[Fact]] = []
    for one in exchanges if len(known.current) > _MOST_KNOWN // 5 else ():
        text = f"{split_words(one.said.text).own}\n{cut(one.asked, 40)}"
        hits = recall.find(rows, text, _RELATED, now=now, facts=known, messages=False)
        found.append([known.current[hit.id] for hit, _ in hits])
    used = lessons.about(known, (call.name for one in exchanges for call in (*one.earlier_calls, *one.calls)))
    main = (known.newest(shelf)[:_MOST_KNOWN] for shelf in ("safety", "pinned", "dated", "core"))
    rest = (known.newest(shelf)[:_MOST_KNOWN] for shelf in ("other", "lesson"))
    ordered = chain(own, _in_turn(found), used, _in_turn(main), *rest, known.lately_ended(_ENDED))
    return list({fact.id: fact for fact in ordered}.values())[:_MOST_KNOWN]


def _in_turn(lists: Iterable[Sequence[Fact]]) -> Iterator[Fact]:
    return filter(None, chain.from_iterable(zip_longest(*lists)))


def instructions(settings: Settings) -> str:
    wishes = {
        "The app wants these kept too": settings.keep,
        "The app forbids keeping any of these": settings.never_keep,
    }
    return "\n".join([prompt("review"), *(f"{lead}: {words}" for lead, words in wishes.items() if words)])


def ask(writer: Writer, settings: Settings, request: Request) -> str:
    """A model whose context is too small is given less. If that is too much still, it has nothing to say."""
    for share in (1, 4, 16):
        with suppress(PromptTooLongError):
            return writer(instructions(settings), as_json(request, settings.budget * 3 // 8 // share))
    return ""


def as_json(request: Request, tokens: int) -> str:
    """The rounds may take `tokens`, and the known facts as many again."""
    summarised = {message.id for message in request.to_summarise}
    others = {one.id: one for each in request.exchanges for one in each.shown if one.id not in summarised}
    longest = _longest([*others.values(), *request.to_summarise], tokens)
    data: dict[str, object] = {}
    if request.known:
        data["known_facts"] = _known(request, tokens)
    if others:
        data["other_rounds"] = _entries(list(others.values()), longest, request.zone, answers=longest // 2)
    if request.to_summarise:
        data |= {"summary": request.so_far, "new_rounds": _entries(request.to_summarise, longest, request.zone)}
    return json.dumps(data, ensure_ascii=False)


def summarise(so_far: str, messages: Sequence[Message], writer: Writer | None) -> str:
    """Merge messages into a summary now, for a caller that keeps its own."""
    if writer is None:
        return summary.extend(so_far, messages, summary.TOKENS)
    said = clean(writer(prompt("review"), as_json(Request((), (), so_far, messages), 2000)))
    if not ((reply := read_reply(said, wants_summary=True)) and reply.summary):
        raise ModelError(Phrase("The model's summary was empty."))
    return cut(reply.summary, summary.TOKENS)


def _longest(messages: Sequence[Message], tokens: int) -> int:
    """The limit for one message. What short ones leave goes to the long."""
    sizes = sorted(count_tokens(message.text) for message in messages if message.role != "tool")
    for position, size in enumerate(sizes):
        if size > (share := tokens // (len(sizes) - position)):
            return max(share, 20)
        tokens -= size
    return max([*sizes, 100]) * 2


def _entries(messages: Sequence[Message], tokens: int, zone: tzinfo | None, answers: int = 0) -> list[dict[str, str]]:
    entries: list[dict[str, str]] = []
    for position, message in enumerate(messages):
        if message.role == "user":
            day = f"{message.at.astimezone(zone or message.at.tzinfo):%Y-%m-%d %A}"
            speaker = {"speaker": message.name} if message.name and speaker_of(message.name) else {}
            words = split_words(message.text)  # What a client added is left out.
            entries.append(
                {"date": day, **speaker, "user": cut(message.text if words.has_pasted else words.own, tokens)}
            )
        elif message.tool_calls:
            steps = [
                message,
                *(one for one in messages[position + 1 :][: len(message.tool_calls)] if one.role == "tool"),
            ]
            for call in lessons.made_in(calls_in(steps))[:_MOST_CALLS]:
                asked = f"{call.name} {json.dumps(call.args, ensure_ascii=False, default=str)}"
                size = min(tokens, _CALL_TOKENS) // 2
                entries.append({"tool call": cut(asked, size), "result": cut(call.result or "", size)})
        elif message.role == "assistant" and message.text and not message.is_discarded:
            entries.append({"assistant": cut(message.text, answers or tokens)})
    return entries


def _known(request: Request, tokens: int) -> dict[str, str]:
    sources, lines = {exchange.said.id for exchange in request.exchanges}, {}
    for fact in request.known:
        said = f"said {(fact.said_at or fact.since).astimezone(request.zone):%Y-%m-%d}"
        about = (fact.kind, "from these rounds" if fact.source in sources else said, days_in_words(fact))
        remarks = (*about, f"dropped {fact.until.astimezone(request.zone):%Y-%m-%d}" if fact.until else "")
        line = f"{cut(fact.text, 120)} ({'; '.join(filter(None, remarks))})"
        if (tokens := tokens - count_tokens(line) - 5) < 0:
            break
        lines[fact.id] = line
    return dict(sorted(lines.items(), key=lambda pair: int(pair[0][1:])))
