"""Two servers on PostgreSQL, without Redis and with it. It starts a throw-away PostgreSQL and Redis of its own."""

import argparse
import asyncio
import os
import statistics
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from benchmarks import cluster, redis_server
from benchmarks.redis_server import RedisServer
from benchmarks.relay import Relay
from benchmarks.server_load import others
from benchmarks.server_load.setting_up import clear_settings, enrolled, jiyi_serving, started
from benchmarks.server_load.users import Tally, User, load
from jiyi import Memory
from jiyi.store.messages import message_number

_PATHS = ("/api/chat", "/v1/chat/completions")
_WARMING_SECONDS = 3
_FAULT_SECONDS = 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["latency", "trips", "faults"], help="counting trips would slow them")
    parser.add_argument("--rate", type=float, default=15, help="turns a second")
    parser.add_argument("--seconds", type=float, default=10, help="for which each load is measured")
    given = parser.parse_args()
    if reason := cluster.why_absent() or redis_server.why_absent():
        sys.exit(reason)
    clear_settings()
    with cluster.Cluster() as postgres, RedisServer() as redis, started(others.run_model) as model:
        os.environ.update(
            MODEL_BASE_URL=f"{model}/v1", JIYI_EMBEDDINGS="none", PYTHON_DOTENV_DISABLED="1", NO_PROXY="*"
        )
        if given.what == "faults":
            _faults(postgres.new_store(), redis, given.rate)
        else:
            _compare(postgres, redis, given.rate, given.seconds, is_counting=given.what == "trips")


def _compare(postgres: cluster.Cluster, redis: RedisServer, rate: float, seconds: float, *, is_counting: bool) -> None:
    """Trips are all that the servers make during the load, in the background too. Times leave out the model's."""
    columns = ("PostgreSQL", "Redis") if is_counting else ("median ms", "p95 ms")
    print(f"{'':14}{'':22}{'turns':>6}{columns[0]:>12}{columns[1]:>12}")
    for name in ("without Redis", "with Redis"):
        with Relay(postgres.port) as to_postgres, Relay(redis.port) as to_redis:
            store, url = postgres.new_store(), redis.url if name == "with Redis" else ""
            reached = (to_postgres.through(store), to_redis.through(url)) if is_counting else (store, url)
            with Memory(store) as memory, _servers(reached[0], reached[1], reached[1]) as servers:
                for path in _PATHS:
                    people = enrolled(memory, round(2 * rate))
                    users = [User(number, key, servers[number % 2], path) for number, (_, key) in enumerate(people)]
                    _sound(asyncio.run(load(users, rate, _WARMING_SECONDS))[0])
                    to_postgres.trips = to_redis.trips = 0
                    done = _sound(asyncio.run(load(users, rate, seconds))[0]).done
                    waits = statistics.quantiles([1000 * (wait - others.MODEL_SECONDS) for _, wait in done], n=20)
                    trips = to_postgres.trips / len(done), to_redis.trips / len(done)
                    first, second = trips if is_counting else (waits[9], waits[18])
                    print(f"{name:14}{path:22}{len(done):>6}{first:>12.1f}{second:>12.1f}", flush=True)


def _faults(store: str, redis: RedisServer, rate: float) -> None:
    """Each user talks to both servers at once in one session, so that some turn is always waiting."""
    print(
        f"{'Redis is':12}{'turns':>6}{'failed':>8}{'crossed or stale':>18}{'lost':>6}{'overlapped':>12}{'worst s':>9}"
    )
    faults = 0
    with (
        Relay(redis.port) as link,
        Memory(store) as memory,
        _servers(store, redis.url, link.through(redis.url)) as servers,
        ThreadPoolExecutor(1) as breaking,
    ):
        for fault in ("well", "flushed", "restarted", "killed", "hung", "cut off"):
            people = enrolled(memory, round(rate))
            pairs = [
                [User(number, key, url, _PATHS[0], others.TURNS * side) for side, url in enumerate(servers)]
                for number, (_, key) in enumerate(people)
            ]
            broken = breaking.submit(_break, fault, redis, link)
            tally, _ = asyncio.run(load([user for pair in pairs for user in pair], None, 3 * _FAULT_SECONDS))
            broken.result()
            lost = overlapped = 0
            for (user, _), pair in zip(people, pairs, strict=True):
                stored = user.messages("default")
                lost += len({one["content"] for talk in pair for one in talk.messages} - {one.text for one in stored})
                numbers = [message_number(one.id) for one in stored]  # They are in the order of rounds.
                overlapped += sum(answer > later for answer, later in zip(numbers[1::2], numbers[2::2], strict=False))
            worst = max(wait for _, wait in tally.done)
            figures = f"{tally.errors:>8}{tally.crossed:>18}{lost:>6}{overlapped:>12}{worst:>9.1f}"
            print(f"{fault:12}{len(tally.done):>6}{figures}", flush=True)
            faults += tally.errors + tally.crossed + lost + overlapped
    if faults:
        sys.exit("Missed: no turn may fail, be lost, crossed or stale, or overlap another of its session.")


def _break(fault: str, redis: RedisServer, link: Relay) -> None:
    """For the middle third of a load. Only the second server is cut off."""
    time.sleep(_FAULT_SECONDS)
    with ExitStack() as lasting:
        if fault == "flushed":
            redis.client.flushall()
        elif fault == "restarted":
            redis.client.save()
            time.sleep(1.5)  # It comes back with old keys.
            redis.kill()
            redis.start()
        elif fault == "killed":
            redis.kill()
            lasting.callback(redis.start)
        elif fault != "well":
            lasting.enter_context(redis.hung() if fault == "hung" else link.cut())
        time.sleep(_FAULT_SECONDS)


@contextmanager
def _servers(store: str, *redis_urls: str) -> Iterator[list[str]]:
    with ExitStack() as stack:
        yield [stack.enter_context(jiyi_serving(1, JIYI_STORE=store, JIYI_REDIS_URL=url)) for url in redis_urls]


def _sound(tally: Tally) -> Tally:
    if tally.errors or tally.crossed:
        sys.exit(f"Turns that failed: {tally.errors}; crossed or stale: {tally.crossed}.")
    return tally


if __name__ == "__main__":
    main()
