import io
import json
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from langchain_core.tools import tool
from sqlalchemy import select

from jiyi import Agent
from jiyi.store.schema import session_queue
from tests.loopback.model import call, refusal
from tests.server.serving import events_of, ok, said, serving, until


def every_page(client, path, **params):
    pages = [ok(client.get(path, params=params))]
    while pages[-1]["next"]:
        pages.append(ok(client.get(path, params=params | {"cursor": pages[-1]["next"]})))
    assert all(0 < len(page["items"]) <= params["limit"] for page in pages)
    return [item for page in pages for item in page["items"]]


def test_what_is_put_is_found_with_its_date_and_source(ming):
    message = {"role": "user", "content": "我住在郑州。", "at": "2025-03-01T09:00:00+08:00"}
    (number,) = ok(ming.post("/api/messages", json={"session": "monday", "messages": [message]}))["ids"]
    (hit,) = ok(ming.post("/api/search", json={"query": "郑州", "kind": "fact"}))["items"]
    assert (hit["source"], hit["session"], hit["at"][:10]) == (number, "monday", "2025-03-01")
    assert ok(ming.get(f"/api/messages/{number}"))["text"] == "我住在郑州。"
    assert ok(ming.get("/api/profile")) == {"city": "郑州"}
    assert "郑州" in ok(ming.post("/api/context", json={"query": "需要带伞吗"}))["memory_block"]


def test_a_fact_comes_with_its_versions_and_its_source(ming):
    ok(ming.post("/api/messages", json={"messages": said("I live in Leeds.", "I moved to York.")}))
    (current,) = ok(ming.get("/api/facts"))["items"]
    story = ok(ming.get(f"/api/facts/{current['id']}"))
    assert [fact["value"] for fact in story["versions"]] == ["Leeds", "York"]
    assert story["source"]["text"] == "I moved to York."
    assert every_page(ming, "/api/facts", history=True, limit=1) == story["versions"]


def test_forgetting_takes_exactly_one_target(ming):
    fact = ok(ming.post("/api/facts", json={"text": "allergic to peanuts"}))
    for body in ({}, {"id": fact["id"], "everything": True}, {"everything": "yes"}, {"ids": [fact["id"]]}):
        assert ming.post("/api/forget", json=body).status_code in (400, 422)
    assert ok(ming.get(f"/api/facts/{fact['id']}"))["fact"]["text"] == "allergic to peanuts"
    ok(ming.post("/api/forget", json={"id": fact["id"]}))
    assert ming.get(f"/api/facts/{fact['id']}").status_code == 404


def test_long_lists_come_whole_and_in_order_by_the_page(served, ming):
    texts = [f"note {number}" for number in range(7)]
    ok(ming.post("/api/messages", json={"session": "long", "messages": said(*texts)}))
    for text in texts[:4]:
        ok(ming.post("/api/chat", json={"text": text, "session": text}))
        served.memory.user(text).remember("likes tea")
    assert [m["text"] for m in every_page(ming, "/api/messages", session="long", limit=3)] == texts
    assert [m["text"] for m in every_page(ming, "/api/messages", session="long", first="newest", limit=7)][
        ::-1
    ] == texts
    assert [s["title"] for s in every_page(ming, "/api/sessions", limit=2)] == [*texts[3::-1], "note 0"]
    assert [t["question"] for t in every_page(ming, "/api/traces", limit=3)] == texts[3::-1]
    assert [t["question"] for t in every_page(ming, "/api/traces", session="note 1", limit=3)] == ["note 1"]
    assert [u["id"] for u in every_page(served.admin, "/api/users", limit=2)] == ["ming", *texts[:4]]


def test_any_text_is_an_id_and_no_two_are_mixed(served):
    ids = ["../x", "a/b", "u%", "u%25", "a b", "a+b", "?#&=", "小明", " ", "\0", "A", "a", "x" * 3000]
    for number, name in enumerate(ids):
        body = {"session": name, "messages": said(f"I am number {number}")}
        ok(served.admin.post("/api/messages", params={"user": name}, json=body))
    for number, name in enumerate(ids):
        page = ok(served.admin.get("/api/messages", params={"user": name, "session": name}))
        assert [(m["session"], m["text"]) for m in page["items"]] == [(name, f"I am number {number}")]
    assert served.admin.get("/api/facts?user=%ff").status_code == 400


def test_an_id_that_utf8_cannot_hold_does_not_break_a_list(served):
    served.memory.user("\ud800").add(said("hello"))
    served.memory.user("default").add(said("hello"), session="\udc00")
    assert ok(served.admin.get("/api/users"))["items"][0]["id"] == "\ud800"
    assert ok(served.admin.get("/api/sessions"))["items"][0]["id"] == "\udc00"


def test_half_an_emoji_does_not_cost_the_message(served, ming):
    ok(ming.post("/api/chat", content=json.dumps({"text": "cut \ud83d"})))
    assert served.memory.user("ming").messages()[0].text == "cut \ufffd"


def test_the_admin_reaches_a_guest_apart_from_the_user_of_that_name(served):
    guest = {"user": "s1", "guest": True}
    ok(served.admin.post("/api/chat", params=guest, json={"text": "I live in Leeds.", "session": "s1"}))
    assert ok(served.admin.get("/api/users"))["items"] == [{"id": "s1", "guest": True}]
    assert ok(served.admin.get("/api/profile", params=guest)) == {"city": "Leeds"}
    assert ok(served.admin.get("/api/profile", params={"user": "s1"})) == {}


def test_a_stream_ends_with_the_reply_and_the_trace_keeps_its_sources(model, ming):
    ok(ming.post("/api/messages", json={"session": "old", "messages": said("My locker number is 481.")}))
    model.script += [call("get_current_time"), "Your locker is 481."]
    response = ming.post("/api/chat", json={"text": "What is my locker number?", "stream": True})
    assert response.headers["content-type"].startswith("text/event-stream")
    *pieces, (name, reply) = events_of(response)
    assert (name, reply["text"]) == ("reply", "Your locker is 481.")
    assert "".join(data["text"] for name, data in pieces if name == "text") == reply["text"]
    assert [made["name"] for made in reply["tool_calls"]] == ["get_current_time"]
    (trace,) = ok(ming.get("/api/traces"))["items"]
    for recalled in (reply["recalled"], trace["recalled"]):
        assert ("old", "My locker number is 481.") in [(hit["session"], hit["text"]) for hit in recalled]


def test_a_model_that_fails_is_a_502_or_an_error_event_and_no_key_is_shown(model, ming):
    model.default = refusal(401, f"Incorrect API key provided: {model.key}")
    whole = ming.post("/api/chat", json={"text": "hello"})
    streamed = ming.post("/api/chat", json={"text": "hello", "stream": True})
    assert (whole.status_code, events_of(streamed)) == (502, [("error", whole.json())])
    assert "refused the API key" in whole.text
    assert model.key not in whole.text


@pytest.mark.parametrize("zipped", [False, True])
def test_an_export_imported_with_a_users_key_lands_in_that_user_alone(served, ming, zipped):
    ok(ming.post("/api/messages", json={"messages": said("I live in Leeds.")}))
    file = ming.get("/api/export").content
    ok(ming.post("/api/forget", json={"everything": True}))
    if zipped:
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr("ming.json", file)
        file = packed.getvalue()
    hong = served.as_user("hong")
    assert ok(hong.post("/api/import", content=file))["added"]["messages"] == 1
    assert (ok(hong.get("/api/profile")), ok(ming.get("/api/profile"))) == ({"city": "Leeds"}, {})


def test_a_user_restores_their_own_export_only_by_saying_so(served, ming):
    hong = served.as_user("hong")
    for one, city in ((ming, "Leeds"), (hong, "York")):
        ok(one.post("/api/messages", json={"messages": said(f"I live in {city}.")}))
    backup = served.admin.get("/api/export?everyone=true").content
    for one in (ming, hong):
        ok(one.post("/api/forget", json={"everything": True}))
    assert "?restore=true" in ok(ming.post("/api/import", content=backup))["note"]
    assert served.admin.post("/api/import?everyone=true&restore=true", content=backup).status_code == 400
    assert ok(ming.get("/api/profile")) == {}
    assert "note" not in ok(ming.post("/api/import?restore=true", content=backup))
    assert (ok(ming.get("/api/profile")), ok(hong.get("/api/profile"))) == ({"city": "Leeds"}, {})


def test_only_the_admin_lets_a_file_say_whose_it_is(served, ming):
    ok(ming.post("/api/messages", json={"messages": said("I live in Leeds.")}))
    served.memory.user("hong").add(said("I live in York."))
    backup = served.admin.get("/api/export?everyone=true").text.replace('"hong"', '"lan"')
    assert ming.post("/api/import?everyone=true", content=backup).status_code == 403
    assert ok(ming.post("/api/import", content=backup))["skipped"]["other_user"]
    assert served.memory.user("lan").profile() == {}
    ok(served.admin.post("/api/import?everyone=true", content=backup))
    assert served.memory.user("lan").profile() == {"city": "York"}


def test_bad_input_is_told_what_is_wrong(ming):
    def complaint(path, **sent):
        response = ming.post(path, **sent)
        assert 400 <= response.status_code < 500
        return response.json()["error"]["message"]

    assert "not valid JSON" in complaint("/api/chat", content=b"{", headers={"Content-Type": "application/json"})
    assert "Content-Type: application/json" in complaint("/api/chat", data={"text": "hi"})
    assert "body.text" in complaint("/api/chat", json={})
    assert "empty" in complaint("/api/chat", json={"text": " ", "stream": True})
    assert "query string" in complaint("/api/chat", json={"text": "hi", "user": "hong"})
    assert len(complaint("/api/chat", json={"text": "x" * 200_001})) < 200
    assert "in parts" in complaint("/api/messages", json={"messages": said(*["x" * 200_000] * 3)})
    assert "cannot be imported" in complaint("/api/import", content=json.dumps({"what": "ever"}))
    assert "no entries" in complaint("/api/import", content="[]")
    assert "--data-binary" in complaint("/api/import", files={"file": b"[]"})
    assert complaint("/api/chat", content=b"[" * 100_000, headers={"Content-Type": "application/json"})


def test_an_edit_keeps_the_old_words_in_history_and_forgetting_counts_what_went(ming):
    ok(ming.post("/api/chat", json={"text": "I live in Leeds."}))
    (old,) = ok(ming.get("/api/facts"))["items"]
    new = ok(ming.patch(f"/api/facts/{old['id']}", json={"text": "I live in York."}))
    assert [fact["value"] for fact in ok(ming.get(f"/api/facts/{new['id']}"))["versions"]] == ["Leeds", "York"]
    assert ok(ming.post("/api/forget", json={"id": new["id"]}))["facts"] == 2
    assert ming.patch(f"/api/facts/{new['id']}", json={"text": "I live in Bath."}).status_code == 404


@pytest.mark.parametrize("stream", [False, True])
def test_an_incognito_turn_leaves_nothing(served, ming, stream):
    response = ming.post("/api/chat", json={"text": "I live in Leeds.", "incognito": True, "stream": stream})
    assert (events_of(response)[-1][1] if stream else ok(response))["text"]
    assert ok(served.admin.get("/api/users"))["items"] == []


def test_a_risky_call_waits_for_its_own_users_yes_and_runs_once(model, memory):
    sent = []

    @tool
    def send_mail(to: str) -> str:
        """Send a mail."""
        sent.append(to)
        return "sent"

    send_mail.metadata = {"confirm": True}
    model.script.append(call("send_mail", to="lan"))
    with serving(Agent(memory, tools=[send_mail])) as served:
        ming, hong = served.as_user("ming"), served.as_user("hong")
        asked = ok(ming.post("/api/chat", json={"text": "Mail Lan."}))["pending"]
        assert [made["args"] for made in (*asked, *ok(ming.get("/api/pending"))["items"])] == [{"to": "lan"}] * 2
        assert (hong.post("/api/confirm", json={"approve": True}).status_code, sent) == (400, [])
        events = events_of(ming.post("/api/confirm", json={"approve": True, "stream": True}))
        assert [data["result"] is None for name, data in events if name == "tool"] == [True, False]
        assert (events[-1][1]["pending"], ok(ming.get("/api/pending"))["items"]) == ([], [])
        assert (ming.post("/api/confirm", json={"approve": True}).status_code, sent) == (400, ["lan"])


def test_a_dry_run_lists_what_would_go_and_erases_nothing(ming):
    fact = ok(ming.post("/api/facts", json={"text": "I live in Leeds"}))
    shown = ok(ming.post("/api/forget", json={"about": "Leeds", "dry_run": True}))
    assert [(item["id"], item["left"]) for item in shown["items"]] == [(fact["id"], None)]
    assert ok(ming.get("/api/profile")) == {"city": "Leeds"}


def risky_order(sent, held_until=None):
    @tool
    def order(item: str) -> str:
        """Order something."""
        sent.append(item)
        if held_until:
            held_until.wait(30)
        return "ordered"

    order.metadata = {"confirm": True}
    return order


@pytest.mark.parametrize("path", ["confirm", "chat"])
def test_a_yes_that_is_sent_twice_does_not_approve_what_the_first_leads_to(model, memory, path):
    sent, arrived = [], threading.Event()
    order = risky_order(sent, held_until=arrived)
    model.script += [call("order", item="tea"), call("order", item="piano")]
    yes = {"approve": True} if path == "confirm" else {"text": "yes"}
    with serving(Agent(memory, tools=[order])) as served, ThreadPoolExecutor(2) as pool:
        ming = served.as_user("ming")
        shown = [made["id"] for made in ok(ming.post("/api/chat", json={"text": "Order tea."}))["pending"]]
        assert shown == [made["id"] for made in ok(ming.get("/api/pending"))["items"]]
        first = pool.submit(ming.post, f"/api/{path}", json=yes)
        until(lambda: sent)
        second = pool.submit(ming.post, f"/api/{path}", json=yes)
        until(lambda: len(list(queued_in(memory))) == 2)
        arrived.set()
        assert ok(first.result())["pending"][0]["args"] == {"item": "piano"}
        second.result()
        ming.post(f"/api/{path}", json=yes | {"calls": shown})
    assert sent == ["tea"]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("path", ["confirm", "chat"])
@pytest.mark.parametrize("by_id", [False, True])
def test_a_yes_resent_after_a_time_out_does_not_approve_what_its_lost_reply_asked(model, memory, path, stream, by_id):
    sent, gave_up = [], threading.Event()
    order = risky_order(sent, held_until=gave_up)
    model.script += [call("order", item="tea"), call("order", item="piano")]
    with serving(Agent(memory, tools=[order])) as served:
        ming = served.as_user("ming")
        shown = [made["id"] for made in ok(ming.post("/api/chat", json={"text": "Order tea."}))["pending"]]
        yes = ({"approve": True} if path == "confirm" else {"text": "yes"}) | ({"calls": shown} if by_id else {})
        with pytest.raises(httpx.ReadTimeout):
            ming.post(f"/api/{path}", json=yes | {"stream": stream}, timeout=httpx.Timeout(30, read=0.2))
        until(lambda: sent)
        ok(ming.get("/health"))  # By now the server has seen the first connection close.
        gave_up.set()
        until(lambda: not list(queued_in(memory)))
        waiting = [made["args"] for made in ok(ming.get("/api/pending"))["items"]]
        ming.post(f"/api/{path}", json=yes)
    assert (sent, waiting) == (["tea"], [{"item": "piano"}] if by_id else [])


def test_a_client_that_reads_each_question_can_say_yes_to_each_without_ids(model, memory):
    sent = []
    order = risky_order(sent)
    model.script += [call("order", item="tea"), call("order", item="cake")]
    with serving(Agent(memory, tools=[order])) as served:
        ming = served.as_user("ming")
        for text in ("Order tea, then cake.", "yes", "yes"):
            ok(ming.post("/api/chat", json={"text": text}))
    assert sent == ["tea", "cake"]


def queued_in(memory):
    with memory._services.database.read() as connection:
        return connection.execute(select(session_queue.c.id))
