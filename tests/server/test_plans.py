"""Plans over REST. The offline model makes them from a template, and the weather is on loopback."""

import pytest

from tests.loopback.open_meteo import OpenMeteo
from tests.server.serving import events_of, ok


@pytest.fixture(autouse=True)
def weather(isolated, monkeypatch):
    with OpenMeteo() as server:
        for name in ("JIYI_WEATHER_URL", "JIYI_GEOCODING_URL"):
            monkeypatch.setenv(name, server.url)
        yield server


def test_a_plan_is_streamed_as_it_runs_and_then_listed_by_the_page(ming):
    *events, (_, reply) = events_of(ming.post("/api/chat", json={"text": "比较北京和郑州的天气", "stream": True}))
    assert "running" in [data["status"] for name, data in events if name == "plan"]
    assert (reply["plan"]["status"], ok(ming.get("/api/plans/p1"))["status"]) == ("done", "done")
    ok(ming.post("/api/chat", json={"text": "比较郑州和北京的天气", "session": "other"}))
    first = ok(ming.get("/api/plans?limit=1"))
    second = ok(ming.get("/api/plans", params={"cursor": first["next"]}))
    assert [[plan["id"] for plan in page["items"]] for page in (first, second)] == [["p2"], ["p1"]]
    for session, ids in (("default", ["p1"]), ("other", ["p2"]), ("unknown", [])):
        assert [plan["id"] for plan in ok(ming.get("/api/plans", params={"session": session}))["items"]] == ids


def test_only_its_own_user_sees_resumes_or_cancels_a_plan(served, ming):
    plan = ok(ming.post("/api/chat", json={"text": "Compare the weather.", "session": "trip"}))["plan"]
    hong, path = served.as_user("hong"), f"/api/plans/{plan['id']}"
    assert {hong.get(path).status_code, *(hong.post(f"{path}/{act}").status_code for act in ("resume", "cancel"))} == {
        404
    }
    assert ok(hong.get("/api/plans"))["items"] == []
    resumed = ok(ming.post(f"{path}/resume"))
    assert (resumed["session"], resumed["plan"]["id"]) == ("trip", plan["id"])
    assert ok(ming.post(f"{path}/cancel"))["status"] == ok(ming.get(path))["status"] == "cancelled"
