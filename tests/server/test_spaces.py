import json

import openai
import pytest

from jiyi.store.keys import Keys
from tests.server.serving import ok, said

HOTEL = "The limit for a hotel is 140 pounds."
ASKED = "What is the limit for a hotel?"
TEAM = {"space": "team"}


def key_for(served, **spaces):
    services = served.memory._services
    return Keys(services.database).make("ming", "", services.now(), spaces)[1]


def fill(served):
    team = served.memory.space("team")
    team.add_document(HOTEL, "handbook.md")
    return team.remember("The office is in Leeds").id, team.messages("handbook.md")[0].id


def test_every_route_that_takes_a_space_needs_its_grant_and_no_other_route_ignores_one(served):
    fact, message = fill(served)
    bodies = {
        "/api/messages": {"messages": said("Hello")},
        "/api/facts": {"text": "Likes tea"},
        "/api/facts/{id}": {"text": "The office is in Cork"},
        "/api/time-zone": {"time_zone": "UTC"},
        "/api/search": {"query": ASKED},
        "/api/context": {"query": ASKED},
        "/api/forget": {"about": "nothing here"},
        "/api/documents": {"name": "new", "text": "New"},
        "/api/review": {"dry_run": True},
        "/api/import": said("Imported"),
        "/api/imports/{id}/undo": {"dry_run": True},
        "/api/sessions": {"session": "handbook.md", "title": "Handbook"},
        "/api/sessions/search": {"query": "hotel"},
    }
    clients = [
        served.client(key_for(served, **grant)) for grant in ({"other": "write"}, {"team": "read"}, {"team": "write"})
    ]
    clients[0].headers["Accept-Language"] = "zh"
    covered = set()
    for path, methods in ok(served.admin.get("/openapi.json"))["paths"].items():
        for method, operation in methods.items():
            names = {one["name"] for one in operation.get("parameters", ())}
            url = path.replace("{id}", message if "messages" in path else "i1" if "imports" in path else fact)
            body = None if method == "get" else bodies.get(path, {})
            if "space" in names:
                covered.add(path)
                reads = method == "get" or path in ("/api/search", "/api/sessions/search", "/api/context")
                statuses = [client.request(method, url, params=TEAM, json=body).status_code for client in clients]
                assert statuses == [403, 200 if reads else 403, 200], (method, path)
            elif "user" in names:
                assert clients[2].request(method, url, params=TEAM, json=body).status_code == 400, (method, path)
    assert covered >= {*bodies, "/api/export", "/api/sessions"}
    assert served.memory.user("ming").sessions() == served.memory.user("ming").facts() == []


def test_a_turn_or_a_search_reaches_only_granted_spaces(model, served, ming):
    fill(served)
    reader = served.client(key := key_for(served, team="read"))
    for path, body in (("chat", {"text": ASKED}), ("search", {"query": ASKED}), ("context", {"query": ASKED})):
        for client, spaces in ((ming, ["team"]), (reader, ["team", "Team"])):
            assert client.post(f"/api/{path}", json=body | {"spaces": spaces}).status_code == 403
        found = ok(reader.post(f"/api/{path}", json=body | {"spaces": ["team"]}))
        assert (HOTEL, "team") in [(hit["text"], hit["space"]) for hit in found.get("items") or found["recalled"]]
    traces = ming.get("/api/traces")
    assert ok(traces)["items"][0]["recalled"][0]["space"] == "team" and HOTEL not in traces.text

    call = {"model": "jiyi", "messages": said(ASKED), "extra_headers": {"X-Jiyi-Spaces": "%74eam ,"}}
    served.openai(key).chat.completions.create(**call)
    assert HOTEL in json.dumps(model.turns[-1])
    Keys(served.memory._services.database).grant(key, "team", None)
    with pytest.raises(openai.PermissionDeniedError):
        served.openai(key).chat.completions.create(**call)
    assert len(model.turns) == 2


def test_a_key_lists_the_spaces_that_it_may_read_and_no_space_is_listed_as_a_user(served, ming):
    fill(served)
    ok(served.admin.post("/api/documents", params={"space": "board"}, json={"name": "minutes", "text": "Secret"}))
    client = served.client(key_for(served, team="read", new="write"))
    first = ok(client.get("/api/spaces", params={"limit": 1}))
    rest = ok(client.get("/api/spaces", params={"cursor": first["next"]}))
    assert first["items"] + rest["items"] == [{"id": "team", "access": "read"}, {"id": "new", "access": "write"}]
    assert [one["id"] for one in ok(served.admin.get("/api/spaces"))["items"]] == ["team", "board"]
    assert ok(ming.get("/api/spaces"))["items"] == ok(served.admin.get("/api/users"))["items"] == []
    assert [one["name"] for one in ok(client.get("/api/documents", params=TEAM))["items"]] == ["handbook.md"]
    assert served.admin.get("/api/facts", params=TEAM | {"user": "ming"}).status_code == 400


def test_an_upload_cannot_name_a_space_that_its_key_lacks(served, ming):
    fill(served)
    file = served.admin.get("/api/export", params=TEAM).content.replace(b'"team"', b'"board"')
    assert ming.post("/api/import", content=file).status_code == 400
    ok(served.client(key_for(served, mine="write")).post("/api/import", params={"space": "mine"}, content=file))
    assert [space.id for space in served.memory.spaces()] == ["team", "mine"]


def test_filters_narrow_search_the_lists_and_forgetting(ming):
    old = [{"role": "user", "content": "The kettle leaks. I am allergic to peanuts.", "at": "2025-03-01T09:00Z"}]
    ok(ming.post("/api/messages", json={"messages": old, "session": "old", "metadata": {"app": "shop"}}))
    ok(ming.post("/api/chat", json={"text": "I live in Leeds.", "session": "new", "metadata": {"app": "support"}}))
    support = {"where": '{"app": "support"}'}

    def listed(path, field, **params):
        return [one[field] for one in ok(ming.get(f"/api/{path}", params=params))["items"]]

    assert listed("facts", "text", **support) == listed("facts", "text", session="new") == ["Lives in Leeds"]
    assert listed("sessions", "id", until="2025-03-01") == ["old"]
    assert listed("messages", "role", session="old", **support) == []
    for first, roles in (("oldest", ["user", "assistant"]), ("newest", ["assistant", "user"])):
        page = ok(ming.get("/api/messages", params=support | {"limit": 1, "first": first}))
        assert [
            page["items"][0]["role"],
            *listed("messages", "role", cursor=page["next"], first=first, **support),
        ] == roles
    hits = ok(ming.post("/api/search", json={"query": "Leeds peanuts", "where": {"app": "shop"}}))["items"]
    assert [hit["metadata"] for hit in hits] == [{"app": "shop"}] * 2
    for params in ({"where": "app=shop"}, {"where": "[1]"}, {"since": "soon"}):
        assert ming.get("/api/messages", params=params).status_code == 400, params
    assert ok(ming.post("/api/forget", json={"where": {"app": "support"}}))["messages"] == 2
    assert listed("facts", "text") == ["Allergic to peanuts"]


def test_a_user_sets_their_time_zone(ming):
    assert ok(ming.get("/api/time-zone")) == {"time_zone": None}
    assert ok(ming.put("/api/time-zone", json={"time_zone": "europe/paris"})) == {"time_zone": "Europe/Paris"}
    assert ming.put("/api/time-zone", json={"time_zone": "Paris"}).status_code == 400
    assert ok(ming.get("/api/time-zone")) == {"time_zone": "Europe/Paris"}
