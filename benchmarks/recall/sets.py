"""Reading recall sets, with their embeddings and analyses kept in a cache folder between runs.

A set is a `.jsonl.gz` file with one history a line:
`{messages: [{session, at, role, name?, content}], questions: [{text, kind, at, evidence}]}`.
"""

import gzip
import hashlib
import json
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jiyi.forks import cached_property
from jiyi.memory.recall.embeddings import Embedder, Embedding
from jiyi.memory.recall.ranking import Index
from jiyi.memory.recall.ranking.matching import Query
from jiyi.memory.recall.ranking.rows import analyse
from jiyi.memory.recall.ranking.signals import Mode
from jiyi.records import Message

K = 10
_ANALYSING = ("text/__init__", "text/dates/*", "text/words", "memory/recall/cues", "memory/recall/ranking/rows")


@dataclass(frozen=True)
class Question:
    text: str
    embedded: str
    kind: str
    query: Query
    evidence: frozenset[str]

    def recall(self, ids: Sequence[str]) -> float:
        return len(self.evidence.intersection(ids[:K])) / min(K, len(self.evidence))


@dataclass(frozen=True)
class History:
    set: str
    number: int
    messages: list[Message]
    analyses: list[bytes]
    questions: list[Question]
    embeddings: Mapping[str, bytes]

    @cached_property
    def texts(self) -> frozenset[str]:
        return frozenset(message.text for message in self.messages)

    def embedding(self, text: str, mode: Mode) -> Embedding | None:
        return None if mode == "keywords" else Embedding.from_bytes(self.embeddings[text])

    def index(self, mode: Mode, rows: Iterable[int] | None = None) -> Index:
        """An index of all the messages, or of those at `rows`."""
        rows = range(len(self.messages)) if rows is None else list(rows)
        messages = [self.messages[row] for row in rows]
        index = Index(UTC)
        index.add(messages, [self.analyses[row] for row in rows])
        index.set_embeddings({each.id: made for each in messages if (made := self.embedding(each.text, mode))})
        return index


def read(folder: Path, cache: Path, embedder: Embedder, name: str = "*") -> list[History]:
    """Every history of every set in `folder`, or of the one with that name."""
    cache.mkdir(parents=True, exist_ok=True)
    paths = sorted(folder.glob(f"{name}.jsonl.gz"))
    return [history for path in paths for history in _read_set(path, cache, embedder)]


def _read_set(path: Path, cache: Path, embedder: Embedder) -> Iterator[History]:
    name = path.name.split(".")[0]
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        raw = [json.loads(line) for line in lines]
    messages = [[_message(row, each) for row, each in enumerate(history["messages"])] for history in raw]
    texts = {each.text for history in messages for each in history}
    questions = [_questions(history["questions"], own) for history, own in zip(raw, messages, strict=True)]
    queries = {each.embedded for own in questions for each in own}
    embeddings = _cached(
        cache / f"{name}-embeddings-{embedder.identity.replace(':', '-')}.pickle",
        texts,
        lambda missing: [embedding.to_bytes() for embedding in embedder.embed(missing)],
    )
    asked_as = _cached(
        cache / f"{name}-queries-{embedder.identity.replace(':', '-')}.pickle",
        queries,
        lambda missing: [embedder.embed_query(text).to_bytes() for text in missing],
    )
    analyses = _cached(
        cache / f"{name}-analyses-{_analysing_code()}.pickle",
        {(each.text, each.at) for history in messages for each in history},
        lambda missing: [analyse(Message("user", text, at), UTC) for text, at in missing],
    )
    known = embeddings | asked_as
    for number, (own, asked) in enumerate(zip(messages, questions, strict=True)):
        yield History(name, number, own, [analyses[each.text, each.at] for each in own], asked, known)


def _message(row: int, raw: dict[str, Any]) -> Message:
    at = datetime.fromisoformat(raw["at"])
    return Message(raw["role"], raw["content"], at, raw.get("name"), id=str(row), session=raw["session"])


def _questions(raw: list[dict[str, Any]], messages: list[Message]) -> list[Question]:
    speakers = Index(UTC)
    speakers.add(list({each.name: replace(each, text="") for each in messages}.values()))
    return [_question(each, speakers.to_embed(each["text"])) for each in raw]


def _question(raw: dict[str, Any], embedded: str) -> Question:
    query = Query.read(raw["text"], datetime.fromisoformat(raw["at"]).astimezone(UTC))
    return Question(raw["text"], embedded, raw["kind"], query, frozenset(map(str, raw["evidence"])))


def _analysing_code() -> str:
    """A digest of the code behind `analyse`, so that an edit is never measured on stale analyses."""
    package = Path(analyse.__code__.co_filename).parents[3]
    paths = [path for pattern in _ANALYSING for path in package.glob(f"{pattern}.py")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()[:12]


def _cached(path: Path, keys: set[Any], make: Callable[[list[Any]], list[bytes]]) -> dict[Any, bytes]:
    known: dict[Any, bytes] = pickle.loads(path.read_bytes()) if path.exists() else {}
    if missing := list(keys - known.keys()):
        known.update(zip(missing, make(missing), strict=True))
        path.write_bytes(pickle.dumps(known))
    return known
