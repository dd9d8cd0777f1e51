"""mem0's embedded default beside jiyi, with the same embedder:  python -m benchmarks.recall.peer SETS [--recall]

Run it in an environment of its own that has both jiyi and `mem0ai`. mem0 stores raw messages (`infer=False`), so it
calls no language model either. Its own search threshold is switched off, which can only help its recall.
"""

import argparse
import importlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import Any

from platformdirs import user_cache_path

from benchmarks.recall import sets
from benchmarks.recall.sets import History, K
from jiyi.bench import sets as public
from jiyi.bench.speed import seconds
from jiyi.memory.recall import embeddings
from jiyi.memory.recall.embeddings import Embedder, Embedding
from jiyi.memory.recall.ranking.vectors import direction
from jiyi.records import Message
from jiyi.settings import Settings

_SIZE, _SEARCHES = 3000, 100
_LEAST_RATIO = 5


class _Ours:
    """Our embedder in mem0's shape. Messages' vectors come from the cache; a query's is always made anew."""

    def __init__(self, embedder: Embedder, known: Mapping[str, bytes]) -> None:
        self._embedder, self._known = embedder, known

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        stored = self._known.get(text) if memory_action == "add" else None
        return list(direction(Embedding.from_bytes(stored) if stored else self._embedder.embed_query(text)).tolist())


@contextmanager
def _mem0(messages: Sequence[Message], embedder: _Ours) -> Iterator[Any]:
    """Yield a search that returns positions in `messages`."""
    with TemporaryDirectory() as folder:
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder)
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        store = {"path": f"{folder}/qdrant", "embedding_model_dims": len(embedder.embed("size"))}
        config = {"llm": unused, "embedder": unused, "vector_store": {"provider": "qdrant", "config": store}}
        memory = importlib.import_module("mem0").Memory.from_config(config | {"history_db_path": ":memory:"})
        memory.embedding_model = embedder
        places = {}
        for place, message in enumerate(messages):
            added = memory.add([{"role": message.role, "content": message.text}], user_id="u", infer=False)
            places[added["results"][0]["id"]] = str(place)
        search = partial(memory.search, top_k=K, filters={"user_id": "u"}, threshold=0.0)
        yield lambda text: [places[hit["id"]] for hit in search(text)["results"]]
        memory.vector_store.client.close()


def recall(histories: Sequence[History], embedder: Embedder) -> float:
    shares = []
    for history in histories:
        with _mem0(history.messages, _Ours(embedder, history.embeddings)) as search:
            shares += [question.recall(search(question.text)) for question in history.questions]
    return mean(shares)


def speed(histories: Sequence[History], embedder: Embedder) -> float:
    """How many times faster our search is. The two take turns, and each embeds the query."""
    messages = [message for history in histories for message in history.messages]
    messages = (messages * 2)[:_SIZE]
    questions = [question.text for history in histories for question in history.questions]
    said = [public.Said.model_validate(asdict(each) | {"content": each.text}) for each in messages]
    with (
        _mem0(messages, _Ours(embedder, histories[0].embeddings)) as search,
        public.scratch_memory(Settings()) as memory,
    ):
        user = memory.user("u")
        public.History(messages=said, questions=[]).store(user)
        memory.flush()
        asked = questions[:: len(questions) // _SEARCHES]
        times = [(seconds(partial(search, text)), seconds(partial(user.search, text))) for text in asked]
    theirs, ours = (median(column) for column in zip(*times, strict=True))
    print(f"{len(messages):,} messages: mem0 {theirs * 1000:.1f} ms, jiyi {ours * 1000:.1f} ms, {theirs / ours:.1f}x")
    return float(theirs / ours)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, help="a folder of .jsonl.gz recall sets, locomo among them")
    parser.add_argument("--cache", type=Path, default=user_cache_path("jiyi", appauthor=False) / "recall")
    parser.add_argument("--recall", nargs="+", metavar="SET", help="score mem0's recall on these, in place of timing")
    args = parser.parse_args()
    embedder = embeddings.load()
    for name in args.recall or ():
        own = sets.read(args.sets, args.cache, embedder, name)
        print(f"{name:12} mem0's recall@10: {recall(own, embedder):.3f}", flush=True)
    if args.recall:
        return 0
    return 0 if speed(sets.read(args.sets, args.cache, embedder, "locomo"), embedder) >= _LEAST_RATIO else 1


if __name__ == "__main__":
    raise SystemExit(main())
