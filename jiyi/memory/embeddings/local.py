"""The embedder that runs in this process, on onnxruntime."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from jiyi.language.text import clean
from jiyi.memory.embeddings.embedding import SKETCH_BITS, SKETCH_TOKENS, Embedding

_BATCH_TOKENS = 384  # larger batches fall out of the processor's cache, and run slower
_CHARACTERS_PER_TOKEN = 16  # more than any text needs to fill the model, so the rest need not be tokenised


class LocalEmbedder:
    """A converted model. Safe to share between threads."""

    def __init__(self, folder: Path, threads: int = 0) -> None:
        about = json.loads((folder / "about.json").read_bytes())
        self._max_tokens = int(about["max_tokens"])
        self.identity = f"bert-int8:{about['weights'][:16]}:{self._max_tokens}"
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, Truncation(self._max_tokens)
        self._tokenizer = tokenizer.compile()
        self._words = np.asarray(np.load(folder / "words.npy", mmap_mode="r"))
        self._word_steps = np.load(folder / "word_steps.npy")
        self._positions = np.load(folder / "positions.npy")
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # The higher levels fuse sums and norms into an operator that is four times slower.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        # Threads that spin after a run would take the processor from the search that follows it.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(folder / "encoder.onnx", options, ["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        tokens = [self._tokens(text) for text in texts]
        made = {position: _embedding(tokens[position], vectors) for position, vectors in self._token_vectors(tokens)}
        return [made[position] for position in range(len(texts))]

    def embed_query(self, text: str) -> Embedding:
        return self.embed([text])[0]

    def _token_vectors(self, texts: Sequence[list[int]]) -> Iterator[tuple[int, NDArray[np.float32]]]:
        """Each text's position and its tokens' vectors, longest first, so that a batch needs little padding."""
        order = sorted(range(len(texts)), key=lambda position: -len(texts[position]))
        start = 0
        while start < len(order):
            width = len(texts[order[start]])
            batch = order[start : start + max(1, _BATCH_TOKENS // width)]
            start += len(batch)
            lengths = np.array([len(texts[position]) for position in batch], np.int32)
            ids = np.zeros((len(batch), width), np.int64)
            for row, position in enumerate(batch):
                ids[row, : lengths[row]] = texts[position]
            embedded = self._words[ids] * self._word_steps[ids] + self._positions[:width]
            mask = np.where(np.arange(width) < lengths[:, None, None, None], np.float32(0), np.float32(-1e4))
            (vectors,) = self._session.run(None, {"embedded": embedded, "mask": mask})
            for row, position in enumerate(batch):
                yield position, vectors[row, : lengths[row]]

    def _tokens(self, text: str) -> list[int]:
        start = clean(text[: self._max_tokens * _CHARACTERS_PER_TOKEN])
        return self._tokenizer.encode(start, encode_special_tokens=True).ids


def _embedding(tokens: list[int], vectors: NDArray[np.float32]) -> Embedding:
    if vectors.shape[1] < SKETCH_BITS:
        return Embedding.of(vectors.mean(axis=0))
    # Vocabularies list common tokens first. A short text repeats its tokens to fill the sketch.
    _, positions = np.unique(tokens, return_index=True)
    rarest = np.resize(positions[::-1], SKETCH_TOKENS)
    return Embedding.of(vectors.mean(axis=0), np.packbits(vectors[rarest, :SKETCH_BITS] > 0).tobytes())
