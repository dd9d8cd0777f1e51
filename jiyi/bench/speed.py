"""Recall's speed and size through the public API, as ratios to the embedder's own in the same run."""

import os
import random
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import cycle, islice
from statistics import median

from jiyi.bench.sets import History, Question, Said, scratch_memory
from jiyi.errors import InputError, JiyiError
from jiyi.memory import Memory
from jiyi.memory.memory import services_of
from jiyi.memory.recall import embeddings
from jiyi.memory.recall.cache import analysis_stamp
from jiyi.memory.recall.embeddings import Embedder
from jiyi.memory.recall.models import Stamped, local_name
from jiyi.memory.recall.ranking.rows import analyse
from jiyi.settings import Settings
from jiyi.store import Owner, UserStore
from jiyi.text.catalogue import Phrase

# A history to time, for whoever has no recall set. It says nothing about quality.

_ENGLISH = {
    "who": "my sister,the landlord,Priya,our new manager,Tom,an old classmate,the neighbour,Dr Okafor,the coach",
    "did": "repaired,ordered,lost,recommended,painted,returned,borrowed,photographed,cancelled,sold,inspected",
    "what": "the blue bicycle,a rice cooker,the lease,two concert tickets,the garden shed,a cello,the tax forms",
    "where": "in Porto,at the office,near the harbour,at the market,on the train,in the library,at the clinic",
    "when": "yesterday,last week,in March,this morning,on Friday,two weeks ago,a while back",
}
_CHINESE = {
    "who": "我姐姐,房东,王小明,新来的经理,老同学,邻居,李医生,教练,客户",
    "did": "修好了,订购了,弄丢了,推荐了,退掉了,借走了,拍下了,卖掉了,检查了",
    "what": "蓝色自行车,电饭煲,租房合同,两张演唱会门票,季度报告,大提琴,体检单",
    "where": "在郑州,在办公室,在码头附近,在菜市场,在高铁上,在图书馆,在诊所",
    "when": "昨天,上周,三月,今天早上,周五,两周前,前些日子",
}
_FORMS = (
    (_ENGLISH, "So {who} {did} {what} {where} {when}, for {n} dollars. ", "Who {did} {what} {where} {when}?"),
    (_CHINESE, "{when}{who}{where}{did}{what}，花了{n}元。", "{when}是谁{where}{did}{what}？"),
)
_START = datetime(2025, 1, 1, tzinfo=UTC)
_SESSION = 20


def made_up(messages: int, questions: int) -> History:
    chance = random.Random(0)

    def text(language: int, asking: bool = False) -> str:
        parts, statement, question = _FORMS[language % len(_FORMS)]
        chosen = {name: chance.choice(values.split(",")) for name, values in parts.items()}
        return (question if asking else statement).format(n=chance.randrange(10_000), **chosen)

    said = [
        Said(
            session=str(n // _SESSION),
            at=_START + timedelta(days=n // _SESSION, minutes=n % _SESSION),
            role="assistant" if n % 2 else "user",
            content="".join(text(n // _SESSION) for _ in range(chance.randint(1, 3))),
        )
        for n in range(messages)
    ]
    asked = [Question(text=text(n, asking=True), at=said[-1].at, evidence=[0]) for n in range(questions)]
    return History(messages=said, questions=asked)


# The measurements.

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
        raise InputError(Phrase("Speed is measured against a local embedder. Unset JIYI_EMBEDDINGS, or name a model."))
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
    with UserStore(services_of(memory).database, Owner(_USER)).write() as rows:
        messages = list(islice(rows.messages.after(), originals))
        vectors, _ = rows.search_data.vectors(stamp, 0, 4 * originals)
        analyses = {message.id: analyse(message, zone) for message in messages}
        stored, sessions = len(rows.messages.searchable_ids("", size)), {}
        copies = {}
        for number, message in zip(range(stored, size), cycle(each for each in messages if each.id in vectors)):
            name = f"{number // originals} {message.session}"
            if name not in sessions:
                sessions[name] = rows.sessions.open(name)
            copies[rows.messages.add(sessions[name], message.round, replace(message, id="")).id] = message.id
        rows.search_data.set_vectors(stamp, {copy: vectors[original] for copy, original in copies.items()})
        rows.search_data.set_analyses(
            analysis_stamp(zone), {copy: analyses[original] for copy, original in copies.items()}
        )


def _first_search(memory: Memory, model: str, question: Question, size: int) -> Figure:
    def cold(*search: str) -> float:
        command = [sys.executable, "-m", "jiyi.bench.cold", model, *search]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"JIYI_RERANKER": ""})
        if done.returncode:
            raise JiyiError(Phrase("A new process could not search: {said}", said=done.stderr.strip()[-300:]))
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
