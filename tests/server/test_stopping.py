import threading

from tests.loopback.model import Say
from tests.server.serving import everything_in, ok


def test_a_stoppable_turn_ends_with_its_stream_and_frees_the_session(model, served, ming):
    release = threading.Event()
    model.script += [Say("Once upon a time", before_piece=lambda count: count == 2 and release.wait(30)), "Short."]
    with ming.stream("POST", "/api/chat", json={"text": "A story.", "stream": True, "stoppable": True}) as response:
        assert next(response.iter_lines()) == "event: text"
    try:
        assert ok(ming.post("/api/chat", json={"text": "A story."}, timeout=10))["text"] == "Short."
    finally:
        release.set()
    assert everything_in(served.memory.user("ming")) == [["A story.", "Short."]]


def test_the_counts_of_changes_tell_a_write_from_an_erasure(ming):
    counts = [ok(ming.get("/api/changes"))]
    fact = ok(ming.post("/api/facts", json={"text": "I live in Leeds."}))
    counts.append(ok(ming.get("/api/changes")))
    ok(ming.post("/api/forget", json={"id": fact["id"]}))
    counts.append(ok(ming.get("/api/changes")))
    assert counts[0]["writes"] < counts[1]["writes"] < counts[2]["writes"]
    assert counts[0]["erasures"] == counts[1]["erasures"] < counts[2]["erasures"]
