"""The lists of sessions and of imports, over REST."""

import socket
from urllib.parse import urlsplit

from tests.formats.samples import chatgpt, encoded
from tests.server.serving import ADMIN, ok, said, until


def test_a_session_is_renamed_by_its_own_user_alone(served, ming):
    served.memory.user("ming").add(said("Hello"), "a/b")
    served.memory.user("hong").add(said("Hello"), "theirs")
    assert ok(ming.patch("/api/sessions", json={"session": "a/b", "title": " 周末\n计划\0"}))["title"] == "周末 计划"
    refused = [{"session": "theirs", "title": "x"}, {"session": "a/b", "title": "x" * 201}]
    assert [ming.patch("/api/sessions", json=body).status_code for body in refused] == [404, 422]
    assert [entry["title"] for entry in ok(ming.get("/api/sessions", params={"session": "a/b"}))["items"]] == [
        "周末 计划"
    ]
    served.memory.user("ming").forget(session="a/b")
    assert ming.patch("/api/sessions", json={"session": "a/b", "title": "x"}).status_code == 404


def test_sessions_are_found_by_every_word_in_any_case_or_script(served, ming):
    user = served.memory.user("ming")
    user.add(said("Hello", f"{'so ' * 30}the Café opens at nine"), "cafe")
    user.add(said("臺灣的天氣", "100% sure"), "weather")
    served.memory.user("hong").add(said("cafe"), "theirs")
    ok(ming.patch("/api/sessions", json={"session": "weather", "title": "Holiday"}))

    def found(query, **paging):
        return ok(ming.post("/api/sessions/search", json={"query": query}, params=paging))

    wanted = {"CAFE hel": ["cafe"], "天气": ["weather"], "holi 台湾": ["weather"], "%": ["weather"], "cafe sure": []}
    assert {query: [entry["id"] for entry in found(query)["items"]] for query in wanted} == wanted
    (entry,) = found("cafe")["items"]
    assert (entry["message"], entry["passage"]) == (user.messages("cafe")[1].id, "…o so so the Café opens at nine")
    assert [entry["id"] for entry in found("o", cursor=found("o", limit=1)["next"])["items"]] == ["cafe"]
    many = " ".join(map(str, range(21)))
    assert ming.post("/api/sessions/search", json={"query": many}).status_code == 400


def test_an_import_is_seen_and_undone_by_its_own_user_alone(served, ming):
    ok(ming.post("/api/import?file_name=chats.json", content=encoded([chatgpt("I live in York.")])))
    (entry,), hong = ok(ming.get("/api/imports"))["items"], served.as_user("hong")
    assert (entry["name"], entry["status"], entry["progress"]) == ("chats.json", "done", 1)
    assert ok(hong.get("/api/imports"))["items"] == []
    assert hong.post(f"/api/imports/{entry['id']}/undo", json={}).status_code == 400
    assert ok(ming.post(f"/api/imports/{entry['id']}/undo", json={}))["facts"] == 1


def test_an_upload_that_broke_off_is_listed_as_failed(served):
    with socket.create_connection(("127.0.0.1", urlsplit(served.url).port)) as line:
        head = f"POST /api/import HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {ADMIN}\r\nContent-Length: 99\r\n\r\n["
        line.sendall(head.encode())
    assert "broke off" in until(
        lambda: "".join(one["error"] or "" for one in ok(served.admin.get("/api/imports"))["items"])
    )
