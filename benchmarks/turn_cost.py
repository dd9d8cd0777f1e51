"""What memory adds to a turn, and whether that grows with the store:  python -m benchmarks.turn_cost"""

import argparse
import itertools
import os
import runpy
import shutil
import statistics
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from langchain.agents import create_agent

from benchmarks.instant_model import ANSWER, instant_model
from jiyi import Agent, Memory
from jiyi.memory.recall import embeddings

MOST_OVER_BARE, MOST_WITH_EMBEDDER = 1.8, 3.0
MOST_GROWTH = 1.25
FEW_USERS = 10
BLOCK = 48

_LINES = (
    "我住在郑州，{n}天后要去北京开会。",
    "The report for project {n} is in the shared folder.",
    "第{n}份报告放在哪里了？",
    "What did I say about project {n}?",
    "I like green tea, and meeting {n} moved to Friday.",
)

Ask = Callable[[str], object]
Way = tuple[Ask, Callable[[], object]]
"""How to take a turn, and how to wait for the background work."""


def line(number: int) -> str:
    return _LINES[number % len(_LINES)].format(n=number)


def fill(folder: Path, users: int) -> None:
    """Give each user a profile and a session of four rounds."""
    with Memory(folder) as memory:
        for user in range(users):
            pairs = (({"role": "user", "content": line(n)}, {"role": "assistant", "content": ANSWER}) for n in range(4))
            memory.user(f"user-{user}").add(itertools.chain.from_iterable(pairs))


def bare_turns(agent: Agent) -> Ask:
    """`create_agent` with the same model, tools and instructions, and the last eight rounds kept in a list."""
    graph: Any = create_agent(agent.model, agent.tools, system_prompt=agent.system_prompt)
    window: deque[Any] = deque(maxlen=16)

    def ask(text: str) -> None:
        graph.invoke({"messages": [*window, ("user", text)]})
        window.extend([("user", text), ("assistant", ANSWER)])

    return ask


def tutorial_turns(folder: Path) -> Way:
    """`ask_agent`, which also keeps the JSON files, from a copy of its module that has this store."""
    os.environ["JIYI_STORE"] = str(folder)
    module = runpy.run_module("agent_with_memory")
    return partial(module["ask_agent"], "default", user_id="user-0"), module["_parts"].memory(folder).flush


def measure(ways: dict[str, Way], blocks: int) -> dict[str, list[float]]:
    """Milliseconds a turn, per block. The ways take turns, and each block pays for the background work that it made."""
    times: dict[str, list[float]] = {name: [] for name in ways}
    for block in range(blocks + 1):
        for name, (ask, settle) in ways.items():
            start = time.perf_counter()
            for number in range(block * BLOCK, (block + 1) * BLOCK):
                ask(line(number))
            settle()
            times[name].append((time.perf_counter() - start) * 1000 / BLOCK)
    return {name: values[1:] for name, values in times.items()}  # The first block fills the window and the caches.


def with_embedder(folder: Path, bare: Way, blocks: int) -> dict[str, list[float]]:
    """The same turns with the default embedder, beside what embedding their texts costs by itself."""
    embedder = embeddings.load()
    with Memory(folder, embeddings=embeddings.DEFAULT_MODEL) as memory:
        turns = partial(Agent(memory).ask, user="user-0"), memory.flush
        alone = embedder.embed_query, partial(embedder.embed, [ANSWER])
        return measure({"bare": bare, "with the embedder": turns, "the embedder alone": alone}, blocks // 2 + 1)


def within(times: dict[str, list[float]], name: str, base: str, most: float) -> bool:
    ratio = statistics.median(ours / theirs for ours, theirs in zip(times[name], times[base], strict=True))
    print(f"{name} / {base}: {ratio:.2f} (target: at most {most})")
    return ratio <= most


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=10_000)
    parser.add_argument("--blocks", type=int, default=11)
    args = parser.parse_args()
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ.update(MODEL_BASE_URL=stack.enter_context(instant_model()), OPENAI_API_KEY="none")
        os.environ["JIYI_EMBEDDINGS"] = "none"
        ways: dict[str, Way] = {}
        for users in (FEW_USERS, args.users):
            fill(root / f"agent-{users}", users)
            shutil.copytree(root / f"agent-{users}", root / f"tutorial-{users}")
            memory = stack.enter_context(Memory(root / f"agent-{users}"))
            agent = Agent(memory)
            ways.setdefault("bare", (bare_turns(agent), lambda: None))
            ways[f"Agent.ask, {users:,} users"] = (partial(agent.ask, user="user-0"), memory.flush)
            ways[f"ask_agent, {users:,} users"] = tutorial_turns(root / f"tutorial-{users}")
        times = measure(ways, args.blocks)
        embedding = with_embedder(root / "embedding", ways["bare"], args.blocks) if embeddings.is_ready() else {}
    for name, values in (embedding | times).items():
        print(f"{name:26} {statistics.median(values):6.2f} ms")
    held = [within(times, name, "bare", MOST_OVER_BARE) for name in times if name != "bare"]
    for way in ("Agent.ask", "ask_agent"):
        held.append(within(times, f"{way}, {args.users:,} users", f"{way}, {FEW_USERS} users", MOST_GROWTH))
    if embedding:
        held.append(within(embedding, "with the embedder", "bare", MOST_WITH_EMBEDDER))
    else:
        print("With the embedder: not measured. Run `jiyi fetch` first.")
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
