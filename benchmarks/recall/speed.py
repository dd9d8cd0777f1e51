"""The index's speed and size, as ratios to the embedder's in the same run:  python -m benchmarks.recall.speed SETS

Each set's messages are repeated to fill the index. Times are medians.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from platformdirs import user_cache_path

from benchmarks.recall import sets
from benchmarks.recall.sets import History
from jiyi.memory import embeddings
from jiyi.memory.embeddings import Embedder, Embedding
from jiyi.memory.ranking import Index, Query, analyse
from jiyi.records import Message

_SEARCHES = 60
_BULK = 200
_LOADED_AT_ONCE = 2000


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _stored(histories: Sequence[History], size: int) -> list[tuple[Message, bytes, bytes]]:
    """Messages with their analyses and embeddings, as a store would hand them over."""
    rows: list[tuple[Message, bytes, bytes]] = []
    for number, history in enumerate(cycle(histories)):
        for message, analysis in zip(history.messages, history.analyses, strict=True):
            copy = replace(message, id=str(len(rows)), session=f"{number} {message.session}")
            rows.append((copy, analysis, history.embeddings[message.text]))
        if len(rows) >= size:
            break
    return rows[:size]


def _load(index: Index, rows: Sequence[tuple[Message, bytes, bytes]]) -> None:
    for start in range(0, len(rows), _LOADED_AT_ONCE):
        part = rows[start : start + _LOADED_AT_ONCE]
        index.add([message for message, _, _ in part], [analysis for _, analysis, _ in part])
        index.set_embeddings({message.id: Embedding.from_bytes(blob) for message, _, blob in part})


def searching(histories: Sequence[History], embedder: Embedder, size: int, loading: float) -> str:
    rows, index = _stored(histories, size + _SEARCHES), Index(UTC)
    building = _seconds(lambda: _load(index, rows[:size]))
    questions = [question for history in histories for question in history.questions]
    questions = questions[:: max(1, len(questions) // _SEARCHES)]
    now = histories[0].messages[-1].at

    def search(text: str, written: Message | None = None) -> None:
        if written:
            index.add([written])
        index.search(Query.read(text, now), embedder.embed_query(index.to_embed(text)))

    floor, warm, written = [], [], []
    for question, (message, _, blob) in zip(cycle(questions), rows[size:]):
        floor.append(_seconds(partial(embedder.embed_query, question.text)))
        warm.append(_seconds(partial(search, question.text)))
        written.append(_seconds(partial(search, question.text, message)))
        index.set_embeddings({message.id: Embedding.from_bytes(blob)})
    return (
        f"{size:>7,} messages: floor {median(floor) * 1000:.1f} ms, search {median(warm) / median(floor):.2f}x, "
        f"with a write {median(written) / median(floor):.2f}x, building {building / loading:.2f}x the embedder's "
        f"loading, {index.nbytes // len(index):,} bytes a message"
    )


def adding(history: History, embedder: Embedder) -> str:
    messages, index = list(islice(history.messages, _BULK)), Index(UTC)
    made: list[Embedding] = []
    embedding = _seconds(lambda: made.extend(embedder.embed([message.text for message in messages])))
    indexing = _seconds(lambda: index.add(messages, [analyse(message, UTC) for message in messages]))
    indexing += _seconds(lambda: index.set_embeddings({m.id: e for m, e in zip(messages, made, strict=True)}))
    return f"adding at {embedding / (embedding + indexing):.0%} of the embedder's {len(messages) / embedding:.0f}/s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, help="a folder of .jsonl.gz recall sets")
    parser.add_argument("--cache", type=Path, default=user_cache_path("jiyi", appauthor=False) / "recall")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--threads", type=int, default=0, help="the embedder's; by default, every core")
    args = parser.parse_args()
    embedder = embeddings.load(threads=args.threads)
    loading = _seconds(lambda: embeddings.load(threads=args.threads))
    print(f"loading the embedder: {loading:.2f} s")
    histories = sets.read(args.sets, args.cache, embedder)
    for name in sorted({each.set for each in histories}):
        own = [each for each in histories if each.set == name]
        for size in args.sizes:
            print(f"{name:12}", searching(own, embedder, size, loading), flush=True)
        print(f"{name:12}", adding(own[0], embedder), flush=True)


if __name__ == "__main__":
    main()
