"""How often the right tool is among the 5 shown of 30:  python -m benchmarks.tool_picking

The tools are the built-in four and those of tools.tsv, of which five are described in Chinese. A batch of 60 has one
English and one Chinese request for each tool, model-written and model-labelled. The picker was tuned on the three
batches of tuning.tsv. held_out.tsv was set aside unscored until then, and nothing is to be tuned on it. A model
repeats itself, so those of its requests that resemble no tuning request are also counted apart, as "novel".
"""

import argparse
import sys
from difflib import get_close_matches
from pathlib import Path

from langchain_core.tools import BaseTool, StructuredTool

from jiyi.memory.recall import embeddings
from jiyi.settings import Settings
from jiyi.tools import builtin_tools
from jiyi.tools.picking import Picker

TARGET = 0.95


def rows(name: str) -> list[list[str]]:
    return [line.split("\t") for line in Path(__file__).with_name(f"{name}.tsv").read_text("utf-8").splitlines()]


def catalogue() -> list[BaseTool]:
    tools = builtin_tools(Settings())
    for name, arguments, description in rows("tools"):
        schema = {"type": "object", "properties": {argument: {"type": "string"} for argument in arguments.split()}}
        tools.append(StructuredTool(name=name, description=description, args_schema=schema, func=dict))
    return tools


def requests(batch: str) -> list[list[str]]:
    if batch != "novel":
        return rows(batch)
    tuned = [request for _, request in rows("tuning")]
    return [row for row in rows("held_out") if not get_close_matches(row[1], tuned, cutoff=0.6)]


def missed(picker: Picker, batch: str) -> list[str]:
    return [request for tool, request in requests(batch) if tool not in picker.pick(request)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--misses", action="store_true", help="list the requests that were missed")
    args = parser.parse_args()
    embedder, share = embeddings.load(), 0.0
    for way, picker in (("keywords", Picker(catalogue())), ("with embeddings", Picker(catalogue(), lambda: embedder))):
        for batch in ("tuning", "novel", "held_out"):
            misses, count = missed(picker, batch), len(requests(batch))
            share = 1 - len(misses) / count
            print(f"{way:16} {batch:9} {count - len(misses)}/{count}  {share:.1%}", *misses * args.misses, sep="\n  ")
    return 0 if share >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
