from tests.formats.samples import chatgpt, load


def test_a_review_says_how_many_calls_it_takes_and_a_dry_run_makes_none(model, served, ming):
    load(served.memory, [chatgpt("My sister Ana is a vet in Porto.", "Nice.")])
    assert ming.post("/api/review", json={"dry_run": True}).json() == {"calls": 1}
    served.memory.flush()
    assert model.requests == []
    model.background.append('{"facts": []}')
    assert ming.post("/api/review", json={}).json() == {"calls": 1}
    served.memory.flush()
    assert len(model.requests) == 1 and "Porto" in str(model.requests[0].body)


def test_a_review_with_no_model_is_a_conflict(served, ming):
    load(served.memory, [chatgpt("My sister Ana is a vet in Porto.", "Nice.")])
    refusal = ming.post("/api/review", json={})
    assert refusal.status_code == 409 and "needs a model" in refusal.text
