"""How often a turn waits for PostgreSQL, counted on the wire:  python -m benchmarks.round_trips"""

import argparse
import itertools
import os
import statistics
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from unittest.mock import patch

from fastapi.testclient import TestClient

from benchmarks.cluster import Cluster
from benchmarks.instant_model import ANSWER, instant_model
from benchmarks.relay import Relay
from benchmarks.turn_cost import Ask, line
from jiyi import Agent, Memory
from jiyi.errors import ModelError
from jiyi.memory.background import Lane
from jiyi.memory.memory import services_of
from jiyi.server.app import create_app
from jiyi.store import Keys

MOST = 10
EARLIER_ROUNDS = 300

_OTHER_LINES = (
    "And what about the other one?",
    "My name is Ming{n}, I am allergic to peanuts, and I work at Acme{n}.",
    "Which tea do I like?",
)


def talk(turns: int) -> list[str]:
    """The lines of `turn_cost`, and three that ask more of the store: a follow-up, several facts, and one recalled."""
    rounds = (
        [*(line(n + 5 * block) for n in range(5)), *(text.format(n=block) for text in _OTHER_LINES)]
        for block in itertools.count()
    )
    return list(itertools.islice(itertools.chain.from_iterable(rounds), turns))


@contextmanager
def ways(memory: Memory, earlier_rounds: int) -> Iterator[dict[str, Ask]]:
    """Each way has its own user, who has an earlier session to recall from. The server's two have keys of their own."""
    for name in ("library", "server", "client"):
        pairs = ((("user", line(n)), ("assistant", ANSWER)) for n in range(9000, 9000 + earlier_rounds))
        said = ({"role": role, "content": text} for role, text in itertools.chain.from_iterable(pairs))
        memory.user(name).add(said, "earlier")
    memory.flush()
    agent, services = Agent(memory), services_of(memory)
    keys = {name: Keys(services.database).make(name, "benchmark", services.now())[1] for name in ("server", "client")}
    history: list[object] = []

    def post(user: str, path: str, **body: object) -> Any:
        return client.post(path, json=body, headers={"Authorization": f"Bearer {keys[user]}"}).raise_for_status().json()

    def with_history(text: str) -> None:
        history.append({"role": "user", "content": text})
        history.append(post("client", "/v1/chat/completions", model="jiyi", messages=history)["choices"][0]["message"])
        assert client.portal
        client.portal.call(app.state.jiyi.detached.finish)  # It leaves the session's queue after it has answered.

    with TestClient(app := create_app(agent, "unused")) as client:
        yield {
            "Agent.ask": partial(agent.ask, user="library"),
            "/api/chat": lambda text: post("server", "/api/chat", text=text),
            "/v1": with_history,
        }


def count(relay: Relay, ask: Ask, texts: Iterable[str]) -> list[tuple[int, int]]:
    """For each turn, its own trips and those of its background work, which is run after it and never in a batch."""
    jobs: dict[Hashable, Callable[[], object]] = {}
    counts = []
    with patch.object(Lane, "submit", lambda lane, key, job: jobs.update({(lane.name, key): job})):
        for text in texts:
            relay.trips = 0
            ask(text)
            own = relay.trips
            while jobs:
                with suppress(ModelError):  # A review may find the model's one answer of no use.
                    jobs.pop(next(iter(jobs)))()
            counts.append((own, relay.trips - own))
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=60)
    parser.add_argument("--embeddings", default="none", help="as JIYI_EMBEDDINGS")
    args, most = parser.parse_args(), dict[str, int]()
    with Cluster() as cluster, Relay(cluster.port) as relay, instant_model() as url:
        os.environ.update(MODEL_BASE_URL=url, OPENAI_API_KEY="none", JIYI_RATE_LIMIT="0")
        store = relay.through(cluster.new_store())
        with Memory(store, embeddings=args.embeddings) as memory, ways(memory, EARLIER_ROUNDS) as each:
            print(f"{'':10}{'first turn':>12}{'then: mean':>12}{'most':>6}{'background: mean':>18}")
            for name, ask in each.items():
                (first, _), *rest = count(relay, ask, talk(args.turns + 1))
                own, later = zip(*rest, strict=True)
                print(f"{name:10}{first:>12}{statistics.mean(own):>12.1f}{max(own):>6}{statistics.mean(later):>18.1f}")
                most[name] = max(own)
    print(f"Target: at most {MOST} after the first turn")
    return 0 if max(most.values()) <= MOST else 1


if __name__ == "__main__":
    sys.exit(main())
