import threading

import pytest
from sqlalchemy import select, text

from jiyi.errors import InputError
from jiyi.memory.recall import upkeep
from jiyi.memory.recall.embeddings import DEFAULT_MODEL, FORMER_MODEL
from jiyi.memory.recall.embeddings.local import Encoder
from jiyi.memory.recall.models import Stamped
from jiyi.settings import Settings
from tests.loopback.embeddings import Endpoint, Hub, Topics
from tests.loopback.server import Response
from tests.talk import say, stored_bytes
from tests.tiny_model import write_model

LINES = [
    "Biscuit the puppy barked all night.",
    "The ladder is in the garage.",
    "Green tea, please.",
    "It rained all day.",
]


@pytest.fixture
def stored(opened):
    def column(sql):
        with opened("none")._services.database.read() as connection:
            return [row[0] for row in connection.execute(select(text(f"* FROM ({sql}) AS found")))]

    return column


def first(memory, query, kind="message"):
    hits = memory.user("u").search(query, kind=kind)
    return hits[0].text if hits else None


def fill(memory, lines=LINES):
    ids = say(memory.user("u"), *lines)
    assert memory.flush()
    return ids


def test_a_message_is_found_by_keyword_at_once_and_by_meaning_after_a_flush(opened, topics):
    memory, gate = opened(topics), threading.Event()
    topics.before = lambda _: gate.wait(20)
    say(memory.user("u"), *LINES)
    assert (first(memory, "Biscuit"), first(memory, "我的狗")) == (LINES[0], None)
    assert not memory.flush(0.05)
    gate.set()
    assert memory.flush()
    assert first(memory, "我的狗") == LINES[0]


def test_a_fact_is_found_by_meaning_and_a_replaced_one_is_not(opened, topics):
    memory = opened(topics)
    memory.user("u").remember("No peanuts, ever")
    fill(memory, [*LINES, "I live in Porto."])
    assert first(memory, "我对什么过敏") != first(memory, "我对什么过敏", None) == "No peanuts, ever"
    assert "Porto" in first(memory, "Porto", "fact")
    fill(memory, ["I moved to Lisbon."])
    assert all("Porto" not in hit.text for hit in memory.user("u").search("Porto", kind="fact"))


def test_another_process_embeds_nothing_again_and_takes_up_what_was_left(opened, topics):
    fill(opened(topics), LINES[1:])
    fill(opened("none"), LINES[:1])
    later = opened(again := Topics())
    later.flush()
    assert (again.texts, first(later, "狗")) == (LINES[:1], LINES[0])


def test_after_a_change_of_embedder_old_vectors_are_never_used_and_are_replaced(opened, topics, stored):
    fill(opened(topics))
    memory = opened(Topics(shift=2))  # to it, a query about the dog looks like the old vector of something else
    assert first(memory, "狗") in (None, LINES[0])
    memory.flush()
    assert first(memory, "狗") == LINES[0]
    assert stored("SELECT count(*) FROM vectors WHERE message_id > 0 GROUP BY stamp") == [len(LINES)]


def test_a_failing_embedder_gives_one_warning_and_keywords_until_it_is_back(opened, topics, caplog):
    memory = opened(topics)
    topics.before = lambda _: 1 / 0
    for _ in range(3):
        fill(memory)
        assert (first(memory, "ladder"), first(memory, "狗")) == (LINES[1], None)
    assert ["keywords" in record.getMessage() for record in caplog.records] == [True]
    topics.before = lambda _: None
    memory.flush()
    assert first(memory, "狗") == LINES[0]


def test_a_query_that_cannot_be_embedded_goes_by_keywords(opened, topics, caplog):
    fill(memory := opened(topics))
    topics.embed_query = lambda _: [1.0, 2.0]
    assert [first(memory, "ladder"), first(memory, "ladder")] == [LINES[1]] * 2
    assert ["different sizes" in record.getMessage() for record in caplog.records] == [True]


def test_a_text_that_the_embedder_refuses_holds_up_no_other(opened, topics):
    topics.before = lambda texts: 1 / (LINES[1] not in texts)
    fill(memory := opened(topics))
    assert (first(memory, "茶"), first(memory, "ladder")) == (LINES[2], LINES[1])


@pytest.mark.parametrize("name", ["/no/such/folder", "openai:no-key", "openai:"])
def test_a_missing_embedder_gives_one_warning_and_keywords(opened, caplog, name):
    fill(memory := opened(name))
    fill(memory)
    assert (first(memory, "ladder"), len(caplog.records)) == (LINES[1], 1)


def test_what_is_no_embedder_is_refused(opened):
    with pytest.raises(InputError, match="LangChain Embeddings"):
        opened(42)


def test_an_endpoint_is_sent_ten_texts_a_call_and_its_refusal_shows_no_key(opened, caplog):
    with Endpoint() as endpoint:
        settings = Settings(base_url=f"{endpoint.url}/v1", api_key="wrong", embeddings="openai:small")
        fill(opened(settings=settings), [f"Line {n}" for n in range(25)] + LINES)
        assert "401" in caplog.text and "wrong" not in caplog.text
        memory = opened(settings=settings.model_copy(update={"api_key": "right"}))
        memory.flush()
        assert first(memory, "梯子") == LINES[1]


def test_an_endpoints_vectors_are_stored_as_the_first_release_stored_them(opened, stored):
    with Endpoint() as endpoint:
        settings = Settings(base_url=f"{endpoint.url}/v1", api_key="right", embeddings="openai:small")
        fill(opened(settings=settings), LINES[1:2])
    assert stored("SELECT stamp FROM vectors") == [759522323186991090]
    assert list(map(bytes, stored("SELECT data FROM vectors"))) == [b"\0\xff\xff\x7f" + b"\xff" * 9]


@pytest.mark.parametrize("body", [b"<html>", {"data": []}, {"result": "ok"}])
def test_an_endpoint_that_gives_no_vectors_is_named_and_keywords_go_on(opened, caplog, body):
    with Endpoint() as endpoint:
        endpoint.respond = lambda request: Response(body)
        fill(memory := opened(settings=Settings(base_url=endpoint.url, embeddings="openai:small")), LINES)
        assert first(memory, "ladder") == LINES[1]
    assert "127.0.0.1 answered with something other than vectors" in caplog.text


def test_forgetting_erases_what_was_derived_in_the_store_and_in_every_cache(opened, topics, stored, tmp_path):
    memory, other = opened(topics), opened(Topics())
    fact = memory.user("u").remember("No peanuts, ever")
    dog, ladder, *_ = fill(memory, LINES + [f"Line {n}" for n in range(64)])
    assert first(other, "狗") == LINES[0]
    gone = f"message_id IN ({dog[1:]}, {ladder[1:]})"
    blobs = stored(f"SELECT data FROM analyses WHERE {gone} UNION SELECT data FROM vectors WHERE {gone} OR fact_id > 0")
    assert len(blobs) >= 5
    for target in ({"id": dog}, {"about": "ladder"}, {"id": fact.id}):
        memory.user("u").forget(**target)
    memory.flush()
    files = stored_bytes(tmp_path / "store")
    assert not [blob for blob in blobs if blob in files]
    assert all(hit.score < 0.3 for query in ("狗", "梯子", "过敏") for hit in other.user("u").search(query))
    assert stored(f"SELECT count(*) FROM vectors WHERE message_id = {ladder[1:]}") == [1]  # of what is left of it


def test_a_vector_that_was_being_made_during_a_forgetting_is_thrown_away(opened, topics, stored):
    memory = opened(topics)
    topics.before = lambda _: opened("none").user("u").forget(everything=True)
    fill(memory)
    assert topics.texts and stored("SELECT count(*) FROM vectors") == [0]


def test_stored_analyses_are_made_anew_in_another_time_zone(opened, stored):
    fill(opened(), [f"Line {n}" for n in range(64)])
    before = stored("SELECT DISTINCT stamp FROM analyses")
    elsewhere = opened(settings=Settings(time_zone="America/Lima", embeddings="none"))
    assert first(elsewhere, "Line 17") == "Line 17"
    elsewhere.flush()
    assert len(after := stored("SELECT DISTINCT stamp FROM analyses")) == len(before) == 1 and after != before


def test_the_cache_keeps_to_its_size_and_evicted_users_are_still_found(opened):
    memory = opened(settings=Settings(cache_mb=1, embeddings="none"))
    for number in [*range(80), 0]:
        say(memory.user(str(number)), f"ticket {number}")
        assert {hit.text for hit in memory.user(str(number)).search("ticket")} == {f"ticket {number}"}
    assert 2**19 < memory._services.recall.cache.nbytes <= 2**20


@pytest.fixture
def hub(isolated, model_cache, monkeypatch, tmp_path):
    with Hub(write_model(tmp_path / "model")) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield server
        server.open.set()


def test_the_model_is_fetched_once_a_user_has_more_than_a_window(hub, opened, stored):
    fill(memory := opened("our/model"), ["rain"] * 8)
    assert (first(memory, "rain"), hub.requests) == ("rain", [])
    say(memory.user("other"), *["coffee"] * 9)
    assert memory.flush()
    assert stored("SELECT count(*) FROM vectors") == [17]


def test_closing_does_not_wait_for_a_download(hub, opened):
    hub.open.clear()
    say((memory := opened("our/model")).user("u"), *["rain"] * 9)
    assert not memory.flush(0.3)
    assert first(memory, "rain") == "rain"
    memory.close()
    assert len(hub.requests) <= 1
    hub.open.set()
    assert memory.flush()


def test_a_failed_download_warns_once_and_a_flush_tries_again(hub, opened, stored, caplog, tmp_path):
    hub.folder = tmp_path / "nowhere"
    fill(memory := opened("our/model"), ["rain"] * 9)
    memory.flush()
    assert ["404" in record.getMessage() for record in caplog.records] == [True]
    hub.folder = tmp_path / "model"
    memory.flush()
    assert stored("SELECT count(*) FROM vectors") == [9]


def test_a_folder_is_used_from_the_first_message(model_cache, opened, stored, tmp_path):
    fill(opened(write_model(tmp_path / "model")), ["rain"])
    assert stored("SELECT count(*) FROM vectors") == [1]


@pytest.fixture
def encoded(monkeypatch):
    """The texts that local models read, from now on."""
    texts, tokens = [], Encoder.tokens
    monkeypatch.setattr(Encoder, "tokens", lambda self, text: texts.append(text) or tokens(self, text))
    return texts


def test_a_turns_question_is_embedded_once_for_both_search_and_storage(model_cache, opened, stored, encoded, tmp_path):
    fill(memory := opened(write_model(tmp_path / "model")), ["rain"])
    with memory.user("u").turn("coffee in porto", session="new") as turn:
        turn.messages()
        assert encoded.count("coffee in porto") == 1
        turn.finish("tea")
    memory.flush()
    assert (encoded.count("coffee in porto"), stored("SELECT count(*) FROM vectors")) == (1, [3])


def test_a_store_keeps_recall_by_vectors_all_through_the_change_of_default(hub, opened, stored, monkeypatch, tmp_path):
    def by_meaning(memory):
        found = memory.user("u").explain("rain")
        return len(found), all("meaning" in each.reasons and "no_vector_yet" not in each.reasons for each in found)

    def counts():
        return sorted(stored("SELECT count(*) FROM vectors GROUP BY stamp"))

    fill(opened(FORMER_MODEL), [f"rain {word}" for word in ("tea", "in", "porto")] * 3)
    former = stored("SELECT DISTINCT stamp FROM vectors")
    hub.folder = tmp_path / "nowhere"
    fill(memory := opened(DEFAULT_MODEL), ["rain coffee"])
    assert (by_meaning(memory), counts()) == ((10, True), [10])

    hub.folder = write_model(tmp_path / "new", seed=1)
    monkeypatch.setattr(upkeep, "_VECTORS", 4)
    midway, embed = [], Stamped.embed

    def watched(self, texts):
        if self.stamp not in former and not midway and len(counts()) == 2:
            midway.extend((counts(), by_meaning(memory)))
        return embed(self, texts)

    monkeypatch.setattr(Stamped, "embed", watched)
    assert memory.flush()
    assert midway == [[4, 10], (10, True)]
    assert (by_meaning(memory), counts()) == ((10, True), [10])
    assert stored("SELECT DISTINCT stamp FROM vectors") != former


def test_a_reranker_adds_to_the_scores_and_a_missing_one_only_warns(model_cache, opened, tmp_path, caplog):
    def reasons(reranker):
        memory = opened(settings=Settings(embeddings="none", reranker=str(reranker)))
        found = memory.user("u").explain("rain")
        assert [each.points for each in found] == sorted((each.points for each in found), reverse=True)
        assert all(sum(each.reasons.values()) == pytest.approx(each.points) for each in found)
        return len(found), any("reranker" in each.reasons for each in found)

    fill(opened(), ["rain in porto", "tea in rain", "rain rain coffee"])
    assert reasons(write_model(tmp_path / "cross", cross=True)) == (3, True)
    assert (reasons(tmp_path / "absent"), len(caplog.records)) == ((3, False), 1)
