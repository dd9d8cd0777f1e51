"""Who gets in, how often, and with how much."""

import asyncio
import http.client
import re

import pytest
from starlette.exceptions import HTTPException

from jiyi import Agent, Memory, Settings
from jiyi.server.gate import BODY_BYTES, UPLOAD_BYTES, Rates
from jiyi.store import Keys
from tests.server.serving import ADMIN, ok, said, serving

BODIES = {
    "/api/chat": {"text": "Where do I live?"},
    "/api/confirm": {"approve": True},
    "/api/messages": {"messages": said("hello")},
    "/api/search": {"query": "Where do I live?"},
    "/api/context": {"query": "Where do I live?", "session": "default"},
    "/api/forget": {"everything": True},
    "/api/facts": {"text": "I live in York."},
    "/api/facts/{id}": {"text": "I live in York."},
    "/v1/chat/completions": {"user": "hong", "messages": said("Where do I live?")},
}


def operations(served):
    """Every route of the OpenAPI document, so that a new one is tested without being named here."""
    paths = ok(served.admin.get("/openapi.json"))["paths"]
    return [(method.upper(), path) for path, methods in paths.items() for method in methods if path != "/health"]


def test_everything_but_health_and_the_page_needs_a_key(served):
    revoked = served.key_of("ming")
    Keys(served.memory._services.database).revoke(revoked)
    routes = [*operations(served), ("GET", "/openapi.json"), ("GET", "/nowhere"), ("GET", "/health/")]
    assert len(routes) > 20
    for key in (None, "wrong", ADMIN[:-1], revoked):
        client = served.client(key)
        assert {client.request(method, path).status_code for method, path in routes} == {401}
    assert served.client().get("/api/me", params={"key": ADMIN}).status_code == 401
    assert ok(served.client().get("/health")) == {"status": "ok"}


def test_a_users_key_reaches_no_other_user_by_any_route_or_id(served, ming):
    hong = served.as_user("hong")
    ok(hong.post("/api/chat", json={"text": "I live in Zhengzhou."}))
    before = hong.get("/api/export").content
    ids = [served.memory.user("hong").facts()[0].id, served.memory.user("hong").messages()[0].id]
    for method, path in operations(served):
        for params in ({}, {"user": "hong"}, {"user": ["ming", "hong"]}, {"everyone": True}, {"guest": True}):
            for number in ids if "{" in path else ids[:1]:
                body = None if method == "GET" else BODIES.get(path, {})
                response = ming.request(method, re.sub("{.*}", number, path), params=params, json=body)
                assert response.status_code < 500
                assert "Zhengzhou" not in response.text
    assert {ming.post("/api/forget", json={"id": number}).status_code for number in ids} == {400}
    assert {ming.get(path).status_code for path in ("/api/users", "/api/facts?user=hong")} == {403}
    assert hong.get("/api/export").content == before


def test_each_caller_is_told_who_they_are(served, ming):
    told = [ok(client.get("/api/me")) for client in (served.admin, ming)]
    assert [(me["admin"], me["user"]) for me in told] == [(True, "default"), (False, "ming")]


@pytest.mark.parametrize(("path", "limit"), [("/api/chat", BODY_BYTES), ("/api/import", UPLOAD_BYTES)])
def test_a_body_that_is_declared_too_large_is_refused_before_it_is_sent(served, path, limit):
    connection = http.client.HTTPConnection(served.url.removeprefix("http://"), timeout=10)
    connection.request("POST", path, headers={"Authorization": f"Bearer {ADMIN}", "Content-Length": str(limit + 1)})
    response = connection.getresponse()
    assert (response.status, f"{limit // 2**20} MB" in response.read().decode()) == (413, True)
    connection.close()


def test_a_body_of_no_declared_length_is_refused_at_the_limit_and_an_upload_may_be_larger(ming):
    def padded():
        yield b"["
        yield from [b" " * 2**20] * (BODY_BYTES // 2**20)
        yield b'{"role": "user", "content": "hello"}]'

    assert ming.post("/api/chat", content=padded()).status_code == 413
    assert ok(ming.post("/api/import", content=padded()))["added"]["messages"] == 1


def test_the_rate_is_each_users_own_whichever_key_names_them(tmp_path):
    with serving(Agent(Memory(tmp_path / "store", settings=Settings(rate_limit=2, embeddings="none")))) as served:
        ming = served.as_user("ming")
        assert [ming.get("/api/facts").status_code for _ in range(3)] == [200, 200, 429]
        assert 0 < int(served.admin.get("/api/facts?user=ming").headers["retry-after"]) <= 30
        bodies = [{"user": name, "messages": said("hello")} for name in ("ming", "a", "b", "c")]
        assert [served.admin.post("/v1/chat/completions", json=b).status_code for b in bodies] == [429, 200, 200, 200]


def test_the_rate_comes_back_with_time_and_idle_users_are_dropped():
    now = [0.0]
    rates = Rates(2, lambda: now[0])
    for user in ("ming", "ming", "hong"):
        asyncio.run(rates.charge(user))
    now[0] = 29
    with pytest.raises(HTTPException):
        asyncio.run(rates.charge("ming"))
    now[0] = 31
    asyncio.run(rates.charge("ming"))
    now[0] = 70
    asyncio.run(rates.charge("ming"))
    assert len(rates._buckets) == 1


def test_an_unforeseen_error_shows_nothing_and_the_log_quotes_nothing(served, ming, monkeypatch, caplog):
    monkeypatch.setattr(served.agent._responder, "question", lambda user, session, text, *_, **__: {}[text])
    response = ming.post("/api/chat", json={"text": "private words"})
    assert (response.status_code, response.json()["error"]["code"]) == (500, "internal_error")
    assert "KeyError at " in caplog.text
    assert not re.search("private|KeyError|\\.py", response.text)
    assert "private" not in caplog.text


def test_a_store_that_is_down_is_a_503_and_health_does_not_say_where_it_is(tmp_path):
    (tmp_path / "file").touch()
    with serving(Agent(Memory(tmp_path / "file"))) as served:
        health = served.client().get("/health")
        assert (health.status_code, served.admin.get("/api/facts").status_code) == (503, 503)
        assert str(tmp_path) not in health.text
        assert ok(served.admin.post("/api/chat", json={"text": "hello"}))["warnings"]


def test_the_page_needs_no_key_runs_no_inline_script_and_serves_only_its_folder(agent, tmp_path):
    (page := tmp_path / "page").mkdir()
    for file in (page / "index.html", page / "app.js", tmp_path / "beside.txt"):
        file.write_text(file.name)
    with serving(agent, page=page) as served:
        anyone = served.client()
        index, script = anyone.get("/"), anyone.get("/static/app.js")
        assert (index.text, script.headers["content-type"].split(";")[0]) == ("index.html", "text/javascript")
        assert "default-src 'none'; script-src 'self';" in index.headers["content-security-policy"]
        assert "<script" in anyone.get("/static/api.html").text
        assert "unsafe" not in index.headers["content-security-policy"]
        assert {anyone.get(f"/static/{name}").status_code for name in ("%2e%2e/beside.txt", "%00", "")} == {404}
