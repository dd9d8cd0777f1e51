"""200 users on two server processes, beside a plain proxy. It leaves its users in the store, so give a scratch one."""

import argparse
import asyncio
import os
import statistics
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass

from benchmarks.cluster import Cluster
from benchmarks.server_load import others
from benchmarks.server_load.setting_up import EARLIER, clear_settings, enrolled, jiyi_serving, started
from benchmarks.server_load.users import User, load
from jiyi import Memory
from jiyi.memory import UserMemory
from jiyi.memory.recall import embeddings

OFFERED = 40
LEAST_ON_SQLITE, LEAST_ON_POSTGRES = 0.9, 0.8
WORKERS = 2

_RAMP_SECONDS = 3
_PATHS = {"proxy": "/v1/chat/completions", "openai": "/v1/chat/completions", "rest": "/api/chat"}


@dataclass(frozen=True)
class Result:
    rate: float
    median: float
    p95: float
    faults: int


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", nargs="?", help="a folder or a postgresql:// URL; by default a temporary folder")
    parser.add_argument("--postgres", action="store_true", help="start a throw-away PostgreSQL for the store")
    parser.add_argument("--users", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=8, help="for which each load is measured")
    parser.add_argument("--embeddings", help="as JIYI_EMBEDDINGS; by default the usual model if it has been fetched")
    given = parser.parse_args()
    with ExitStack() as stack:
        clear_settings()
        if embedder := given.embeddings or (None if embeddings.is_ready() else "none"):
            os.environ["JIYI_EMBEDDINGS"] = embedder
        store = stack.enter_context(Cluster()).new_store() if given.postgres else given.store
        store = store or stack.enter_context(tempfile.TemporaryDirectory())
        model = stack.enter_context(started(others.run_model))
        os.environ.update(MODEL_BASE_URL=f"{model}/v1", JIYI_STORE=store, PYTHON_DOTENV_DISABLED="1", NO_PROXY="*")
        memory = stack.enter_context(Memory())
        print(f"{given.users} users, {WORKERS} processes, embeddings: {memory.settings.embeddings}")
        urls = {"proxy": stack.enter_context(started(others.run_proxy, WORKERS))}
        urls["openai"] = urls["rest"] = stack.enter_context(jiyi_serving(WORKERS))
        people = enrolled(memory, given.users)
        print(f"{'':8}{'offered':>9}{'answered/s':>12}{'median s':>10}{'p95 s':>8}{'errors':>8}{'crossed':>9}")
        results, talks = {}, {}
        for way, path in _PATHS.items():
            users = talks[way] = [User(number, key, urls[way], path) for number, (_, key) in enumerate(people)]
            warming, _ = asyncio.run(load(users[:30], None, 3))
            results[way] = [_measure(way, users, rate, given.seconds) for rate in (OFFERED, None)]
            if warming.errors or warming.crossed:
                sys.exit(f"{way} failed while warming up.")
        lost = sum(_is_lost(user, [talks["openai"][i], talks["rest"][i]]) for i, (user, _) in enumerate(people))
    shares = {way: results[way][0].rate / results["proxy"][0].rate for way in ("openai", "rest")}
    print(f"Users whose archive differs from what they were answered: {lost}")
    for way, share in shares.items():
        print(f"{way}: {share:.0%} of the proxy at {OFFERED}/s offered; saturates at {results[way][1].rate:.0f}/s")
    least = LEAST_ON_POSTGRES if "://" in store else LEAST_ON_SQLITE
    if lost or any(result.faults for both in results.values() for result in both) or min(shares.values()) < least:
        sys.exit(f"Missed: no error, no lost or crossed turn, and {least:.0%} of the proxy.")


def _measure(way: str, users: list[User], rate: float | None, seconds: float) -> Result:
    """The rate counts the answers that came between the end of the ramp and the end of the load."""
    tally, start = asyncio.run(load(users, rate, _RAMP_SECONDS + seconds))
    counted = sum(0 <= at - start - _RAMP_SECONDS < seconds for at, _ in tally.done)
    waits = statistics.quantiles([wait for _, wait in tally.done], n=20) if len(tally.done) > 1 else [0.0] * 19
    result = Result(counted / seconds, waits[9], waits[18], tally.errors + tally.crossed)
    figures = f"{result.rate:>12.1f}{result.median:>10.2f}{result.p95:>8.2f}{tally.errors:>8}{tally.crossed:>9}"
    print(f"{way:8}{rate or 'all':>9}{figures}", flush=True)
    return result


def _is_lost(user: UserMemory, talks: list[User]) -> bool:
    stored = [[message.text for message in user.messages(name)] for name in user.sessions() if name != EARLIER]
    return sorted(stored) != sorted([m["content"] for m in talk.messages] for talk in talks if talk.messages)


if __name__ == "__main__":
    main()
