"""How long the commands that need no model take, against `import langchain.agents`: `python -m benchmarks.start_up`.

Each is a whole process, on a store that has a few turns. They take turns, and the quickest run of each counts.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from jiyi import Agent, Memory, Settings

TARGET = 0.5
RUNS = 6
FLOOR = "import langchain.agents"
COMMANDS = ("--help", "memory list", "sessions", "trace", "plans", "keys list", "export")


def fill(store: Path) -> None:
    with Memory(store, settings=Settings(), embeddings="none") as memory:
        agent = Agent(memory, tools=[])
        for text in ("My name is Ada and I live in Leeds.", "我喜欢喝绿茶。", "Where do I live?"):
            agent.ask(text)


def seconds(arguments: list[str], folder: str) -> float:
    variables = {name: value for name, value in os.environ.items() if not name.startswith("JIYI_")}
    variables["PYTHONPATH"] = str(Path(__file__).parent.parent.absolute())
    # Both sides run from bytecode, as an installed package does. The first run writes it.
    variables |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(Path(folder, "bytecode"))}
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, env=variables, check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> int:
    calls = {FLOOR: ["-c", FLOOR]} | {f"jiyi {command}": ["-m", "jiyi", *command.split()] for command in COMMANDS}
    with tempfile.TemporaryDirectory() as folder:
        fill(Path(folder, "agent_memory"))
        runs = [{name: seconds(arguments, folder) for name, arguments in calls.items()} for _ in range(RUNS)]
    best = {name: min(run[name] for run in runs) for name in calls}
    floor = best.pop(FLOOR)
    print(f"{FLOOR}: {floor:.2f} s. Each command should take under {TARGET} of that.")
    for name, taken in best.items():
        print(f"{name:<18}{taken / floor:.2f}x{'  MISSED' if taken / floor >= TARGET else ''}")
    return int(max(best.values()) / floor >= TARGET)


if __name__ == "__main__":
    sys.exit(main())
