"""Peak memory and time of `jiyi import` on a generated ChatGPT export, and how long it keeps another writer waiting.

python -m benchmarks.import_cost [--megabytes 500] [--one-conversation]     (Linux)
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from jiyi import Memory

_ENGLISH = "the a plan river window because quickly model garden number table before answer light market paper".split()  # noqa: SIM905
_CHINESE = ["今天", "问题", "方法", "可以", "数据", "因为", "结果", "这个", "需要", "时间"]
_FACTS = ("I live in Leeds.", "我住在郑州。", "I like green tea.", "我对花生过敏。")


def node(number: int, is_first: bool, chance: random.Random) -> dict[str, Any]:
    """Questions of about 150 characters and answers of about 2,000; a fifth in Chinese."""
    is_user, is_chinese = number % 2 == 0, number % 10 < 2
    words, gap, stop = (_CHINESE, "", "。") if is_chinese else (_ENGLISH, " ", ". ")
    text = "".join(gap.join(chance.choices(words, k=12)) + stop for _ in range(2 if is_user else 30))
    message = {
        "id": f"{number:036}",
        "author": {"role": "user" if is_user else "assistant", "name": None, "metadata": {}},
        "create_time": 1_700_000_000.5 + number,
        "content": {"content_type": "text", "parts": [chance.choice(_FACTS) if number % 1000 == 0 else text]},
        "status": "finished_successfully",
        "metadata": {"model_slug": "gpt-4o", "citations": []},
        "recipient": "all",
    }
    return {"id": f"{number:036}", "message": message, "parent": None if is_first else f"{number - 1:036}"}


def generate(path: Path, size: int, length: int) -> None:
    chance, number, written = random.Random(0), 0, 0
    with path.open("w", encoding="ascii") as file:
        while written < size:
            file.write(f'{"," if number else "["}{{"id": "c{number}", "mapping": {{')
            first = number
            while written < size and number - first < length:
                entry = json.dumps(node(number, number == first, chance))
                written += file.write(f'{"," * (number > first)}"{number:036}": {entry}')
                number += 1
            file.write(f'}}, "current_node": "{number - 1:036}"}}')
        file.write("]")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--one-conversation", action="store_true")
    arguments = parser.parse_args()
    os.environ["JIYI_EMBEDDINGS"] = "none"
    with tempfile.TemporaryDirectory() as folder, Memory(Path(folder, "store")) as memory:
        export = Path(folder, "conversations.json")
        generate(export, arguments.megabytes * 10**6, sys.maxsize if arguments.one_conversation else 20)
        command = [sys.executable, "-m", "jiyi", "import", str(export), "--store", str(Path(folder, "store"))]
        start = time.monotonic()
        waits: list[float] = []
        with subprocess.Popen(command) as importer:
            while not (ended := os.wait4(importer.pid, os.WNOHANG))[0]:
                before = time.monotonic()
                memory.user("bystander").add([{"role": "user", "content": "hello"}], session=str(len(waits)))
                waits.append(time.monotonic() - before)
                time.sleep(1)
        usage = ended[2]
    print(f"peak memory {usage.ru_maxrss * 1024 / 10**6:.0f} MB, {time.monotonic() - start:.0f} s")
    print(f"processor time {usage.ru_utime + usage.ru_stime:.0f} s")
    print(f"another process's write: median {statistics.median(waits):.2f} s, longest {max(waits):.2f} s")


if __name__ == "__main__":
    main()
