import os
import subprocess
import sys

import pytest

from jiyi.errors import ModelError
from jiyi.memory.recall import embeddings
from tests.loopback.embeddings import Hub
from tests.tiny_model import write_model

pytestmark = pytest.mark.usefixtures("model_cache")


@pytest.fixture
def hub(isolated, monkeypatch, tmp_path):
    with Hub(write_model(tmp_path / "model")) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield server


def test_a_fetched_model_is_the_same_as_its_folder_and_only_the_caller_hears_of_progress(hub, capfd):
    seen = []
    fetched = embeddings.load("our/model", progress=lambda *report: seen.append(report))
    size = (hub.folder / "model.safetensors").stat().st_size
    assert seen[-1] == ("model.safetensors", size, size)
    assert fetched.identity == embeddings.load(str(hub.folder)).identity
    assert capfd.readouterr() == ("", "")


def test_a_model_that_an_earlier_version_converted_needs_no_hub(hub, tmp_path):
    identity = embeddings.load(str(hub.folder)).identity
    models = tmp_path / "cache" / "models"
    next(models.glob("folder-*.1")).rename(models / "sentence-transformers--paraphrase-multilingual-MiniLM-L12-v2.1")
    assert (embeddings.load(embeddings.FORMER_MODEL).identity, hub.requests) == (identity, [])


def test_the_default_model_is_fetched_at_a_fixed_revision(hub):
    embeddings.load()
    assert {request.path.split("/")[4] for request in hub.requests} == {"d6cffd338414d6a1c1f5decfad5fec62eebc90d5"}


@pytest.mark.parametrize("model", [embeddings.DEFAULT_MODEL, "our/model"])
def test_a_mirror_may_answer_a_plain_404_for_prompts_that_a_model_lacks(hub, model):
    hub.says_why = False
    (hub.folder / "1_Pooling").mkdir(exist_ok=True)
    for name in ("sentence_bert_config.json", "1_Pooling/config.json"):
        (hub.folder / name).write_text("{}")
    assert embeddings.load(model).identity == embeddings.load(str(hub.folder)).identity


def test_an_unreachable_hub_suggests_a_mirror_without_retrying(caplog):
    with pytest.raises(ModelError, match="HF_ENDPOINT"):
        embeddings.load("our/model")
    assert caplog.records == []


def test_a_model_without_weights_is_refused_by_the_files_name(hub):
    (hub.folder / "model.safetensors").unlink()
    with pytest.raises(ModelError, match=r"404 for model\.safetensors"):
        embeddings.load("our/model")
    assert not embeddings.is_ready("our/model")


def test_an_abandoned_download_is_removed_and_a_running_one_left(hub, tmp_path):
    (blobs := tmp_path / "hub" / "models--our--model" / "blobs").mkdir(parents=True)
    for name in ("old", "running"):
        (blobs / f"{name}.incomplete").touch()
    os.utime(blobs / "old.incomplete", (0, 0))
    embeddings.load("our/model")
    assert [file.stem for file in blobs.glob("*.incomplete")] == ["running"]


def test_the_saved_login_is_sent_and_offline_the_files_come_from_hf_home(hub, tmp_path):
    (home := tmp_path / "home").mkdir()
    (home / "token").write_text("hf_saved")

    def download(name, **variables):
        env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        env |= {"HF_HOME": str(home), "HF_ENDPOINT": hub.url, **variables}
        code = f"from jiyi.memory.recall.embeddings.hub import download; print(download({name!r}))"
        return subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)

    folder = download("our/model").stdout
    assert folder.startswith(str(home))
    assert hub.requests[-1].headers["authorization"] == "Bearer hf_saved"
    hub.requests.clear()
    assert download("our/model", HF_HUB_OFFLINE="1").stdout == folder
    assert "HF_HUB_OFFLINE" in download("our/other", HF_HUB_OFFLINE="1").stderr
    assert hub.requests == []
