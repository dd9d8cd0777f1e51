"""Whether a turn costs more for a user with many facts:  python -m benchmarks.many_facts"""

import argparse
import os
import random
import statistics
import sys
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from benchmarks.instant_model import instant_model
from benchmarks.turn_cost import Way, measure, tutorial_turns, within
from jiyi import Agent, Memory
from jiyi.memory import facts
from jiyi.memory.facts.statements import as_statement
from jiyi.memory.user import handle_of

FEW = 100
MOST_GROWTH = 1.5

_FORMS = (
    "The report on {a} is in folder {n}",
    "Box {n} holds the {a} and the {b}",
    "Meeting {n} is about {a} {b}",
    "Likes {a} {b}",
    "第{n}号文件放在{a}旁边",
    "The {a} code is {n}",
)


def fill(folder: Path, count: int) -> None:
    """Facts of several kinds, said over two months. Some replace others, and many share words with the turns."""
    chance, now = random.Random(0), datetime.now(UTC)
    words = ["".join(chance.choices("bdfgklmnprstaeiou", k=7)) for _ in range(count // 3)]
    with Memory(folder) as memory, handle_of(memory.user("user-0")).write() as rows:
        for number in range(count):
            text = _FORMS[number % len(_FORMS)].format(n=number, a=chance.choice(words), b=chance.choice(words))
            facts.learn(rows, as_statement(text), now - timedelta(days=60) * (1 - number / count))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=10_000)
    parser.add_argument("--blocks", type=int, default=11)
    parser.add_argument("--embeddings", default="none")
    args = parser.parse_args()
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ.update(MODEL_BASE_URL=stack.enter_context(instant_model()), OPENAI_API_KEY="none")
        os.environ["JIYI_EMBEDDINGS"] = args.embeddings
        ways: dict[str, Way] = {}
        for count in (FEW, args.facts):
            fill(root / f"agent-{count}", count)
            fill(root / f"tutorial-{count}", count)
            memory = stack.enter_context(Memory(root / f"agent-{count}"))
            ways[f"Agent.ask, {count:,} facts"] = (partial(Agent(memory).ask, user="user-0"), memory.flush)
            ways[f"ask_agent, {count:,} facts"] = tutorial_turns(root / f"tutorial-{count}")
        times = measure(ways, args.blocks)
    for name, values in times.items():
        print(f"{name:26} {statistics.median(values):6.2f} ms")
    pairs = ((f"{way}, {args.facts:,} facts", f"{way}, {FEW} facts") for way in ("Agent.ask", "ask_agent"))
    held = [within(times, many, few, MOST_GROWTH) for many, few in pairs]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
