"""A model that is small enough to write in a test."""

import json

import numpy as np
from safetensors.numpy import save_file

WORDS = ["[UNK]", "[CLS]", "[SEP]", "tea", "coffee", "rain", "in", "porto"]
SIZE, HEADS, LONGEST = 256, 4, 12


def write_model(folder, seed=0, cross=False, **config):
    """A BERT model of one layer with random weights. With `cross`, a cross-encoder."""
    chance, tensors = np.random.default_rng(seed), {}

    def add(name, *shape, centre=0.0, bias=True):
        tensors[f"{name}.weight"] = chance.normal(centre, 0.08, shape).astype(np.float32)
        if bias:
            tensors[f"{name}.bias"] = chance.normal(0, 0.1, shape[0]).astype(np.float32)

    for name, rows in {"word": len(WORDS), "position": 16, "token_type": 2}.items():
        add(f"embeddings.{name}_embeddings", rows, SIZE, bias=False)
    layer = "encoder.layer.0"
    for name in ("self.query", "self.key", "self.value", "output.dense"):
        add(f"{layer}.attention.{name}", SIZE, SIZE)
    add(f"{layer}.intermediate.dense", 64, SIZE)
    add(f"{layer}.output.dense", SIZE, 64)
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        add(f"{name}.LayerNorm", SIZE, centre=1)
    if cross:
        add("pooler.dense", SIZE, SIZE)
        tensors = {f"bert.{name}": value for name, value in tensors.items()}
        add("classifier", 1, SIZE)
    folder.mkdir()
    save_file(tensors, folder / "model.safetensors")
    config = {"model_type": "bert", "hidden_size": SIZE, "num_attention_heads": HEADS, "num_hidden_layers": 1} | config
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "sentence_bert_config.json").write_text(json.dumps({"max_seq_length": LONGEST}))
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "model": {"type": "WordLevel", "vocab": {word: n for n, word in enumerate(WORDS)}, "unk_token": "[UNK]"},
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder
