import json

import pytest

from jiyi import Memory
from tests.loopback.model import call
from tests.loopback.native import Gemini
from tests.loopback.server import dead_url
from tests.talk import say


def check(jiyi, *arguments):
    result = jiyi("doctor", "--json", *arguments)
    return result.code, {one["part"]: (one["state"], one["detail"]) for one in json.loads(result.out)}


def test_with_nothing_set_up_it_says_what_to_set_and_creates_nothing(jiyi, tmp_path):
    result = jiyi("doctor")
    assert (result.code, len(result.out.splitlines()), list(tmp_path.iterdir())) == (0, 5, [])
    assert "OPENAI_API_KEY" in result.out and "JIYI_EMBEDDINGS" in result.out


@pytest.mark.parametrize(("script", "state"), [([call("get_check_code")], "ok"), ([], "warning")])
def test_a_model_that_answers_is_told_from_one_that_also_calls_tools(model, jiyi, script, state):
    model.script += script
    code, parts = check(jiyi)
    assert (code, parts["key"][0], parts["endpoint"][0], parts["tools"][0]) == (0, "ok", "ok", state)


@pytest.mark.parametrize(
    ("variable", "value", "part"),
    [
        ("OPENAI_API_KEY", "sk-wrong-0123456789", "key"),
        ("MODEL_NAME", "unknown", "endpoint"),
        ("MODEL_BASE_URL", dead_url(), "endpoint"),
        ("JIYI_EMBEDDINGS", "./no-such-folder", "embedder"),
    ],
    ids=["key", "model", "endpoint", "embedder"],
)
def test_a_wrong_setting_fails_its_own_part_and_is_named(model, jiyi, monkeypatch, variable, value, part):
    monkeypatch.setenv(variable, value)
    code, parts = check(jiyi)
    assert (code, [name for name, (state, _) in parts.items() if state == "failed"]) == (1, [part])
    assert variable in parts[part][1] and "sk-wrong" not in str(parts)


@pytest.mark.parametrize("model", [Gemini], indirect=True)
@pytest.mark.parametrize(("key", "part"), [("wrong-0123456789", "key"), ("", "endpoint")])
def test_a_named_providers_key_is_checked_too(model, jiyi, monkeypatch, key, part):
    monkeypatch.setenv("GOOGLE_API_KEY", key)
    code, parts = check(jiyi)
    assert (code, parts[part][0]) == (1, "failed") and "GOOGLE_API_KEY" in parts[part][1]


@pytest.mark.embedded
def test_damage_deep_in_the_store_is_found(jiyi, tmp_path):
    with Memory(tmp_path / "own") as memory:
        say(memory.user("u"), *["Words and more words. " * 400] * 30)
    assert check(jiyi, "--store", "own")[1]["store"][0] == "ok"
    with (tmp_path / "own" / "memory.db").open("r+b") as file:
        file.seek(-60_000, 2)
        file.write(b"\xff" * 20_000)
    state, detail = check(jiyi, "--store", "own")[1]["store"]
    assert state == "failed" and "backup" in detail


def test_redis_is_checked_if_it_is_set_and_its_password_is_not_shown(redis, jiyi, monkeypatch, tmp_path):
    assert check(jiyi)[1]["redis"] == ("ok", f"127.0.0.1:{redis.port} answers and can be written.")
    monkeypatch.setenv("JIYI_REDIS_URL", f"redis://:s3cret@127.0.0.1:{redis.port}")
    code, parts = check(jiyi)
    assert (code, parts["redis"][0], list(tmp_path.iterdir())) == (1, "failed", [])
    assert "password in JIYI_REDIS_URL" in parts["redis"][1] and "s3cret" not in str(parts)
