"""What forgetting costs a user with a large archive, and what it costs the other users of a large store.

python -m benchmarks.forget_cost own [--messages 100000]
python -m benchmarks.forget_cost others [--messages 200000] [--runs 3] [--store FOLDER]
"""

import argparse
import os
import random
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.instant_model import instant_model
from jiyi import Agent, Memory
from jiyi.memory.user import UserMemory

_ENGLISH = "the a plan river window because quickly model garden number table before answer light market paper".split()  # noqa: SIM905
_CHINESE = ["今天", "问题", "方法", "可以", "数据", "因为", "结果", "这个", "需要", "时间"]
_SESSION = 200  # messages
_FORGETS = 5  # of each kind, in a run


def fill(user: UserMemory, count: int) -> None:
    """Questions of 12 words and answers of 40. Every other session is in Chinese."""
    chance = random.Random(0)
    for number in range(count // _SESSION):
        words, gap = (_CHINESE, "") if number % 2 else (_ENGLISH, " ")
        rounds = (("user", 12), ("assistant", 40)) * (_SESSION // 2)
        user.add([{"role": role, "content": gap.join(chance.choices(words, k=k))} for role, k in rounds], str(number))
    user.add([{"role": "user", "content": "I live in Leeds. My salary is 85,000. 我对花生过敏。"}], "last")


def own(folder: Path, messages: int) -> None:
    with Memory(folder) as memory:
        user, agent = memory.user("ann"), Agent(memory)
        fill(user, messages)
        acts: dict[str, Callable[[], object]] = {
            "a subject": lambda: user.forget(about="花生"),
            "a slot, in chat": lambda: agent.ask("forget where I live", user="ann"),
            "a thing, in chat": lambda: agent.ask("forget my salary", user="ann"),
            "a session": lambda: user.forget(session="1"),
            "the user": lambda: user.forget(everything=True),
        }
        for name, act in acts.items():
            memory.flush()
            start, processor = time.monotonic(), time.thread_time()
            act()
            print(f"{name}: {time.monotonic() - start:.1f} s, processor {time.thread_time() - processor:.1f} s")


def fill_with_others(memory: Memory, messages: int) -> None:
    """Users of 200 messages, ten of whom talk at a time. Questions have 15 words and answers 150."""
    chance = random.Random(0)
    words = ["".join(chance.choices("aeioubcdfglmnprst", k=chance.randint(2, 8))) for _ in range(3000)] + ["Leeds"]
    for block in range(messages // 20):
        rounds = (("user", 15), ("assistant", 150)) * 10
        said = [{"role": role, "content": " ".join(chance.choices(words, k=k))} for role, k in rounds]
        memory.user(f"u{block // 100 * 10 + block % 10}").add(said, "s")


def turns_during(agent: Agent, work: Callable[[], object]) -> list[float]:
    """The seconds that each of another user's turns takes, with a short pause between them."""
    done, times = threading.Event(), list[float]()

    def talk() -> None:
        while not done.wait(0.02):
            start = time.monotonic()
            if warnings := agent.ask("hello there", user="other").warnings:
                raise RuntimeError(warnings[0])
            times.append(time.monotonic() - start)

    with ThreadPoolExecutor(1) as pool:
        talking = pool.submit(talk)
        try:
            work()
            time.sleep(0.05)
        finally:
            done.set()
        talking.result()
    return times


def others(folder: Path, messages: int, runs: int) -> None:
    kinds: dict[str, Callable[[UserMemory], object]] = {
        "nothing": lambda user: user.forget(about="zebra"),
        "a word that others use": lambda user: user.forget(about="Leeds"),
        "a session": lambda user: user.forget(session="0"),
        "the user": lambda user: user.forget(everything=True),
    }
    with instant_model() as url:
        os.environ.update(MODEL_BASE_URL=url, OPENAI_API_KEY="none")
        with Memory(folder) as memory:
            if not memory.users():
                fill_with_others(memory, messages)
            agent, users = Agent(memory), [memory.user(f"leaving{number}") for number in range(_FORGETS)]
            print(f"The store has {(folder / 'memory.db').stat().st_size / 1e6:.0f} MB.")
            print("run | forgetting | each, s | usual turn, ms | worst turn | worst in as long with no forgetting")
            turns_during(agent, partial(time.sleep, 2))
            for run in range(1, runs + 1):
                for user in users:
                    fill(user, 2 * _SESSION)
                memory.flush()
                for name, forget in kinds.items():
                    start = time.monotonic()
                    during = turns_during(agent, partial(list, map(forget, users)))
                    took = time.monotonic() - start
                    quiet = turns_during(agent, partial(time.sleep, took))
                    usual = statistics.median(quiet)
                    ratios = f"{max(during) / usual:.1f}x | {max(quiet) / usual:.1f}x"
                    print(f"{run} | {name} | {took / _FORGETS:.2f} | {usual * 1000:.0f} | {ratios}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("whose", choices=["own", "others"], nargs="?", default="own")
    parser.add_argument("--messages", type=int)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--store", type=Path, help="a new folder, which is kept so that the next run need not fill it")
    arguments = parser.parse_args()
    os.environ["JIYI_EMBEDDINGS"] = "none"
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.store or Path(scratch)
        if arguments.whose == "own":
            own(folder, arguments.messages or 100_000)
        else:
            others(folder, arguments.messages or 200_000, arguments.runs)


if __name__ == "__main__":
    main()
