"""The memory, against a few dicts that do the same."""

import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from jiyi import Memory
from tests.talk import files_holding

USERS = st.sampled_from(["a", "A", "a%"])
SESSIONS = st.sampled_from(["one", "two"])
CITIES = ["Leeds", "Cork", "Porto"]
THINGS = ["oolong", "jazz", "chess"]


@dataclass
class Said:
    id: str
    session: str
    text: str


@dataclass
class Plain:
    messages: list = field(default_factory=list)
    profile: dict = field(default_factory=dict)
    """Each slot's current value."""

    def erase(self, word):
        for message in self.messages:
            message.text = message.text.replace(word, "[forgotten]")
        self.profile = {key: value for key, value in self.profile.items() if word not in (key, value)}


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir="."))
        self.memory, self.plain, self.count = Memory(self.folder), {}, 0

    def teardown(self):
        self.memory.close()
        shutil.rmtree(self.folder)

    def add(self, name, session, text):
        (id,) = self.memory.user(name).add([{"role": "user", "content": text}], session)
        self.of(name).messages.append(Said(id, session, text))

    def of(self, name):
        return self.plain.setdefault(name, Plain())

    @rule(name=USERS, session=SESSIONS)
    def remark(self, name, session):
        self.count += 1
        self.add(name, session, f"The parcel is marked zq{self.count}x.")

    @rule(name=USERS, city=st.sampled_from(CITIES))
    def move(self, name, city):
        self.add(name, "facts", f"I live in {city}.")
        self.of(name).profile["city"] = city

    @rule(name=USERS, thing=st.sampled_from(THINGS), attitude=st.sampled_from(["likes", "dislikes"]))
    def remember(self, name, thing, attitude):
        self.memory.user(name).remember(f"I {attitude[:-1]} {thing}")
        self.of(name).profile[thing] = attitude

    @rule(name=USERS, city=st.sampled_from(CITIES))
    def correct(self, name, city):
        for fact in self.memory.user(name).facts():
            if fact.key == "city":
                self.memory.user(name).edit(fact.id, city)
                self.of(name).profile["city"] = city

    @rule(name=USERS, word=st.sampled_from(CITIES + THINGS))
    def forget_a_subject(self, name, word):
        self.memory.user(name).forget(about=word)
        self.of(name).erase(word)
        assert word not in repr(self.memory.user(name).facts(history=True))

    @rule(name=USERS, thing=st.sampled_from(THINGS))
    def forget_a_fact(self, name, thing):
        for fact in self.memory.user(name).facts():
            if fact.key == f"preference:{thing}":
                self.memory.user(name).forget(fact.id)
                self.of(name).erase(thing)

    @rule(name=USERS, data=st.data())
    def forget_a_message(self, name, data):
        if remarks := [message for message in self.of(name).messages if message.session != "facts"]:
            message = data.draw(st.sampled_from(remarks))
            self.memory.user(name).forget(message.id)
            self.of(name).messages.remove(message)
            assert files_holding(self.folder, message.text) == []

    @rule(name=USERS, session=SESSIONS)
    def forget_a_session(self, name, session):
        self.memory.user(name).forget(session=session)
        self.of(name).messages = [message for message in self.of(name).messages if message.session != session]

    @rule(name=USERS)
    def forget_a_user(self, name):
        self.memory.user(name).forget(everything=True)
        self.plain[name] = Plain()

    @rule()
    def reopen(self):
        self.memory.close()
        self.memory = Memory(self.folder)

    @invariant()
    def each_user_has_their_own_and_nothing_else(self):
        for name, plain in self.plain.items():
            user = self.memory.user(name)
            stored = [message for session in ("one", "two", "facts") for message in user.messages(session)]
            assert {(m.id, m.text) for m in stored} == {(m.id, m.text) for m in plain.messages}
            profile = user.profile()
            assert profile.pop("preferences", {}) | profile == plain.profile
            found = user.search("parcel live", k=100, kind="message")
            assert {(hit.id, hit.text) for hit in found} == {(m.id, m.text) for m in plain.messages}


TestMachine = Machine.TestCase
TestMachine.settings = settings(max_examples=20, stateful_step_count=25)
