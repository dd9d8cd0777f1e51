"""The facts that a prompt holds whatever is asked."""

from collections.abc import Iterable
from datetime import date, tzinfo
from heapq import nsmallest
from itertools import islice
from typing import cast

from jiyi.memory.facts import profile, speakers
from jiyi.memory.facts.known import Known, is_instruction
from jiyi.memory.notes import Note, days_in_words
from jiyi.records import Fact
from jiyi.text.tokens import count_tokens

_OWNER = "the owner of this chat"
_MOST = 200  # of each shelf
_MOST_SKIPPED = 5
_STEP = 500  # tokens


def standing_notes(known: Known, room: int, asker: str | None, zone: tzinfo | None) -> dict[str, Note]:
    """By the facts' ids, in the order stored, so that providers can cache the prompt.

    Name, city, diet, safety facts and instructions may take half the room. What is coming up or is soon to end gets a
    twentieth, the soonest first. The rest share a fifth: who the user is, their people and projects, then the newest.
    `asker` is the speaker of this turn, if that is not the owner. Of yet other speakers only safety facts are shown.
    """
    room = room if room < 4 * _STEP else room - room % _STEP  # Else each question's length would change the choice.
    if (chosen := known.standing.get((room, asker))) is None:
        chosen = _choose(known, room, asker, zone)
        known.standing = {(room, asker): chosen}
    return cast(dict[str, Note], chosen)


def _choose(known: Known, room: int, asker: str | None, zone: tzinfo | None) -> dict[str, Note]:
    def own(facts: Iterable[Fact]) -> list[Fact]:
        return list(islice((fact for fact in facts if speakers.split_key(fact)[0] in (None, asker)), _MOST))

    # However many others have allergies, they do not crowd out what this turn's speaker has said.
    pinned = sorted(
        [*own(known.newest("pinned")), *known.newest("safety")[:_MOST]],
        key=lambda fact: (speakers.split_key(fact)[0] != asker, is_instruction(fact)),
    )
    ahead = own(nsmallest(_MOST, known.on("dated").values(), key=lambda fact: fact.ends or date.max))
    groups = (
        (pinned, room // 2),
        (ahead, room // 20),
        (own(known.newest("core")), room // 8),
        (own(known.newest("other")), room // 5 - room // 8),
    )
    chosen: dict[str, Note] = {}
    left = 0
    for facts, share in groups:
        left, skipped = share + (left if facts is groups[-1][0] else 0), 0
        for fact in facts:
            note = _note(fact, asker, zone)
            if (size := count_tokens(note.line())) <= left:
                chosen[fact.id], left = note, left - size
            elif (skipped := skipped + 1) > _MOST_SKIPPED and facts is not pinned:
                break
    return dict(sorted(chosen.items(), key=lambda pair: int(pair[0][1:])))


def _note(fact: Fact, asker: str | None, zone: tzinfo | None) -> Note:
    """Only the name and the city of whoever is asking are labelled so."""
    speaker, key = speakers.split_key(fact)
    said_on, when = (fact.said_at or fact.since).astimezone(zone).date(), days_in_words(fact)
    if key in profile.SLOTS and speaker == asker:
        in_full = fact.text if profile.says_more(fact, key, speaker) else ""
        return Note(key, str(fact.value), None if key == "name" else said_on, speaker, when, in_full=in_full)
    label = "instruction" if is_instruction(fact) else fact.kind
    return Note(label, fact.text, said_on, _OWNER if asker and not speaker else None, when)
