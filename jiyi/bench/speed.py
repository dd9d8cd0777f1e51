"""Recall's speed and size through the public API, as ratios to the embedder's own in the same run."""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from statistics import median

from jiyi.bench.made_up import made_up
from jiyi.bench.sets import History, Question, scratch_memory
from jiyi.errors import InputError, JiyiError
from jiyi.memory import Memory, embeddings
from jiyi.memory.embeddings import Embedder
from jiyi.memory.ranking.analysis import analyse
from jiyi.memory.recall.cache import analysis_stamp
from jiyi.memory.recall.models import Stamped, local_name
from jiyi.settings import Settings
from jiyi.store import Owner, UserStore

SIZES = (10_000, 100_000)

_USER = "bench"
_ADDED, _ADDED_AT_ONCE = 1200, 400
_SEARCHES, _STARTS = 60, 3


@dataclass(frozen=True)
class Figure:
    name: str
    messages: int
    value: float
    """A ratio, or for `bytes` a number of them."""
    target: float
    met: bool
    ms: float | None = None
    floor_ms: float | None = None


def measure(settings: Settings, histories: Sequence[History] = (), sizes: Sequence[int] = SIZES) -> Iterator[Figure]:
    """Some messages are added and embedded. The user is then filled up with copies of them, vectors and all."""
    if not (model := local_name(settings.embeddings)):
        raise InputError("Speed is measured against a local embedder. Unset JIYI_EMBEDDINGS, or name a model.")
    embedder = embeddings.load(model)
    histories = histories or [made_up(min(_ADDED, *sizes), _SEARCHES)]
    questions = [question for history in histories for question in history.questions]
    questions = list(islice(cycle(questions[:: max(len(questions) // _SEARCHES, 1)]), _SEARCHES))
    said = [message for history in histories for message in history.messages][: min(_ADDED, *sizes)]
    with scratch_memory(settings.model_copy(update={"reranker": None}), embeddings=model) as memory:
        yield _adding(memory, embedder, History(messages=said, questions=[]))
        for size in sorted(sizes):
            _fill(memory, Stamped(embedder).stamp, len(said), size)
            if size == min(sizes):
                yield _first_search(memory, model, questions[0], size)
                yield _bytes(memory, questions[0], size)
            yield from _searching(memory, embedder, questions, size)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _ratio(name: str, size: int, ours: float, floor: float, most: float) -> Figure:
    return Figure(name, size, ours / floor, most, ours / floor <= most, ours * 1000, floor * 1000)


def _adding(memory: Memory, embedder: Embedder, history: History) -> Figure:
    user = memory.user(_USER)
    user.remember("The store is open, and its embedder loaded.")
    memory.flush()
    ours = floor = 0.0
    for start in range(0, len(history.messages), _ADDED_AT_ONCE):
        part = History(messages=history.messages[start : start + _ADDED_AT_ONCE], questions=[])
        floor += seconds(partial(embedder.embed, [message.content for message in part.messages]))
        ours += seconds(partial(part.store, user)) + seconds(memory.flush)
    count = len(history.messages)
    return Figure("adding", count, floor / ours, 0.8, floor / ours >= 0.8, ours * 1000 / count, floor * 1000 / count)


def _fill(memory: Memory, stamp: int, originals: int, size: int) -> None:
    zone = memory.settings.zone
    memory.flush()
    with UserStore(memory._services.database, Owner(_USER)).write() as rows:
        messages = list(islice(rows.messages.after(), originals))
        vectors, _ = rows.derived.vectors(stamp, 0, 4 * originals)
        analyses = {message.id: analyse(message, zone) for message in messages}
        stored, sessions = len(rows.messages.searchable_ids("", size)), {}
        copies = {}
        for number, message in zip(range(stored, size), cycle(each for each in messages if each.id in vectors)):
            name = f"{number // originals} {message.session}"
            if name not in sessions:
                sessions[name] = rows.sessions.open(name)
            copies[rows.messages.add(sessions[name], message.round, replace(message, id="")).id] = message.id
        rows.derived.set_vectors(stamp, {copy: vectors[original] for copy, original in copies.items()})
        rows.derived.set_analyses(analysis_stamp(zone), {copy: analyses[original] for copy, original in copies.items()})


def _first_search(memory: Memory, model: str, question: Question, size: int) -> Figure:
    def cold(*search: str) -> float:
        command = [sys.executable, "-m", "jiyi.bench.cold", model, *search]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"JIYI_RERANKER": ""})
        if done.returncode:
            raise JiyiError(f"A new process could not search: {done.stderr.strip()[-300:]}")
        return float(done.stdout)

    pairs = [(cold(memory.settings.store, _USER, question.text), cold()) for _ in range(_STARTS)]
    return _ratio("first_search", size, median(ours for ours, _ in pairs), median(floor for _, floor in pairs), 1.5)


def _bytes(memory: Memory, question: Question, size: int) -> Figure:
    """What the search that builds the index leaves allocated."""
    tracemalloc.start()
    try:
        memory.user(_USER).search(question.text)
        each = tracemalloc.get_traced_memory()[0] / size
    finally:
        tracemalloc.stop()
    return Figure("bytes", size, each, 2048, each <= 2048)


def _searching(memory: Memory, embedder: Embedder, questions: Sequence[Question], size: int) -> Iterator[Figure]:
    user = memory.user(_USER)
    user.search(questions[0].text)
    for name in ("search", "search_after_write"):
        memory.flush()
        ours, floor = [], []
        for number, question in enumerate(questions):
            floor.append(seconds(partial(embedder.embed_query, question.text)))
            if name == "search_after_write":
                user.add([{"role": "user", "content": questions[number - 1].text, "at": question.at}])
            ours.append(seconds(partial(user.search, question.text, now=question.at)))
        yield _ratio(name, size, median(ours), median(floor), 2 if size <= SIZES[0] else 5)
