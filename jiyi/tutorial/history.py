"""Loading a session's window as a list, and saving such a list into an archive that only grows."""

import zlib
from collections.abc import Iterable, Sequence
from itertools import pairwise

from jiyi import forks
from jiyi.memory import UserMemory
from jiyi.memory.files.contents import history_entries
from jiyi.records import Message
from jiyi.tutorial.messages import SUMMARY_MARK, Entry, History, serialize_history

_REACH = 1000
"""How many rounds others may add between a load and its save before the loaded ones are no longer recognised."""

_saving = forks.Lock()


def load(user: UserMemory, session: str, rounds: int) -> list[dict[str, str]]:
    return list(_entries(user.messages(session, rounds)))


def save(user: UserMemory, session: str, history: History, rounds: int) -> None:
    if isinstance(history, list | tuple) and not history:
        user.forget(session=session)
        return
    given = [
        entry
        for entry in serialize_history(history)
        if entry["role"] != "system" and entry["content"].strip() and not entry["content"].startswith(SUMMARY_MARK)
    ]
    with _saving:
        stored = _entries(user.messages(session, len(given) + _REACH))
        user.add(given[_known(given, stored, len(load(user, session, rounds))) :], session)


def _entries(messages: Iterable[Message]) -> list[Entry]:
    """Ids repeat between stores, so an entry's id holds its time as well. A checksum shows if it has been edited."""
    return [
        Entry.of(entry["role"], entry["content"], f"{message.id}@{message.at.timestamp()}#{_checksum(entry)}")
        for message in messages
        for entry in history_entries([message])
    ]


def _checksum(entry: dict[str, str]) -> str:
    return f"{zlib.crc32(repr(_wording(entry)).encode()):08x}"


def _wording(entry: dict[str, str]) -> tuple[str, str]:
    return entry["role"], entry["content"].strip()


def _known(given: Sequence[dict[str, str]], stored: Sequence[Entry], window_size: int) -> int:
    """How many entries at the start of `given` the archive already holds."""
    # With one character for each distinct message, comparing histories is searching in text.
    letters: dict[tuple[str, str], str] = {}
    new, old = (
        "".join(letters.setdefault(_wording(entry), chr(len(letters))) for entry in entries)
        for entries in (given, stored)
    )
    asking = {letter for (role, _), letter in letters.items() if role == "human"}

    if loaded := _last_loaded(given, stored):
        return _follow(new, old, *loaded, asking)[0]
    window_start = len(old) - window_size
    for whole in (old, old[window_start:]):
        if new.startswith(whole):
            return len(whole)
    start = _best_start(new, old)
    count, end = _follow(new, old, 0, start, asking)
    # One old round in common, such as a greeting, is chance.
    rounds = sum(letter in asking for letter in new[:count])
    return count if end == len(old) or rounds > 1 or (count > 1 and start >= window_start) else 0


def _last_loaded(given: Sequence[dict[str, str]], stored: Sequence[Entry]) -> tuple[int, int] | None:
    """Where each list goes on after the last entry that was loaded from this session and left as it was."""
    places = {str(entry.id).partition("#")[0]: place for place, entry in enumerate(stored, 1)}
    found = None
    for position, entry in enumerate(given, 1):
        origin, _, checksum = str(getattr(entry, "id", "")).partition("#")
        if places.get(origin, 0) > (found[1] if found else 0) and checksum == _checksum(entry):
            found = position, places[origin]
    return found


def _best_start(new: str, old: str) -> int:
    """The last place in `old` that holds the longest beginning of `new`."""
    low, high = 0, len(new)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if new[:middle] in old else (low, middle - 1)
    return old.rfind(new[:low])


def _follow(new: str, old: str, at_new: int, at_old: int, asking: set[str]) -> tuple[int, int]:
    """Step through both lists round by round, past what others added in between, to the first round not stored."""
    starts = [at for at in range(at_new, len(new)) if at == at_new or new[at] in asking]
    for start, end in pairwise([*starts, len(new)]):
        whole = new[start:end]
        found = old.find(whole, at_old)
        if found < 0 or (found > at_old and whole[0] not in asking):
            begun = max(size for size in range(len(whole)) if old.endswith(whole[:size], at_old))
            return start + begun, len(old) if begun else at_old
        at_old = found + len(whole)
    return len(new), at_old
