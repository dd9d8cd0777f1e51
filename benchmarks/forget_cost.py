"""How long forgetting takes for a user with a large archive.

python -m benchmarks.forget_cost [--messages 100000]
"""

import argparse
import os
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from jiyi import Agent, Memory
from jiyi.memory.user import UserMemory

_ENGLISH = "the a plan river window because quickly model garden number table before answer light market paper".split()  # noqa: SIM905
_CHINESE = ["今天", "问题", "方法", "可以", "数据", "因为", "结果", "这个", "需要", "时间"]
_SESSION = 200  # messages


def fill(user: UserMemory, count: int) -> None:
    """Questions of 12 words and answers of 40. Every other session is in Chinese."""
    chance = random.Random(0)
    for number in range(count // _SESSION):
        words, gap = (_CHINESE, "") if number % 2 else (_ENGLISH, " ")
        rounds = (("user", 12), ("assistant", 40)) * (_SESSION // 2)
        user.add([{"role": role, "content": gap.join(chance.choices(words, k=k))} for role, k in rounds], str(number))
    user.add([{"role": "user", "content": "I live in Leeds. My salary is 85,000. 我对花生过敏。"}], "last")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=100_000)
    arguments = parser.parse_args()
    os.environ["JIYI_EMBEDDINGS"] = "none"
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder)) as memory:
        user, agent = memory.user("ann"), Agent(memory)
        fill(user, arguments.messages)
        acts: dict[str, Callable[[], object]] = {
            "a subject": lambda: user.forget(about="花生"),
            "a slot, in chat": lambda: agent.ask("forget where I live", user="ann"),
            "a thing, in chat": lambda: agent.ask("delete my salary", user="ann"),
            "a session": lambda: user.forget(session="1"),
            "the user": lambda: user.forget(everything=True),
        }
        for name, act in acts.items():
            memory.flush()
            start, processor = time.monotonic(), time.thread_time()
            act()
            print(f"{name}: {time.monotonic() - start:.1f} s, processor {time.thread_time() - processor:.1f} s")


if __name__ == "__main__":
    main()
