import json
import math
import os
import subprocess

import numpy as np
import pytest
from ml_dtypes import bfloat16
from safetensors.numpy import load_file, save_file

from jiyi.errors import ModelError
from jiyi.memory.recall import embeddings
from jiyi.memory.recall.embeddings import Embedding, ForeignEmbedder
from tests.tiny_model import HEADS, LONGEST, SIZE, WORDS, write_model


def plain_bert(folder, text):
    return token_vectors(folder, [1, *map(WORDS.index, text.split()[: LONGEST - 2]), 2]).mean(axis=0)


def token_vectors(folder, ids, segments=0):
    """The same model in floating point, straight from its definition."""
    tensors = {name.removeprefix("bert."): value for name, value in load_file(folder / "model.safetensors").items()}

    def dense(x, name):
        return x @ tensors[f"encoder.layer.0.{name}.weight"].T + tensors[f"encoder.layer.0.{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return x * tensors[f"{name}.LayerNorm.weight"] + tensors[f"{name}.LayerNorm.bias"]

    words, places, types = (tensors[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type"))
    x = norm(words[ids] + places[: len(ids)] + types[segments], "embeddings")
    q, k, v = (
        dense(x, f"attention.self.{n}").reshape(len(ids), HEADS, -1).swapaxes(0, 1) for n in ("query", "key", "value")
    )
    shares = np.exp(q @ k.swapaxes(1, 2) / math.sqrt(SIZE / HEADS))
    attended = (shares / shares.sum(axis=2, keepdims=True) @ v).swapaxes(0, 1).reshape(len(ids), SIZE)
    x = norm(x + dense(attended, "attention.output.dense"), "encoder.layer.0.attention.output")
    wide = dense(x, "intermediate.dense")
    wide = wide * (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
    return norm(x + dense(wide, "output.dense"), "encoder.layer.0.output")


def cosine(a, b):
    a, b = np.asarray(a, float), np.asarray(b, float)
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.fixture
def folder(tmp_path):
    return write_model(tmp_path / "模型 one")


@pytest.fixture
def load(tmp_path):
    return lambda model, **options: embeddings.load(str(model), cache=tmp_path / "cache", threads=1, **options)


TEXTS = ["tea", "rain in porto " * 9, "", "coffee in porto"]


def test_vectors_match_the_model_in_floating_point(folder, load):
    for text, made in zip(TEXTS, load(folder).embed(TEXTS), strict=True):
        assert cosine(made.vector, plain_bert(folder, text)) > 0.999


def test_a_vector_does_not_depend_on_its_batch_mates(folder, load):
    embedder = load(folder)
    for text, made in zip(TEXTS * 20, embedder.embed(TEXTS * 20), strict=True):
        assert cosine(made.vector, embedder.embed_query(text).vector) > 0.9999


def test_an_embedding_survives_storage(folder, load):
    for made in (*load(folder).embed(["tea \ud800\0", "rain. " * 300]), Embedding.of([0.5, -1, float("nan")])):
        back = Embedding.from_bytes(made.to_bytes())
        assert (back.vector.tolist(), back.passages) == (made.vector.tolist(), made.passages)


def test_a_local_vector_that_an_earlier_version_stored_is_read():
    back = Embedding.from_bytes(b"\1" + b"\xaa" * 512 + b"\x7f\0\xff")
    assert (back.vector.tolist(), back.passages) == ([127, 0, -1], b"")


def state(folder, name, **content):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(json.dumps(content))


def centred(embedder, vector):
    return np.asarray(vector) / np.linalg.norm(vector) - embedder.centre


@pytest.mark.parametrize(
    "pooling",
    [
        {"pooling_mode": "cls"},
        {"pooling_mode": ["cls"]},
        {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False},
    ],
)
def test_pooling_is_read_from_the_folder_however_it_is_written(folder, load, pooling):
    by_mean = load(folder)
    state(folder, "1_Pooling/config.json", **pooling)
    embedder = load(folder)
    assert cosine(embedder.embed_query("tea").vector, centred(embedder, token_vectors(folder, [1, 3, 2])[0])) > 0.99
    assert embedder.identity != by_mean.identity


@pytest.mark.parametrize("mode", ["lasttoken", ["cls", "mean"]])
def test_any_other_pooling_is_refused_by_name(folder, load, mode):
    state(folder, "1_Pooling/config.json", pooling_mode=mode)
    with pytest.raises(ModelError, match=r"this model has (lasttoken|cls\+mean)"):
        load(folder)


@pytest.mark.parametrize(("include_prompt", "first"), [(True, 0), (False, 2)])
def test_queries_and_texts_get_their_own_prompts(folder, load, include_prompt, first):
    state(folder, "config_sentence_transformers.json", prompts={"query": "rain ", "passage": "coffee "})
    state(folder, "1_Pooling/config.json", pooling_mode="mean", include_prompt=include_prompt)
    embedder = load(folder)
    for made, prompt in ((embedder.embed_query("tea"), 5), (embedder.embed(["tea"])[0], 4)):
        expected = token_vectors(folder, [1, prompt, 3, 2])[first:].mean(axis=0)
        assert cosine(made.vector, centred(embedder, expected)) > 0.99
    assert not embedder.reads_alike("tea")


def test_weights_in_bfloat16_give_the_same_vectors(folder, load):
    expected, file = plain_bert(folder, "rain in porto"), folder / "model.safetensors"
    save_file({name: value.astype(bfloat16) for name, value in load_file(file).items()}, file)
    assert cosine(load(folder).embed_query("rain in porto").vector, expected) > 0.999


def test_each_passage_of_a_long_text_has_its_vector(folder, load):
    (made,) = load(folder).embed(["rain " * 80 + "\n" + "tea " * 100])
    for ours, text in zip(np.frombuffer(made.passages, np.int8).reshape(2, -1), ("rain ", "tea "), strict=True):
        assert cosine(ours, plain_bert(folder, text * 80)) > 0.999


def test_a_cross_encoders_scores_match_the_model_in_floating_point(tmp_path):
    folder = write_model(tmp_path / "cross", cross=True)
    head, texts = load_file(folder / "model.safetensors"), ["rain in porto", "coffee", "tea tea"]
    scores = embeddings.load_reranker(str(folder), cache=tmp_path / "cache").scores("tea", texts)
    for text, score in zip(texts, scores, strict=True):
        ids = [1, 3, 2, *map(WORDS.index, text.split()), 2]
        first = token_vectors(folder, ids, [0] * 3 + [1] * (len(ids) - 3))[0]
        pooled = np.tanh(head["bert.pooler.dense.weight"] @ first + head["bert.pooler.dense.bias"])
        assert score == pytest.approx((head["classifier.weight"] @ pooled + head["classifier.bias"])[0], abs=0.06)


def test_an_embedder_is_refused_as_a_reranker(folder, tmp_path):
    with pytest.raises(ModelError, match="not a cross-encoder"):
        embeddings.load_reranker(str(folder), cache=tmp_path / "cache")


def test_threads_share_a_batch_without_mixing_it_up(folder, load, tmp_path):
    shared = embeddings.load(str(folder), cache=tmp_path / "cache", threads=3).embed(TEXTS * 50)
    assert [each.to_bytes() for each in shared] == [each.to_bytes() for each in load(folder).embed(TEXTS * 50)]


def test_other_weights_have_another_identity(folder, load, tmp_path):
    assert load(folder).identity != load(write_model(tmp_path / "other", seed=1)).identity


def test_what_is_no_usable_model_is_refused_with_the_reason(load, tmp_path):
    cut = write_model(tmp_path / "cut")
    (cut / "model.safetensors").write_bytes(b"short")
    reasons = {
        write_model(tmp_path / "other", model_type="mpnet"): "only plain BERT",
        tmp_path: "no model.safetensors",
        tmp_path / "absent": "neither a folder nor a hub name",
        cut: "header",
    }
    for model, reason in reasons.items():
        with pytest.raises(ModelError, match=reason):
            load(model)
        assert not embeddings.is_ready(str(model), cache=tmp_path / "cache")


def test_langchain_embeddings_serve_as_an_embedder():
    from langchain_core.embeddings import DeterministicFakeEmbedding

    fake = DeterministicFakeEmbedding(size=50)
    embedder = ForeignEmbedder(fake)
    assert cosine(embedder.embed(["", "tea"])[1].vector, fake.embed_query("tea")) > 0.999
    assert embedder.identity != ForeignEmbedder(DeterministicFakeEmbedding(size=60)).identity


THEIRS = """
import json, sys
from sentence_transformers import SentenceTransformer
print(json.dumps(SentenceTransformer(sys.argv[1], local_files_only=True).encode(json.load(sys.stdin)).tolist()))
"""


def test_the_default_model_matches_sentence_transformers(real_embedder):
    # It needs an older `tokenizers`, so it lives in an environment of its own.
    python = os.environ.get("SENTENCE_TRANSFORMERS_PYTHON")
    if not python:
        pytest.skip("set SENTENCE_TRANSFORMERS_PYTHON to a Python whose sentence-transformers has fetched the model")
    texts = ["I live in Zhengzhou.", "我对花生过敏。", "Ｍixed 文本, report_v2.xlsx 🙂", "A long story. " * 36]
    theirs = subprocess.check_output(
        [python, "-c", THEIRS, embeddings.DEFAULT_MODEL], input=json.dumps(texts), text=True
    )
    for ours, vector in zip(real_embedder.embed(texts), json.loads(theirs), strict=True):
        assert cosine(ours.vector, centred(real_embedder, vector)) > 0.97
