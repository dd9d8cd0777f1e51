"""Turning a sentence-transformers folder into the files that `Encoder` loads."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from jiyi.memory.embeddings.graph import bert

_ROWS_AT_ONCE = 16_384
_PARTS = ("weight", "bias")
_HEADS = {  # a cross-encoder's last two layers, by the prefix of its other tensors
    "bert.": {"pool": "bert.pooler.dense", "score": "classifier"},
    "roberta.": {"pool": "classifier.dense", "score": "classifier.out_proj"},
}


def convert(source: Path, target: Path) -> None:
    """Write the graph, the embedding tables, the tokenizer and `about.json` into the folder `target`."""
    config = _json(source / "config.json")
    _check_supported(source, config)
    with safe_open(source / "model.safetensors", "np") as weights:
        names = set(weights.keys())
        prefix = next((each for each in _HEADS if f"{each}embeddings.word_embeddings.weight" in names), "")

        def tensor(name: str) -> NDArray[np.float32]:
            return np.asarray(weights.get_tensor(prefix + name), np.float32)

        (target / "encoder.onnx").write_bytes(bert(tensor, config).SerializeToString())
        _save_words(tensor("embeddings.word_embeddings.weight"), target)
        # RoBERTa counts positions from after its padding token's number.
        first = 0 if config["model_type"] == "bert" else config.get("pad_token_id", 1) + 1
        positions = tensor("embeddings.position_embeddings.weight")[first:]
        types = tensor("embeddings.token_type_embeddings.weight")
        np.save(target / "positions.npy", positions + types[0])
        if (head := _HEADS.get(prefix)) and f"{head['score']}.weight" in names:
            parts = {f"{ours}_{part}": f"{theirs}.{part}" for ours, theirs in head.items() for part in _PARTS}
            arrays: Any = {ours: np.asarray(weights.get_tensor(theirs), np.float32) for ours, theirs in parts.items()}
            if len(arrays["score_bias"]) == 1:
                np.savez(target / "head.npz", **arrays)
                if len(types) > 1:
                    np.save(target / "types.npy", types - types[0])
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    stated = _json(source / "sentence_bert_config.json", optional=True).get("max_seq_length")
    with (source / "model.safetensors").open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    about = {"weights": digest, "max_tokens": min(stated or len(positions), len(positions))}
    (target / "about.json").write_text(json.dumps(about), encoding="utf-8")


def _json(path: Path, optional: bool = False) -> dict[str, Any]:
    return {} if optional and not path.exists() else dict(json.loads(path.read_bytes()))


def _check_supported(source: Path, config: dict[str, Any]) -> None:
    kind = config.get("model_type"), config.get("hidden_act", "gelu"), config.get("position_embedding_type", "absolute")
    if kind[0] not in ("bert", "roberta", "xlm-roberta") or kind[1:] != ("gelu", "absolute"):
        raise ValueError(f"only plain BERT and RoBERTa models run locally, and this one is {'/'.join(map(str, kind))}")
    if not _json(source / "1_Pooling" / "config.json", optional=True).get("pooling_mode_mean_tokens", True):
        raise ValueError("only models with mean pooling run locally")


def _save_words(table: NDArray[np.float32], target: Path) -> None:
    """The word table is most of the model. Outside the graph it can be mapped, so only the rows in use are read."""
    steps = np.maximum(np.maximum(table.max(axis=1), -table.min(axis=1)), 1e-12)[:, None] / 127
    words = np.empty(table.shape, np.int8)
    for start in range(0, len(table), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        words[rows] = np.rint(table[rows] / steps[rows])
    np.save(target / "words.npy", words)
    np.save(target / "word_steps.npy", steps)
