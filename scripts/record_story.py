"""Turn a played story into a test's recording:  python -m scripts.record_story STORY.json FOLDER > RECORDING.json

FOLDER holds each background call as N.request.txt and N.reply.txt, and the facts at the end in facts.txt.
"""

import json
import sys
from itertools import count, takewhile
from pathlib import Path
from typing import Any

ABOUT = "The story and the replies were written by language models, and the facts are model-labelled."


def reply_in(folder: Path, number: int) -> dict[str, Any]:
    """With the texts of facts in the place of their ids, which another run need not share."""
    request = json.loads((folder / f"{number}.request.txt").read_text(encoding="utf-8").rpartition("[user]\n")[2])
    reply: dict[str, Any] = json.loads((folder / f"{number}.reply.txt").read_text(encoding="utf-8"))
    texts = {id: line.rpartition(" (")[0] for id, line in request.get("known_facts", {}).items()}
    texts |= {one["id"]: one["fact"] for one in reply["facts"] if one.get("id")}
    named = ({**one, "id": "", "replaces": [texts[id] for id in one.get("replaces") or ()]} for one in reply["facts"])
    return {"summary": reply.get("summary") or "", "facts": [{k: v for k, v in one.items() if v} for one in named]}


def main(story: Path, folder: Path) -> None:
    numbers = takewhile(lambda number: (folder / f"{number}.reply.txt").exists(), count(1))
    recording = {"about": ABOUT, **json.loads(story.read_text(encoding="utf-8"))}
    recording["replies"] = [reply_in(folder, number) for number in numbers]
    recording["facts"] = (folder / "facts.txt").read_text(encoding="utf-8").splitlines()

    def lines(value: Any) -> str:
        items = (json.dumps(item, ensure_ascii=False) for item in value)
        return "[\n  " + ",\n  ".join(items) + "]" if isinstance(value, list) else json.dumps(value)

    print("{" + ",\n ".join(f'"{name}": {lines(value)}' for name, value in recording.items()) + "}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
