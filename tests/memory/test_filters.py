import io
import json
from datetime import UTC, date, datetime

import pytest
from langchain.agents import create_agent

from jiyi import MemoryMiddleware
from jiyi.errors import InputError
from jiyi.formats import export, import_file
from tests.talk import files_holding, say

KEY = "sk-proj-Zq8vN2mK4pL7xR1tY6wB3cD9fG5hJ0aS"


def said(text, **fields):
    return [{"role": "user", "content": text, **fields}]


def texts(found):
    return [one.text for one in found]


@pytest.fixture
def ada(memory):
    """Her times are in Shanghai, as the settings are."""
    user = memory.user("ada")
    support, shop = {"app": "support", "ticket": 7, "tags": ["urgent", "vip"]}, {"app": "shop", "paid": True}
    user.add(said("The kettle leaks. I live in Leeds.", at="2025-03-01T00:00+08:00"), "one", metadata=support)
    user.add([{"role": "assistant", "content": "Descale the kettle.", "at": "2025-03-01T00:01+08:00"}], "one")
    user.add(
        said("I am allergic to peanuts. The red kettle is sold.", at="2025-03-31T23:59+08:00"), "two", metadata=shop
    )
    user.add(said("The kettle is fine now.", at="2025-04-01T00:00+08:00"), "two")
    return user


LEAKS, DESCALE, RED, FINE = "m1", "m2", "m3", "m4"
FILTERS = [
    ({"where": {"app": "support"}}, {LEAKS}),
    ({"where": {"app": ["shop", "support"]}}, {LEAKS, RED}),
    ({"where": {"app": "support", "ticket": 7.0, "tags": "vip"}}, {LEAKS}),
    ({"where": {"app": "support", "ticket": 8}}, set()),
    ({"where": {"ticket": "7"}}, set()),
    ({"where": {"paid": 1}}, set()),
    ({"where": {"paid": True}}, {RED}),
    ({"where": {"app": None}}, set()),
    ({"where": {"app": []}}, set()),
    ({"where": {"app": "%"}}, set()),
    ({"since": "2025-03-01", "until": date(2025, 3, 31)}, {LEAKS, DESCALE, RED}),
    ({"since": "2025-04-01"}, {FINE}),
    ({"until": "2025-03-01T00:01"}, {LEAKS}),
    ({"since": datetime(2025, 2, 28, 16, 1, tzinfo=UTC), "session": "one"}, {DESCALE}),
    ({"since": date.min, "until": date.max}, {LEAKS, DESCALE, RED, FINE}),
    ({"session": "two"}, {RED, FINE}),
    ({"session": "none", "since": "2025-01-01"}, set()),
]


def test_search_and_the_lists_keep_to_a_filter_and_facts_follow_their_messages(ada):
    for only, ids in FILTERS:
        facts = {fact.id for fact in ada.facts() if fact.source in ids}
        assert {hit.id for hit in ada.search("kettle Leeds peanuts", **only)} == ids | facts, only
        assert {one.hit.id for one in ada.explain("Leeds peanuts", kind="fact", **only)} == facts, only
        assert {one.id for one in ada.messages(**only)} == ids, only
        assert {fact.id for fact in ada.facts(**only)} == facts, only
        if "session" not in only:
            assert set(ada.sessions(**only)) == {"one" if id in (LEAKS, DESCALE) else "two" for id in ids}, only


def test_a_filter_comes_before_ranking(ada):
    ada.add([{"role": "user", "content": f"Red kettle {number}"} for number in range(300)], "noise")
    assert texts(ada.search("red kettle", k=1, kind="message", where={"app": "support"})) == texts(
        ada.messages("one")[:1]
    )


def test_a_day_is_the_users_day(ada):
    ada.set_time_zone("UTC")
    assert [one.id for one in ada.messages(since="2025-03-01", until="2025-03-31")] == [RED, FINE]


def test_naming_the_default_session_keeps_a_list_to_it(ada):
    assert ada.messages("default", where={"app": "shop"}) == []


def test_hits_carry_their_metadata_and_a_messages_own_wins(memory):
    user = memory.user("ada")
    user.add(said("I live in Leeds.", metadata={"app": "shop", "to": {"id": (1, 2)}}), metadata={"app": "x", "v": 1})
    expected = {"app": "shop", "v": 1, "to": {"id": [1, 2]}}
    assert {hit.kind: hit.metadata for hit in user.search("Leeds")} == {"message": expected, "fact": expected}
    assert len({*user.search("Leeds"), *user.messages()}) == 3


def test_every_way_in_stores_a_turns_metadata_and_shows_the_model_none(model, agent):
    ada, mark = agent.memory.user("ada"), {"ticket": "T-77"}
    agent.ask("Hello", "ada", "agent", metadata=mark)
    list(agent.stream("Hello", "ada", "stream", metadata=mark))
    with ada.turn("Hello", "turn", metadata=mark) as turn:
        turn.finish("Hi")
    own = create_agent(agent.model, [], middleware=[MemoryMiddleware(agent.memory)])
    config = {"configurable": {"user_id": "ada", "thread_id": "hosted", "message_metadata": mark}}
    own.invoke({"messages": [("user", "Hello")]}, config)
    agent.ask("Hello again", "ada", "agent")
    assert len(ada.messages(where=mark)) == 8
    assert "T-77" not in json.dumps(model.turns)


def test_a_confirmation_keeps_the_metadata_of_its_request(agent):
    ada = agent.memory.user("ada")
    say(ada, "I live in Paris.")
    agent.ask("Forget everything about me.", "ada", metadata={"app": "shop"})
    agent.confirm(False, "ada")
    agent.ask("Yes", "ada")
    assert [one.round for one in ada.messages(where={"app": "shop"})] == [1, 1, 2, 2]


def test_a_question_that_is_asked_again_loses_no_metadata(memory):
    ada = memory.user("ada")
    for mark in ({"try": 1}, {"try": 1}, {"try": 2}):
        with ada.turn("Hello?", metadata=mark):
            pass
    assert [one.metadata for one in ada.messages()] == [{"try": 1}, {"try": 2}]


def looped():
    inner = {}
    inner["self"] = inner
    return inner


@pytest.mark.parametrize(
    "bad",
    ["app", ["a"], {1: "a"}, {"at": date.max}, {"n": float("nan")}, {"a": "x" * 4000}, {"n": 10**5000}, looped()],
    ids=lambda _: "",
)
def test_metadata_that_cannot_be_stored_as_it_is_is_refused(memory, bad):
    user = memory.user("ada")
    for call in (
        lambda: user.add(said("Hi"), metadata=bad),
        lambda: user.add([*said("Hi"), *said("Ho", metadata=bad)]),
        lambda: user.turn("Hi", metadata=bad),
        lambda: user.search("Hi", where=bad),
    ):
        with pytest.raises(InputError, match=r"metadata|where"):
            call()
    assert user.sessions() == []


@pytest.mark.parametrize(
    ("only", "cause"),
    [
        ({"where": {}}, "empty"),
        ({"where": {}, "session": "one"}, "empty"),
        ({"where": {"ticket": {"gt": 1}}}, "no operators"),
        ({"since": "last week"}, "a day or a time"),
        ({"until": 0}, "a day or a time"),
        ({"since": "", "session": "one"}, "a day or a time"),
        ({"since": "2025-04-02", "until": "2025-03-01"}, "later than"),
        ({"where": {"app": "shop"}, "about": "kettle"}, "exactly one"),
        ({"since": "2025-01-01", "everything": True}, "exactly one"),
    ],
)
def test_a_doubtful_filter_erases_nothing(ada, only, cause):
    with pytest.raises(InputError, match=cause):
        ada.forget(**only)
    assert len(ada.search("kettle", kind="message")) == 4


def test_forgetting_by_filter_takes_the_rounds_and_their_facts_and_no_other(ada, memory, tmp_path):
    memory.user("bo").add(said("Mine too."), metadata={"app": "support"})
    would = ada.forget(where={"app": "support"}, dry_run=True)
    assert (would.facts, would.messages, len(ada.messages("one"))) == (1, 2, 2)
    assert ada.forget(where={"app": "support"}) == would
    assert (ada.sessions(), texts(ada.facts())) == (["two"], ["Allergic to peanuts"])
    assert files_holding(tmp_path, "Leeds") == files_holding(tmp_path, "urgent") == []
    assert texts(memory.user("bo").messages()) == ["Mine too."]


def test_forgetting_a_period_spares_what_was_also_said_outside_it(ada):
    say(ada, "I am allergic to peanuts.", at="2025-05-01T00:00Z")
    note = ada.remember("The gate code is in the drawer")
    ada.forget(since="2025-03-02", until="2025-04-30")
    assert texts(ada.facts()) == ["Lives in Leeds", "Allergic to peanuts", note.text]
    ada.forget(since=note.since)
    assert texts(ada.facts()) == ["Lives in Leeds", "Allergic to peanuts"]


def test_an_answer_that_quoted_an_erased_round_loses_the_quote(memory):
    ada = memory.user("ada")
    ada.add(said("The spare key is under the blue flowerpot."), "s", metadata={"private": True})
    say(ada, "Where was it?", answer="The spare key is under the blue flowerpot.")
    ada.forget(where={"private": True})
    assert "flowerpot" not in repr(ada.messages("s"))


def test_secrets_in_metadata_are_masked(memory, tmp_path):
    ada = memory.user("ada")
    ada.add(said("Hi"), metadata={"password": "Tr0ub4dor", "note": [f"use {KEY}"], "app": "shop"})
    with ada.turn("My password is Xy77zzq9", metadata={"subject": "Xy77zzq9", "card": 4111111111111111}) as turn:
        turn.finish("Noted.")
    memory.space("team").add_document("Hi", "a", metadata={"key": KEY})
    assert "masked" in turn.warnings[0] and ada.messages()[0].metadata["app"] == "shop"
    assert [one for one in ("Tr0ub4dor", KEY, "Xy77zzq9", "4111111111111111") if files_holding(tmp_path, one)] == []


def test_metadata_is_forgotten_like_text_and_comes_back_only_with_a_restore(memory, tmp_path):
    ada, mark = memory.user("ada"), {"to": ["Quimby", "Bo"], "Quimby": 1, "phone": 13812345678, "app": "shop"}
    ada.add(said("Hello"), metadata=mark)
    ada.add(said("My email is ada@example.org"), metadata={"from": "ada@example.org"})
    export(memory, file := io.BytesIO(), user="ada")
    for subject in ("quimby", "13812345678"):
        assert ada.forget(about=subject).messages == 1
    ada.forget(ada.facts()[0].id)
    import_file(memory, io.BytesIO(file.getvalue()))
    assert [one for one in ("Quimby", "13812345678", "example.org") if files_holding(tmp_path, one)] == []
    assert texts(ada.messages(where={"app": "shop", "to": "Bo"})) == ["Hello"]
    import_file(memory, io.BytesIO(file.getvalue()), restore=True)
    assert [one.metadata for one in ada.messages()] == [mark, {"from": "ada@example.org"}]


def test_a_secret_is_masked_in_a_list_and_as_a_name_and_nothing_beside_it_is(memory):
    ada, harmless = (
        memory.user("ada"),
        {"tags": ["Tr0ub4dor", "x"], "app": "shop", "n": [{"password": ["can't be blank"]}, "Ab3def"]},
    )
    given = {"password": ["Qw8!rtyu", "Zx9!cvbn"], **harmless, "card": [4111111111111111], "Xy77zzq9": 1}
    ada.add(said("My password is Xy77zzq9"), metadata=given)
    masked = {"password": ["[masked password]"] * 2, "card": ["[masked card]"], "[masked password]": 1}
    assert ada.messages()[0].metadata == harmless | masked


@pytest.mark.parametrize(
    ("told", "request_", "value"),
    [("I live in Tarbes.", "Forget that I live in Tarbes", "Tarbes"), ("我住在鄱阳。", "忘掉我住在鄱阳", "鄱阳")],
)
def test_a_request_to_forget_keeps_the_value_in_no_metadata_of_its_own(agent, tmp_path, told, request_, value):
    agent.ask(told, "ada")
    agent.ask(request_, "ada", metadata={"raw": request_, "city": [value], "app": "shop"})
    assert files_holding(tmp_path, value) == []
    assert len(agent.memory.user("ada").messages(where={"app": "shop"})) == 2


def test_forgetting_a_fact_lists_the_messages_whose_metadata_keeps_its_value(memory):
    ada = memory.user("ada")
    ids = ada.add(said("Hello"), "shop", metadata={"branch": "Oxnard"})
    say(ada, "I live in Oxnard.")
    assert [one.id for one in ada.forget(ada.facts()[0].id).kept] == ids


def test_metadata_is_exported_and_masked_on_its_way_back(ada, memory):
    export(memory, file := io.BytesIO(), user="ada")
    import_file(memory, io.BytesIO(file.getvalue().replace(b"urgent", KEY.encode())), user="copy")
    (copy,) = memory.user("copy").messages(where={"app": "support"})
    assert copy.metadata == {"app": "support", "ticket": 7, "tags": ["[masked key]", "vip"]}


def test_an_export_cannot_bring_in_metadata_past_the_limits(ada, memory):
    export(memory, file := io.BytesIO(), user="ada")
    deep = file.getvalue().replace(b'"urgent"', b"[" * 20 + b"]" * 20)
    assert import_file(memory, io.BytesIO(deep), user="copy").skipped["malformed"]
    assert memory.user("copy").messages(where={"app": "support"}) == []
