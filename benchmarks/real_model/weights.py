"""A small chat model as a GGUF file, written from the safetensors that its makers publish."""

import json
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (It teaches NumPy bfloat16.)
import numpy as np
from huggingface_hub import snapshot_download
from platformdirs import user_cache_path
from safetensors.numpy import load_file

_FILES = ["config.json", "tokenizer.json", "model.safetensors"]
_CHATML = (
    "{% for m in messages %}<|im_start|>{{ m['role'] }}\n{{ m['content'] }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def gguf_file(model: str) -> Path:
    """Fetched and converted on first use."""
    folder = user_cache_path("jiyi") / "real-model"
    target = folder / f"{model.rpartition('/')[2]}-q8_0.gguf"
    if not target.exists():
        folder.mkdir(parents=True, exist_ok=True)
        _write(Path(snapshot_download(model, allow_patterns=_FILES)), partial := target.with_suffix(".part"))
        partial.replace(target)
    return target


def _write(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_text("utf-8"))
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    _add_tokenizer(writer, json.loads((folder / "tokenizer.json").read_text("utf-8")), config)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, stored in load_file(folder / "model.safetensors").items():
        weight = stored.astype(np.float32)
        if name.endswith(("q_proj.weight", "k_proj.weight")):  # llama.cpp rotates neighbours, not halves
            weight = weight.reshape(-1, 2, head_size // 2, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weight.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(str(names.get_name(name, [".weight"])), gguf.quants.quantize(weight, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer: Any, tokenizer: dict[str, Any], config: dict[str, Any]) -> None:
    vocabulary, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_CHATML)
