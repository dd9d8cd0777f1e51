"""The two measurements."""

import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks.many_users.filling import MESSAGES, START, Said, fill, history_of, opened
from jiyi import Memory
from jiyi.memory.memory import services_of

_CACHE_MB = 128
_WARM_UP = 20


def query_of(user: int, made: Sequence[Sequence[Said]]) -> str:
    return history_of(user, made)[user % MESSAGES].text[:40]


def _search(memory: Memory, user: int, query: str) -> tuple[float, list[str]]:
    start = time.perf_counter()
    hits = memory.user(str(user)).search(query, now=START)
    taken = time.perf_counter() - start
    services_of(memory).recall.upkeep.lane.wait()  # What a search sets off must not run during the next.
    return taken, [hit.text for hit in hits]


def compare(database: str, users: Sequence[int], made: Sequence[Sequence[Said]]) -> None:
    """Each user is also put alone in a store. The two stores take turns, and must give the same hits."""
    times: dict[str, list[tuple[float, float]]] = {"first": [], "cached": []}
    with opened(f"{database}?schema=many") as among:
        for count, user in enumerate(users):
            fill(database, f"alone{user}", [user], made)
            with opened(f"{database}?schema=alone{user}") as alone:
                for _ in range(8):  # so that both connections have their statements prepared
                    _search(alone, user, query_of(user, made))
                    _search(among, users[count - 1] if count else user, query_of(user, made))
                    for memory in (alone, among):
                        services_of(memory).recall.cache.clear()
                for kind in ("first", *["cached"] * 5):
                    order = (alone, among) if count % 2 else (among, alone)
                    found = {memory: _search(memory, user, query_of(user, made)) for memory in order}
                    assert found[alone][1] == found[among][1] != []
                    times[kind].append((found[alone][0], found[among][0]))
    for kind, pairs in times.items():
        alone_ms, among_ms = (1000 * median(side) for side in zip(*pairs, strict=True))
        print(f"{kind} search: {alone_ms:.1f} ms alone, {among_ms:.1f} ms among all: {among_ms / alone_ms:.2f}x")


def _resident_mb(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def serve(url: str, queries: dict[int, str]) -> str:
    """Run in a new process, so that its memory holds nothing of the filling."""
    with opened(url, _CACHE_MB) as memory:
        before, cache = 0.0, services_of(memory).recall.cache
        for count, (user, query) in enumerate(queries.items()):
            before = _resident_mb("VmRSS") if count <= _WARM_UP else before
            assert _search(memory, user, query)[1]
        kept, grown = len(cache.indexes), _resident_mb("VmHWM") - before
        return (
            f"memory: {before:.0f} MB at the start, and at most {grown:.0f} MB more over {len(queries):,} users with"
            f" cache_mb={_CACHE_MB}; {kept:,} fit, at {cache.nbytes / kept / 1024:.0f} kB each"
        )
