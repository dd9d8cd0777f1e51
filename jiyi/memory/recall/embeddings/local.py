"""The embedder and the reranker that run in this process."""

import json
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer, Truncation

from jiyi.memory.recall.embeddings.embedding import SKETCH_BITS, SKETCH_TOKENS, Embedding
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

    def run(self, texts: Sequence[Encoding], finish: Callable[[list[int], NDArray[np.float32]], T]) -> list[T]:
        """What `finish` makes of each text's tokens and their vectors."""
        tokens = [text.ids for text in texts]
        order = sorted(range(len(texts)), key=lambda position: -len(tokens[position]))  # so that little is padding
        batches, made = [], dict[int, T]()
        while order:
            size = max(1, _BATCH_TOKENS // max(len(tokens[order[0]]), 1))
            batches.append(order[:size])
            del order[:size]

        def encode(batch: list[int]) -> None:
            for position, vectors in zip(batch, self._vectors([texts[each] for each in batch]), strict=True):
                made[position] = finish(tokens[position], vectors[: len(tokens[position])])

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
    def __init__(self, folder: Path, threads: int = 0) -> None:
        self._encoder = Encoder(folder, threads)
        self.identity = f"bert-int8:{self._encoder.about['weights'][:16]}:{self._encoder.max_tokens}"

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        return self._encoder.run([self._encoder.tokens(text) for text in texts], _embedding)

    def embed_query(self, text: str) -> Embedding:
        return self.embed([text])[0]


class LocalReranker:
    """A cross-encoder, which reads a query and a text together."""

    def __init__(self, folder: Path, threads: int = 0) -> None:
        self._encoder = Encoder(folder, threads, _PAIR_TOKENS)
        with np.load(folder / "head.npz") as head:
            self._head = dict(head)

    def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        """For each text, the log odds that it answers the query."""
        return self._encoder.run([self._encoder.tokens(query, text) for text in texts], self._score)

    def _score(self, _tokens: list[int], vectors: NDArray[np.float32]) -> float:
        pooled = np.tanh(self._head["pool_weight"] @ vectors[0] + self._head["pool_bias"])
        return float((self._head["score_weight"] @ pooled + self._head["score_bias"])[0])


def _embedding(tokens: list[int], vectors: NDArray[np.float32]) -> Embedding:
    if vectors.shape[1] < SKETCH_BITS:
        return Embedding.of(vectors.mean(axis=0))
    # Vocabularies list common tokens first. A short text repeats its tokens to fill the sketch.
    _, positions = np.unique(tokens, return_index=True)
    rarest = np.resize(positions[::-1], SKETCH_TOKENS)
    return Embedding.of(vectors.mean(axis=0), np.packbits(vectors[rarest, :SKETCH_BITS] > 0).tobytes())
