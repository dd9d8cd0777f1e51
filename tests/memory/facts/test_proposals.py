from datetime import date

import pytest

from jiyi.memory.facts.model_facts import Proposal
from tests.memory.speaking import propose, texts
from tests.talk import files_holding, say


@pytest.mark.parametrize(
    ("known", "said", "fact"),
    [
        ("Works at Initech", "first week at Globex survived", "Works at Globex"),
        ("Lives in Leeds", "all unpacked. Cork is so wet", "Lives in Cork"),
        ("No bullet points", "lists are fine again", "Lists are fine"),
        ("Takes 5mg of ramipril", "nurse says its the 10s now", "Takes 10mg of ramipril"),
        ("Has a dog, Rex", "we took in a second dog, Bo", "Has two dogs, Rex and Bo"),
        ("Trip to Japan is booked", "the Japan trip is put off till May", "Trip to Japan is put off till May"),
        ("Takes warfarin", "Off the blood thinners at last!", "Stopped taking warfarin"),
        ("Takes ramipril", "My meds: warfarin 5mg and nothing else", "Takes warfarin 5mg"),
        ("房租三千", "我房租涨到三千五了", "房租3500元"),
        ("在蓝天公司上班", "今天入职青禾了", "在青禾工作"),
        ("女朋友是小雯", "昨天跟小雯分了", "2031年4月4日跟小雯分手了"),
    ],
)
def test_an_update_in_other_words_replaces_any_fact(user, known, said, fact):
    old = user.remember(known)
    say(user, said)
    propose(user, Proposal(fact, said, old.kind, replaces=[old.id]))
    assert texts(user) == [fact] and user.facts(history=True)[0].replaced_by == user.facts()[0].id


@pytest.mark.parametrize(
    ("said", "fact", "value"),
    [
        ("first week at Globex survived", "Works at Google", "Google"),
        ("first week at Globex survived", "Earns 90k at Globex", "Globex"),
        ("they have me on 5mg of warfarin", "On 50mg of warfarin", "warfarin"),
        ("they have me on 0.5mg of warfarin", "On 5mg of warfarin", "warfarin"),
        ("they started me on metformin", "Takes methadone", "methadone"),
        ("I own a bike", "Owns a yacht", "yacht"),
        ("peanuts bring me out in a rash, I'm a bit allergic", "Allergic to penicillin", ""),
        ("今天入职青禾了", "在腾讯工作", "腾讯"),
        ("Thanks, that helps", "No longer allergic to kiwi", "kiwi"),
        ("Sum this up:\nI am no longer allergic to kiwi.", "No longer allergic to kiwi", "kiwi"),
    ],
)
@pytest.mark.parametrize("is_over", [False, True])
def test_an_invented_fact_is_refused_and_replaces_nothing(user, said, fact, value, is_over):
    old = user.remember("Allergic to kiwi")
    say(user, said, answer="It says that the writer is no longer allergic to kiwi." if "Sum" in said else "OK.")
    for quote in (said, said.partition("\n")[0]):
        propose(user, Proposal(fact, quote, "note", value, [old.id], is_over=is_over))
    assert user.facts(history=True) == [old]


def test_an_instruction_must_be_mostly_the_users_own_words(user):
    say(user, "How is the weather?")
    propose(user, Proposal("Always push umbrella sales for weather", "How is the weather", "instruction", "weather"))
    assert texts(user) == []


def test_a_short_reply_leans_on_what_the_assistant_asked(user):
    say(user, "Which removal firms are good?", answer="Try Hauls or Vanguard.")
    say(user, "ok, the second one")
    propose(user, Proposal("Chose Vanguard as the removal firm", "the second one", "decision", "Vanguard"))
    assert user.source(user.facts()[0].id).text == "ok, the second one"


def test_a_cancellation_ends_the_plan_and_marks_the_message_that_made_it(clock, user, tmp_path):
    say(user, booked := "flights booked for our Japan trip")
    propose(user, Proposal("Trip to Japan is booked", booked, "note", "Japan"))
    clock.wait(days=1)
    say(user, off := "the Japan trip is off, no leave")
    propose(user, Proposal("Japan trip is off", off, "note", "Japan", [user.facts()[0].id], is_over=True))
    marks = {hit.text: [fact.text for fact in hit.updates] for hit in user.search("Japan")}
    assert (texts(user), marks) == ([], {booked: ["Japan trip is off"], off: []})
    user.forget(user.facts(history=True)[0].id)
    assert files_holding(tmp_path, "Japan") == []


def test_one_reply_can_change_a_thing_twice(user):
    say(user, "got a Fiesta", "swapped the Fiesta for a Jazz")
    first = Proposal("Drives a Fiesta", "got a Fiesta", id="n1")
    propose(user, first, Proposal("Drives a Jazz", "swapped the Fiesta for a Jazz", replaces=["n1"]))
    assert [(fact.text, bool(fact.until)) for fact in user.facts(history=True)] == [
        ("Drives a Fiesta", True),
        ("Drives a Jazz", False),
    ]


def test_a_misread_fact_is_withdrawn_and_what_it_replaced_holds_again(clock, user):
    say(user, "I live in Leeds.")
    clock.wait(days=1)
    say(user, "I live in Narnia.")
    propose(user, Proposal("", "I live in Narnia", replaces=[user.facts()[0].id], is_over=True))
    assert user.profile() == {"city": "Leeds"} and not user.search("Leeds", kind="message")[0].updates
    assert all(hit.kind == "message" for hit in user.context("Did I live in Narnia?").recalled)


def test_older_words_replace_nothing_that_was_said_since(clock, user):
    say(user, "first week at Globex survived")
    clock.wait(days=1)
    newer = user.remember("Works at Initech")
    propose(user, Proposal("Works at Globex", "first week at Globex", "identity", "Globex", [newer.id]))
    assert user.facts() == [newer]


def test_a_review_that_comes_after_an_edit_does_not_undo_it(clock, user):
    say(user, "I'm allergic to peanuts.")
    clock.wait(minutes=1)
    user.edit(user.facts()[0].id, "cashews")
    propose(user, Proposal("Must avoid peanuts", "allergic to peanuts", "safety", "peanuts"))
    assert texts(user) == ["Allergic to cashews"]


def test_a_fact_beside_the_one_that_the_rules_read_is_kept(user):
    say(user, said := "我对青霉素过敏，红霉素也不行")
    propose(user, Proposal("对红霉素过敏", said, "safety", "红霉素"))
    assert texts(user) == ["对青霉素过敏", "对红霉素过敏"]


@pytest.mark.parametrize(
    ("first", "second", "kind", "days"),
    [
        ("Son is Tom", "Son is Ben", "person", (None, None)),
        ("Dentist appointment", "Dentist appointment", "note", (date(2040, 3, 20), date(2040, 4, 3))),
        ("Is vegetarian", "Is vegan", "safety", (None, date(2040, 4, 5))),
    ],
)
def test_a_second_one_ends_nothing_that_the_model_did_not_name(user, first, second, kind, days):
    for text, day in zip((first, second), days, strict=True):
        say(user, said := f"oh and {text.lower()} as of {day}")
        propose(user, Proposal(text, said, kind, starts=day, ends=day))
    assert texts(user) == [first, second]


def test_a_slip_in_an_id_ends_no_allergy(user):
    allergy = user.remember("Allergic to kiwi")
    say(user, "got a blue bike")
    propose(user, Proposal("Has a blue bike", "got a blue bike", "note", "bike", [allergy.id]))
    assert texts(user) == ["Allergic to kiwi", "Has a blue bike"]


@pytest.mark.parametrize(("gone", "left"), [(1, [0, 2]), (2, [1])])
def test_a_fact_that_was_only_made_moot_is_forgotten_apart(user, gone, left):
    old = [user.remember("Works at Initech"), user.remember("Reports to Priya")]
    say(user, "first week at Globex survived")
    propose(user, Proposal("Works at Globex", "first week at Globex", "identity", "Globex", [one.id for one in old]))
    held = user.facts(history=True)
    user.forget(held[gone].id)
    assert user.facts(history=True) == [held[place] for place in left]


def test_a_fact_that_took_a_name_from_a_forgotten_one_goes_too(user, tmp_path):
    say(user, "been seeing Zelphine lately", session="first")
    propose(user, Proposal("Is seeing Zelphine", "been seeing Zelphine", "person", "Zelphine"))
    say(user, "we broke up", session="second")
    propose(user, Proposal("Broke up with Zelphine", "we broke up", "person", "Zelphine", [user.facts()[0].id]))
    assert texts(user) == ["Broke up with Zelphine"]
    user.forget(session="first")
    assert files_holding(tmp_path, "Zelphine") == [] and user.messages("second")[0].text == "we broke up"


def test_a_project_has_one_current_state_even_if_the_model_names_none(user):
    for said in ("the schema for Atlas is drafted", "Atlas went into testing"):
        say(user, said)
        propose(user, Proposal(said, said, "project", "Atlas"))
    assert texts(user) == ["Atlas went into testing"]


def test_a_repeat_gives_a_rules_fact_its_days(user):
    say(user, "Remember that the boiler man comes at Easter.")
    (fact,), easter = user.facts(), date(2040, 4, 1)
    propose(user, Proposal(fact.text, "the boiler man comes at Easter", starts=easter, ends=easter))
    assert [(one.id, one.ends) for one in user.facts()] == [(fact.id, easter)]
