"""Turning a sentence-transformers folder into the files that `Encoder` loads."""

import hashlib
import json
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (it teaches numpy bfloat16, in which some models are saved)
import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

from jiyi.text.catalogue import Phrase

# A BERT encoder as an ONNX graph with int8 weights, written from the model's own tensors.

Tensors = Callable[[str], NDArray[np.float32]]

_RUNTIME = "com.microsoft"  # onnxruntime's fused operators
_SWAP = (0, 2, 1, 3)  # tokens and heads change places
_WEIGHT_STEPS = 63  # with all eight bits, processors that lack VNNI overflow while they add products


class _Graph:
    """Collects nodes. Activations have a row per token, and each method returns the name of its output."""

    def __init__(self, tensor: Tensors, config: Mapping[str, Any]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._tensor = tensor
        self._head_size = int(config["hidden_size"] // config["num_attention_heads"])
        self._epsilon = float(config.get("layer_norm_eps", 1e-12))
        self._rows_shape = self.constant(np.array([-1, config["hidden_size"]], np.int64))
        self.batch_shape = self.node("Shape", "embedded")
        heads = self.constant(np.array([-1, self._head_size], np.int64))
        self._heads_shape = self.node("Concat", self.node("Shape", "embedded", end=2), heads, axis=0)

    def constant(self, value: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def rows(self, batch: str) -> str:
        return self.node("Reshape", batch, self._rows_shape)

    def parameter(self, name: str) -> str:
        return self.constant(self._tensor(name))

    def norm(self, x: str, name: str) -> str:
        scale, bias = self.parameter(f"{name}.weight"), self.parameter(f"{name}.bias")
        return self.node("LayerNormalization", x, scale, bias, epsilon=self._epsilon)

    def products(self, x: str, *names: str) -> list[str]:
        """`x` times each named weight, without the bias.

        Each token is quantised by its own range. One range for the batch would make a vector depend on its mates.
        """
        axis = self.constant(np.array([1], np.int64))
        low = self.node("Neg", self.node("ReduceMin", x, axis))
        reach = self.node("Max", self.node("ReduceMax", x, axis), low, self.constant(np.array(1e-6, np.float32)))
        step, zero = self.constant(np.array(1 / 127, np.float32)), self.constant(np.array(128, np.uint8))
        quantised = self.node("QuantizeLinear", self.node("Div", x, reach), step, zero)
        outputs = []
        for name in names:
            weight = self._tensor(f"{name}.weight").T
            steps = np.maximum(np.abs(weight).max(axis=0), 1e-12) / _WEIGHT_STEPS
            integers = self.constant(np.rint(weight / steps).astype(np.int8))
            inputs = quantised, integers, step, self.constant(steps), zero
            outputs.append(self.node("Mul", self.node("MatMulIntegerToFloat", *inputs, domain=_RUNTIME), reach))
        return outputs

    def biased(self, product: str, name: str) -> str:
        return self.node("Add", product, self.parameter(f"{name}.bias"))

    def add_and_norm(self, x: str, residual: str, name: str) -> str:
        (product,) = self.products(x, f"{name}.dense")
        return self.norm(self.node("Add", self.biased(product, f"{name}.dense"), residual), f"{name}.LayerNorm")

    def attention(self, x: str, name: str) -> str:
        names = [f"{name}.{part}" for part in ("query", "key", "value")]
        query, key, value = (
            self.node("Transpose", self.node("Reshape", self.biased(product, part), self._heads_shape), perm=_SWAP)
            for product, part in zip(self.products(x, *names), names, strict=True)
        )
        scores = self.node("FusedMatMul", query, key, transB=1, alpha=self._head_size**-0.5, domain=_RUNTIME)
        shares = self.node("Softmax", self.node("Add", scores, "mask"))
        return self.rows(self.node("Transpose", self.node("MatMul", shares, value), perm=_SWAP))

    def layer(self, x: str, name: str) -> str:
        x = self.add_and_norm(self.attention(x, f"{name}.attention.self"), x, f"{name}.attention.output")
        (wide,) = self.products(x, f"{name}.intermediate.dense")
        wide = self.node("BiasGelu", wide, self.parameter(f"{name}.intermediate.dense.bias"), domain=_RUNTIME)
        return self.add_and_norm(wide, x, f"{name}.output")


def bert(tensor: Tensors, config: Mapping[str, Any]) -> ModelProto:
    """The graph from summed input embeddings to a vector per token. `mask` is 0, or far below it for padding."""
    graph = _Graph(tensor, config)
    x = graph.norm(graph.rows("embedded"), "embeddings.LayerNorm")
    for number in range(config["num_hidden_layers"]):
        x = graph.layer(x, f"encoder.layer.{number}")
    output = graph.node("Reshape", x, graph.batch_shape)
    shape = ["texts", "tokens", config["hidden_size"]]
    inputs = [
        helper.make_tensor_value_info("embedded", TensorProto.FLOAT, shape),
        helper.make_tensor_value_info("mask", TensorProto.FLOAT, ["texts", 1, 1, "tokens"]),
    ]
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, shape)]
    return helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(_RUNTIME, 1)],
        ir_version=9,
    )


# Converting a folder.

_ROWS_AT_ONCE = 16_384
_PARTS = ("weight", "bias")
_POOLINGS = {"mean": "mean", "mean_tokens": "mean", "cls": "cls", "cls_token": "cls"}
_HEADS = {  # a cross-encoder's last two layers, by the prefix of its other tensors
    "bert.": {"pool": "bert.pooler.dense", "score": "classifier"},
    "roberta.": {"pool": "classifier.dense", "score": "classifier.out_proj"},
}


def convert(source: Path, target: Path) -> None:
    """Write the graph, the embedding tables, the tokenizer and `about.json` into the folder `target`."""
    config = _json(source / "config.json")
    _check_supported(config)
    usage = usage_of(source)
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
    about = {"weights": digest, "max_tokens": min(stated or len(positions), len(positions)), **usage}
    (target / "about.json").write_text(json.dumps(about), encoding="utf-8")


def _json(path: Path, optional: bool = False) -> dict[str, Any]:
    return {} if optional and not path.exists() else dict(json.loads(path.read_bytes()))


def usage_of(source: Path) -> dict[str, Any]:
    """How the folder says that its model is used: the pooling, and the prompts that go before queries and texts."""
    pooling = _json(source / "1_Pooling" / "config.json", optional=True)
    # sentence-transformers once wrote a flag for each mode, and now writes their names.
    flagged = [key.removeprefix("pooling_mode_") for key, on in pooling.items() if "_mode_" in key and on]
    named = pooling.get("pooling_mode") or flagged or "mean"
    mode = named if isinstance(named, str) else "+".join(named)
    if mode not in _POOLINGS:
        raise ValueError(Phrase("only mean and CLS pooling run locally, and this model has {mode}", mode=mode))
    stated = _json(source / "config_sentence_transformers.json", optional=True)
    prompts = stated.get("prompts") or {}
    default = prompts.get(stated.get("default_prompt_name"), "")
    return {
        "pooling": _POOLINGS[mode],
        "query_prompt": prompts.get("query") or default,
        "text_prompt": next(filter(None, map(prompts.get, ("document", "passage", "corpus"))), default),
        "pools_prompt": pooling.get("include_prompt", True),
    }


def _check_supported(config: dict[str, Any]) -> None:
    kind = config.get("model_type"), config.get("hidden_act", "gelu"), config.get("position_embedding_type", "absolute")
    if kind[0] not in ("bert", "roberta", "xlm-roberta") or kind[1:] != ("gelu", "absolute"):
        raise ValueError(
            Phrase(
                "only plain BERT and RoBERTa models run locally, and this one is {names}",
                names="/".join(map(str, kind)),
            )
        )


def _save_words(table: NDArray[np.float32], target: Path) -> None:
    """The word table is most of the model. Outside the graph it can be mapped, so only the rows in use are read."""
    steps = np.maximum(np.maximum(table.max(axis=1), -table.min(axis=1)), 1e-12)[:, None] / 127
    words = np.empty(table.shape, np.int8)
    for start in range(0, len(table), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        words[rows] = np.rint(table[rows] / steps[rows])
    np.save(target / "words.npy", words)
    np.save(target / "word_steps.npy", steps)
