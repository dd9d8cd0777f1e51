"""Drawing on spaces. Each is read through its own handle, and its hits are merged with the user's."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import partial
from heapq import merge
from itertools import islice

from jiyi.errors import InputError
from jiyi.memory.checks import checked_id
from jiyi.memory.context import Context, usual_recall
from jiyi.memory.filters import NO_FILTER, Filter
from jiyi.memory.notes import note_of
from jiyi.memory.recall import Found, selection
from jiyi.memory.recall.fitting import Room
from jiyi.memory.services import Handle
from jiyi.records import Hit, HitKind
from jiyi.store import Owner, UserRows
from jiyi.text.catalogue import Phrase
from jiyi.text.prompts import prompt
from jiyi.text.tokens import count_tokens

MOST_SPACES = 20
"""In one turn or search. Each costs a search of its own."""

# Relevance was fitted on what people say of themselves, and is too low for a handbook's prose, though the order is
# right. So a space's first few hits need less of it.
_FIRST_FEW, _LEAST = 3, 0.05


def handles(user: Handle, names: Iterable[str] | None) -> tuple[Handle, ...]:
    """The spaces that a caller has named, each once. Nothing is read yet."""
    if names is None:
        return ()
    if isinstance(names, str | bytes | Mapping) or not isinstance(names, Iterable):
        raise InputError(Phrase("spaces must be a list of ids, such as ['team'], not {names!r:.40}.", names=names))
    if len(given := list(islice(names, MOST_SPACES + 1))) > MOST_SPACES:
        raise InputError(Phrase("At most {most} spaces can be read at once.", most=MOST_SPACES))
    owners = dict.fromkeys(Owner(checked_id(name, "space"), space=True) for name in given)
    return tuple(Handle(user.services, owner) for owner in owners if owner != user.owner)


def merged(
    own: Found,
    zone: tzinfo,
    spaces: Sequence[Handle],
    query: str,
    k: int,
    now: datetime | None = None,
    kind: HitKind | None = None,
    only: Filter = NO_FILTER,
) -> Found:
    """The best `k` of the user's own hits and of the spaces', dated in the user's `zone`.

    A score means the same in every index.
    """
    found = (space.search(query, k, now, kind, only.in_zone(zone)) for space in spaces)
    theirs = [[(replace(hit, at=hit.at.astimezone(zone)), rank) for hit, rank in some] for some in found]
    return list(merge(own, *theirs, key=lambda pair: -pair[0].score))[:k]


def share_of(room: int, spaces: Sequence[Handle]) -> int:
    """The tokens that are kept from the user's own memory, for the spaces' hits."""
    return usual_recall(room) if spaces else 0


def with_hits(context: Context, spaces: Sequence[Handle], tokens: int) -> Context:
    """The context with the spaces' best hits. Only hits are taken, so no space's fact ever stands as the user's."""
    if not spaces:
        return context
    tokens -= count_tokens(prompt("spaces"))
    found = [space.store.read_retrying(partial(_hits, space, context, tokens)) for space in spaces if tokens > 0]
    kept: dict[tuple[str | None, str], Hit] = {}
    for hit in merge(*found, key=_best_first):
        if (hit.name, hit.text) not in kept and (size := count_tokens(note_of(hit).line())) <= tokens:
            kept[hit.name, hit.text] = hit
            tokens -= size
    recalled = tuple(merge(context.recalled, kept.values(), key=_best_first))
    return replace(context, recalled=recalled, spaces=tuple(space.owner.name for space in spaces))


def _hits(space: Handle, context: Context, tokens: int, rows: UserRows) -> list[Hit]:
    recall, facts = space.services.recall, space.known(rows)
    hits = selection.recalled(
        recall,
        rows,
        context.query,
        Room(tokens),
        now=context.now,
        facts=facts,
        window=context.window,
        shown=(),
        least=_LEAST,
    )
    sure = (hit for hit in hits[_FIRST_FEW:] if hit.score > selection.THRESHOLD)
    return [
        replace(hit, space=space.owner.name, at=hit.at.astimezone(context.now.tzinfo))
        for hit in (*hits[:_FIRST_FEW], *sure)
    ]


def _best_first(hit: Hit) -> float:
    return -hit.score
