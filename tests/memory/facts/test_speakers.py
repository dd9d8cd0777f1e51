import json
import re
from datetime import UTC, datetime

import pytest

from jiyi.memory import summary
from jiyi.memory.facts.model_facts import Proposal
from jiyi.memory.review.requests import Request, as_json
from jiyi.records import Message
from tests.memory.speaking import propose, say, texts


def block_for(user, name):
    with user.turn("Hello", "other", name=name) as turn:
        return re.sub(r'"date": "[-\d]+", ', "", turn.messages()[0]["content"].rpartition("\n\n")[2])


@pytest.fixture
def room(memory):
    return memory.user("room")


def test_one_speakers_facts_never_retire_or_merge_with_anothers(room):
    say(room, (None, "I live in Cork. I like tea."), ("Ann", "I live in Ghent. I like tea."))
    say(room, ("Bob", "I don't live in Cork anymore. I hate tea."), ("ann", "I moved to Oslo."))
    assert texts(room) == ["Lives in Cork", "Likes tea", "Ann: Likes tea", "Bob: Hates tea", "ann: Lives in Oslo"]
    assert room.facts()[-1].key == "speaker:ann:city"
    assert room.profile() == {"city": "Cork", "preferences": {"tea": "likes"}}


@pytest.mark.parametrize("name", [None, "", "User", "human", "ROOM", "Ivo_Marsh"])
def test_the_owner_goes_by_no_name_a_generic_one_their_id_or_their_own(room, name):
    room.set_profile({"name": "Ivo Marsh"})
    say(room, (name, "I live in Cork."))
    assert room.profile()["city"] == "Cork"


def test_the_owner_who_takes_another_name_is_still_known_by_the_old_one(room):
    room.set_profile({"name": "Ivo"})
    say(room, ("Ivo", "Call me Ives."), ("Ivo", "I live in Cork."))
    assert room.profile() == {"name": "Ives", "city": "Cork"}


def test_a_prompt_has_everyones_allergies_and_only_the_askers_city_and_instructions(room):
    say(room, (None, "I live in Cork."), ("Bob", "I'm allergic to kiwi. I live in Oslo."))
    say(room, ("Ann", "I live in Ghent. From now on, answer in Dutch."))
    assert all(fact.kind != "instruction" for fact in room.facts())
    for_owner, for_ann = block_for(room, None), block_for(room, "Ann")
    assert for_owner.startswith('<memory>\n{"city": "Cork"}\n{"safety": "Bob: Allergic to kiwi"}\n</memory>')
    assert '{"speaker": "ann", "city": "Ghent"}\n{"instruction": "Ann: Answer in Dutch"}' in for_ann
    assert "Bob: Allergic to kiwi" in for_ann and "Oslo" not in for_ann and '"city": "Cork"' not in for_ann


def test_the_same_words_from_two_speakers_are_no_retry(room):
    for name in ("Ann", "Bob"):
        with room.turn("I like tea.", "s", name=name):
            pass
    assert texts(room) == ["Ann: Likes tea", "Bob: Likes tea"]


def test_a_correction_mends_the_same_speakers_message(room):
    say(room, ("阿青", "我住在合肥"), ("老周", "我住在兰州"), ("阿青", "说错了，是芜湖"), (None, "说错了，是苏州"))
    assert texts(room) == ["老周: 住在兰州", "阿青: 住在芜湖"]


def test_an_edited_fact_stays_its_speakers(room):
    say(room, (None, "I live in Cork."), ("Ann", "I live in Ghent."))
    for words, city in (("Oslo", "Oslo"), ("Ann: Lives in Rome", "Rome")):
        room.edit(room.facts()[-1].id, words)
        assert texts(room) == ["Lives in Cork", f"Ann: Lives in {city}"]


@pytest.mark.parametrize("fact", ["Keeps bees", "Ann keeps bees", "Ann: Keeps bees"])
def test_a_models_fact_is_its_speakers_and_replaces_no_one_elses(room, fact):
    note = room.remember("Keeps bees")
    say(room, ("Ann", "These days I keep bees."))
    propose(room, Proposal(fact, "I keep bees", replaces=[note.id]))
    assert [text.lower() for text in texts(room)] == ["keeps bees", "ann: keeps bees"]


def test_a_summary_keeps_its_speakers():
    at = datetime(2031, 4, 5, tzinfo=UTC)
    spoken = [("Ann", "I live in Ghent."), ("Bob", "I live in Oslo."), ("Ann", "I moved to Rome.")]
    first, second, third = (Message("user", text, at, name) for name, text in spoken)
    written = summary.extend(summary.extend("", [first, second], 600), [third], 600)
    assert written == "(Bob) I live in Oslo.\n(Ann) I moved to Rome."
    (entry,) = json.loads(as_json(Request((), to_summarise=[first]), 1000))["new_rounds"]
    assert entry == {"date": "2031-04-05 Saturday", "speaker": "Ann", "user": "I live in Ghent."}
