"""The metrics, read by Prometheus's own parser, and the access log."""

import json

from prometheus_client.parser import text_string_to_metric_families

from jiyi import Agent, Memory, Settings
from tests.loopback.model import call
from tests.server.serving import ok, said, serving, until


def scraped(served):
    response = served.admin.get("/metrics")
    assert response.headers["content-type"].startswith("text/plain; version=0.0.4")
    samples = [sample for family in text_string_to_metric_families(response.text) for sample in family.samples]
    return {
        (one.name.removeprefix("jiyi_"), *(value for _, value in sorted(one.labels.items()))): one.value
        for one in samples
    }


def test_only_the_admin_reads_the_metrics_and_no_rate_limit_stops_that(tmp_path):
    with serving(Agent(Memory(tmp_path / "limited", settings=Settings(rate_limit=1, embeddings="none")))) as served:
        clients = served.client(), served.as_user("ming"), served.admin, served.admin
        assert [client.get("/metrics").status_code for client in clients] == [401, 403, 200, 200]
        assert scraped(served)["requests_total", "GET", "none", "401"] == 1


def test_turns_are_counted_by_every_way_in_with_their_stages_and_tokens(model, served, ming, client):
    model.script += [call("calculator", expression="2+2"), "Four."]
    ok(ming.post("/api/chat", json={"text": "What is 2+2?"}))
    client.chat.completions.create(model="jiyi", messages=said("Hello"))
    steps = [step for trace in served.memory.user("ming").traces() for step in trace.details["steps"]]
    found = scraped(served)
    counts = [found["stage_seconds_count", stage] for stage in ("turn", "recall", "answer", "tool")]
    assert (found["turns_total", "answered"], counts) == (2, [2, 2, 3, 1])
    for direction in ("in", "out"):
        assert found["tokens_total", direction, "answer"] == sum(step[f"tokens_{direction}"] for step in steps) > 0
    ok(ming.post("/api/chat", json={"text": "Unsaved", "incognito": True}))
    assert scraped(served)["turns_total", "answered"] == 3


def test_the_background_s_calls_are_counted_and_are_no_turns(model, served):
    for number in range(8):
        served.agent.ask(f"The parcel number {number} went to the depot.", user="ming")
    served.memory.flush()
    steps = [step for trace in served.memory.user("ming").traces() for step in trace.details["steps"]]
    found, spent = scraped(served), sum(step["tokens_in"] for step in steps if step.get("background"))
    assert found["tokens_total", "in", "background"] == spent > 0
    assert found["turns_total", "answered"] == 8


def test_failures_and_the_backlog_show(model, served, outage):
    services = served.memory._services
    model.script += [""] * 3
    assert served.admin.post("/api/chat", json={"text": "Hello"}).status_code == 502
    model.script.clear()
    services.summaries.submit("job", lambda: 1 / 0)
    services.summaries.wait()
    with outage(served.memory, "write"):
        served.agent.ask("Hello again", user="ming")
        found = scraped(served)
    assert [found["turns_total", outcome] for outcome in ("answered", "warned", "failed")] == [0, 1, 1]
    assert found["requests_total", "POST", "/api/chat", "502"] == 1
    assert (found["background_jobs", "summary", "failed"], found["unsaved_turns",]) == (1, 1)


def test_neither_the_log_nor_the_metrics_hold_anything_that_a_client_chose(model, monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("JIYI_ACCESS_LOG", "true")
    with serving(Agent(Memory(tmp_path / "logged"))) as served:
        served.admin.post("/api/chat?user=quillon", json={"text": "Quillon", "session": "quillon"})
        served.admin.post("/v1/chat/completions", json={"model": "quillon", "user": "quillon", "messages": said("Hi")})
        served.as_user("quillon").get("/api/facts/quillon", headers={"User-Agent": "quillon"})
        served.admin.request("QUILLON", "/quillon")
        served.client("quillon").get("/api/me")
        served.client().get("/static/quillon")
        until(lambda: sum(count for key, count in scraped(served).items() if key[0] == "requests_total") >= 6)
        metrics = served.admin.get("/metrics").text
    log = capsys.readouterr().err
    assert "quillon" not in (log + metrics).lower()
    lines = {(one["method"], one["route"], one["status"], one["key"]) for one in map(json.loads, log.splitlines())}
    assert lines >= {
        ("POST", "/api/chat", 200, "admin"),
        ("POST", "/v1/chat/completions", 404, "admin"),
        ("GET", "/api/facts/{id}", 404, "user"),
        ("GET", "none", 401, None),
        ("GET", "/static/{name}", 404, None),
    }


def test_there_is_no_access_log_unless_it_is_asked_for(capsys, served):
    served.admin.get("/api/me")
    until(lambda: ("requests_total", "GET", "/api/me", "200") in scraped(served))
    assert capsys.readouterr() == ("", "")
