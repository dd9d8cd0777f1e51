"""Every importer on damaged copies of a good file. IMPORT_FUZZ_ROUNDS asks for more of them."""

import copy
import json
import os
import random
from contextlib import suppress

import pytest

from jiyi import Agent, JiyiError
from tests.formats.samples import CONVERSATIONS, encoded, exported, load, zipped

ROUNDS = int(os.environ.get("IMPORT_FUZZ_ROUNDS", "30"))
SAID = ("I live in York.", "Nice.", "我对花生过敏。", "好的。")
ODD = [None, True, -1, 0, 2**70, 1e300, float("nan"), "", "n0", "a\0\ud800", [], [[]], [None], {}, {"": {}}]
ODD += ["0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", "user", "tool", 253402300799]

SAMPLES = {name: make(*SAID) for name, make in CONVERSATIONS.items()} | {
    "mem0": {"results": [{"id": text, "memory": text, "created_at": "2024-07-20T01:30:00Z"} for text in SAID]},
    "user_profile": {"ming": {"name": "Ming", "city": "York", "preferences": {"tea": "green"}}},
}


def places(data):
    keys = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    for key in keys:
        yield data, key
        yield from places(data[key])


def reshaped(data, chance):
    data = copy.deepcopy(data)
    for _ in range(chance.randint(1, 2)):
        if found := list(places(data)):
            holder, key = chance.choice(found)
            if chance.random() < 0.2:
                del holder[key]
            else:
                other, its_key = chance.choice(found)
                holder[key] = copy.deepcopy(other[its_key] if chance.random() < 0.2 else chance.choice(ODD))
    return encoded(data)


def garbled(data, chance):
    at = chance.randrange(len(data))
    return data[:at] + chance.choice([b"", chance.randbytes(1) + data[at + 1 :], data[at + 9 :], data[at // 2 :]])


def damaged(data, chance):
    kind = chance.random()
    if kind < 0.7:
        return reshaped(data, chance)
    return garbled(encoded(data) if kind < 0.85 else zipped({"conversations.json": data}), chance)


def held(memory, user):
    own = memory.user(user)
    return {name: own.messages(name) for name in own.sessions()}, [fact.text for fact in own.facts(history=True)]


@pytest.mark.parametrize("name", [*SAMPLES, "jiyi"])
def test_a_damaged_file_is_taken_or_refused_and_a_second_try_adds_nothing(memory, name):
    if (sample := SAMPLES.get(name)) is None:
        for text in ("I live in York.", "I moved to Bath.", "What is 12 * 34?", "Total my trip budget: 3 EUR, 4 USD"):
            Agent(memory).ask(text, "ming", "monday")
        sample = json.loads(exported(memory, "ming"))
    assert load(memory, sample, "sound").added
    for number in range(ROUNDS):
        data, user, states = damaged(sample, random.Random(f"{name} {number}")), f"user {number}", []
        for _ in range(2):
            with suppress(JiyiError):
                load(memory, data, user)
            states.append(held(memory, user))
        assert states[0] == states[1], data
        memory.user(user).context("Where do I live?", "monday")
        json.loads(exported(memory, user))
