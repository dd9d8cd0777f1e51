import gzip
import json

import pytest

from benchmarks.recall import gate
from jiyi.bench.sets import History
from tests.loopback.embeddings import Hub
from tests.loopback.model import refusal
from tests.tiny_model import write_model

AT = "2025-01-01T00:00:00+00:00"


def history(place, *questions):
    texts = ["We painted the kitchen.", f"The {place} is in the garage.", "地铁上人太多了。"]
    return {
        "messages": [{"session": text, "at": AT, "role": "user", "content": text} for text in texts],
        "questions": [{"text": text, "kind": text[:5], "at": AT, "evidence": [1]} for text in questions],
    }


@pytest.fixture
def file(tmp_path):
    lines = [history("ladder", "Where is the ladder?", "Zebra?"), history("canoe", "Where is the canoe?")]
    (tmp_path / "set.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, lines)).encode()))
    return "set.jsonl.gz"


@pytest.fixture
def tiny(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return write_model(tmp_path / "model")


def test_recall_is_scored_on_a_scratch_store(jiyi, file, tmp_path):
    scores = json.loads(jiyi("bench", "recall", file, "--json").out)
    assert (scores["by_kind"], scores["silent"]) == ({"Where": 1, "Zebra": 0}, 1)
    where, zebra = scores["prompted_by_kind"].values()
    assert (where["evidence"], zebra["evidence"]) == (1, 0) and where["tokens"] > scores["prompted"]["tokens"]
    out = jiyi("bench", "recall", file).out
    assert "recall@10 0.667, in the context 0.667" in out and "0.667  0.667" in out.splitlines()[-1]
    assert not (tmp_path / "agent_memory").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_set_reads_the_same_however_it_was_saved(jiyi, tmp_path, encoding):
    text = json.dumps(history("梯子", "梯子在哪里"), ensure_ascii=False) + "\r\n\r\n"
    (tmp_path / "set.jsonl").write_bytes(text.encode(encoding))
    assert "recall@10 1.000" in jiyi("bench", "recall", "set.jsonl").out


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "holds no question"),
        (b"\n{", "Line 2"),
        (gzip.compress(b"{}" * 99, mtime=0)[:-9], "cannot be read"),
        (json.dumps(history("x", "q") | {"messages": []}).encode(), "past the last message"),
    ],
)
def test_what_is_no_set_is_refused_with_the_reason(jiyi, tmp_path, data, reason):
    (tmp_path / "bad").write_bytes(data)
    done = jiyi("bench", "recall", "bad")
    assert done.code == 1 and reason in done.err


def test_answers_come_from_memory_and_are_marked_against_the_evidence(model, jiyi, file):
    model.script += ["In the garage.", "It agrees.\n**CORRECT**", "A horse.", "Not correct.\nWRONG", "Hm.", "Perhaps."]
    done = jiyi("bench", "answers", file)
    assert "All: 1 of 3 correct" in done.out and "no verdict on 1" in done.out
    assert "The canoe is in the garage." in model.prompt(4) and "ladder" not in model.prompt(4)
    assert "The ladder is in the garage." in model.prompt(1) and "In the garage." in model.prompt(1)


def test_answers_that_were_paid_for_are_shown_when_the_model_fails(model, jiyi, file):
    model.script += ["In the garage.", "CORRECT", refusal(402, "No credit")]
    done = jiyi("bench", "answers", file)
    assert done.code == 1 and "1 of 1 correct" in done.out and "No credit" in done.err


def test_answers_need_a_model_and_speed_an_embedder(jiyi, file):
    assert "OPENAI_API_KEY" in jiyi("bench", "answers", file).err
    assert "local embedder" in jiyi("bench").err


def test_speed_reports_every_figure_and_fails_if_one_is_missed(jiyi, tiny, monkeypatch):
    monkeypatch.setenv("JIYI_EMBEDDINGS", str(tiny))
    monkeypatch.setattr("jiyi.bench.speed._STARTS", 1)
    monkeypatch.setattr("jiyi.bench.speed._SEARCHES", 3)
    done = jiyi("bench", "speed", "--size", "20", "--size", "90", "--json")
    figures = json.loads(done.out)
    assert [each["name"] for each in figures] == [
        "adding",
        "first_search",
        "bytes",
        *["search", "search_after_write"] * 2,
    ]
    assert done.code == (not all(each["met"] for each in figures))


def test_fetch_downloads_the_model_once(jiyi, tiny, model_cache, monkeypatch):
    assert "nothing to fetch" in jiyi("fetch").out
    monkeypatch.setenv("JIYI_EMBEDDINGS", "our/model")
    assert "HF_ENDPOINT" in jiyi("fetch").err
    with Hub(tiny) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        assert jiyi("fetch").out == "our/model is ready.\n"
    assert jiyi("fetch").code == 0


def test_the_gate_slices_a_history_around_its_evidence_and_sees_a_drop():
    part = gate.sliced(History.model_validate(history("ladder", "Where?")), 1)
    assert ([each.content for each in part.messages], part.questions[0].evidence) == (
        ["The ladder is in the garage."],
        [0],
    )
    assert gate.dropped({"a": 0.79, "b": 0.7}, {"a": 0.8, "b": 0.8}) == ["b"]
