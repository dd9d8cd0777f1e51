"""The embedder and the reranker that run in this process."""

import json
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from zlib import crc32

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer, Truncation

from jiyi.memory.recall.embeddings import everyday
from jiyi.memory.recall.embeddings.cutting import passages_of
from jiyi.memory.recall.embeddings.embedding import Embedding
from jiyi.store.fork_gate import no_fork
from jiyi.text import clean

# A converted model on onnxruntime: from tokens to a vector for each.

T = TypeVar("T")

_BATCH_TOKENS = 384  # larger batches fall out of the processor's cache, and run slower
_CHARACTERS_PER_TOKEN = 16  # more than any text needs to fill the model, so the rest need not be tokenised
_MOST_THREADS = 4


class Encoder:
    """Safe to share between threads, and to use after a fork.

    One batch runs on one core, which is steadier than splitting it. Up to `threads` batches run at once.
    """

    def __init__(self, folder: Path, threads: int = 0, max_tokens: int = 512) -> None:
        self.about = json.loads((folder / "about.json").read_bytes())
        self.max_tokens = min(int(self.about["max_tokens"]), max_tokens)
        self._threads = threads or min(os.cpu_count() or 1, _MOST_THREADS)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, Truncation(self.max_tokens)
        self._tokenizer = tokenizer.compile()
        self._words = np.asarray(np.load(folder / "words.npy", mmap_mode="r"))
        self._word_steps = np.load(folder / "word_steps.npy")
        self._positions = np.load(folder / "positions.npy")
        self._types = np.load(folder / "types.npy") if (folder / "types.npy").exists() else None
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # The higher levels fuse sums and norms into an operator that is four times slower.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        self._session = onnxruntime.InferenceSession(folder / "encoder.onnx", options, ["CPUExecutionProvider"])

    def tokens(self, *texts: str) -> Encoding:
        """Of one text, or of a pair."""
        starts = [clean(text[: self.max_tokens * _CHARACTERS_PER_TOKEN]) for text in texts]
        with no_fork():
            return self._tokenizer.encode(starts if len(starts) > 1 else starts[0], encode_special_tokens=True)

    def run(self, texts: Sequence[Encoding], finish: Callable[[NDArray[np.float32]], T]) -> list[T]:
        """What `finish` makes of the vectors of each text's tokens."""
        tokens = [text.ids for text in texts]
        order = sorted(range(len(texts)), key=lambda position: -len(tokens[position]))  # so that little is padding
        batches, made = [], dict[int, T]()
        while order:
            size = max(1, _BATCH_TOKENS // max(len(tokens[order[0]]), 1))
            batches.append(order[:size])
            del order[:size]

        def encode(batch: list[int]) -> None:
            for position, vectors in zip(batch, self._vectors([texts[each] for each in batch]), strict=True):
                made[position] = finish(vectors[: len(tokens[position])])

        with no_fork():
            _share(encode, batches, self._threads)
        return [made[position] for position in range(len(texts))]

    def _vectors(self, texts: list[Encoding]) -> NDArray[np.float32]:
        lengths = np.array([len(text.ids) for text in texts], np.int32)
        ids = np.zeros((len(texts), lengths[0]), np.int64)
        for row, text in enumerate(texts):
            ids[row, : lengths[row]] = text.ids
        embedded = self._words[ids] * self._word_steps[ids] + self._positions[: lengths[0]]
        if self._types is not None:
            for row, text in enumerate(texts):
                embedded[row, : lengths[row]] += self._types[text.type_ids]
        mask = np.where(np.arange(lengths[0]) < lengths[:, None, None, None], np.float32(0), np.float32(-1e4))
        vectors: NDArray[np.float32] = self._session.run(None, {"embedded": embedded, "mask": mask})[0]
        return vectors


def _share(work: Callable[[T], None], jobs: list[T], threads: int) -> None:
    """Do the jobs here and on further threads. An executor would refuse them while the process is finishing up."""
    waiting, errors, helpers = deque(jobs), list[Exception](), []

    def serve() -> None:
        while not errors:
            try:
                job = waiting.popleft()
            except IndexError:
                return
            try:
                work(job)
            except Exception as error:
                errors.append(error)

    with suppress(RuntimeError):  # no thread starts during an exit
        for _ in range(min(threads, len(jobs)) - 1):
            helper = threading.Thread(target=serve, name="jiyi-encoder", daemon=True)
            helper.start()
            helpers.append(helper)
    try:
        serve()
    finally:
        waiting.clear()
        for helper in helpers:
            helper.join()
    if errors:
        raise errors[0]


# The embedder and the reranker.

_PAIR_TOKENS = 192


class LocalEmbedder:
    """A long text is read in passages, and its own vector is their average.

    Most models put all texts in a narrow cone, where any two seem alike. So vectors are measured from the cone's
    `centre`, which brings every model near the scale on which relevance is judged: about 0 for unrelated texts.
    """

    def __init__(self, folder: Path, threads: int = 0) -> None:
        self._encoder = Encoder(folder, threads)
        about = self._encoder.about
        self._by_first_token = about.get("pooling") == "cls"
        self._query_prompt, self._text_prompt = about.get("query_prompt", ""), about.get("text_prompt", "")
        self._pools_prompt = about.get("pools_prompt", True)
        self.identity = f"bert-int8:{about['weights'][:16]}:{self._encoder.max_tokens}"
        self.centre: NDArray[np.float32] | None = None
        # A model that needs none of this is left uncentred, so that the vectors which it has stored stay valid.
        if self._by_first_token or self._query_prompt or self._text_prompt:
            usage = [self._by_first_token, self._query_prompt, self._text_prompt, self._pools_prompt]
            self.identity += f":{crc32(json.dumps(usage).encode()):08x}"
            self.centre = self._find_centre(folder / "centre.npy")

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        parts = [passages_of(text) for text in texts]
        read = iter(self._directions([part for own in parts for part in own], self._text_prompt))
        return [self._embedding([next(read) for _ in own]) for own in parts]

    def embed_query(self, text: str) -> Embedding:
        """A reply waits for it, so of a long query only the first passage and the last are read."""
        parts = passages_of(text)
        if len(parts) > 2:
            parts = [parts[0], text[-len(parts[-1]) :]]
        return self._embedding(self._directions(parts, self._query_prompt))

    def reads_alike(self, text: str) -> bool:
        """Whether `embed_query` and `embed` make the same of it."""
        return self._query_prompt == self._text_prompt and len(passages_of(text)) <= 2

    def _find_centre(self, file: Path) -> NDArray[np.float32]:
        """It is worked out on the first load, which is part of converting."""
        if not file.exists():
            lines = [line for pair in everyday.LINES for line in pair]
            np.save(file, np.mean(self._directions(lines, self._text_prompt), axis=0))
        centre: NDArray[np.float32] = np.load(file)
        return centre

    def _directions(self, texts: Sequence[str], prompt: str) -> list[NDArray[np.float32]]:
        unpooled = len(self._encoder.tokens(prompt).ids) - 1 if prompt and not self._pools_prompt else 0

        def pool(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
            pooled = vectors[0] if self._by_first_token else vectors[min(unpooled, len(vectors) - 1) :].mean(axis=0)
            return np.asarray(pooled / max(float(np.linalg.norm(pooled)), 1e-12))

        return self._encoder.run([self._encoder.tokens(prompt + text) for text in texts], pool)

    def _embedding(self, directions: Sequence[NDArray[np.float32]]) -> Embedding:
        centred = np.array(directions) - (0 if self.centre is None else self.centre)
        return Embedding.of(centred.mean(axis=0), list(centred) if len(centred) > 1 else ())


class LocalReranker:
    """A cross-encoder, which reads a query and a text together."""

    def __init__(self, folder: Path, threads: int = 0) -> None:
        self._encoder = Encoder(folder, threads, _PAIR_TOKENS)
        with np.load(folder / "head.npz") as head:
            self._head = dict(head)

    def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        """For each text, the log odds that it answers the query."""
        return self._encoder.run([self._encoder.tokens(query, text) for text in texts], self._score)

    def _score(self, vectors: NDArray[np.float32]) -> float:
        pooled = np.tanh(self._head["pool_weight"] @ vectors[0] + self._head["pool_bias"])
        return float((self._head["score_weight"] @ pooled + self._head["score_bias"])[0])
