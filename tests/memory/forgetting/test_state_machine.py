"""The memory, against a few dicts that do the same."""

import re
import shutil
import tempfile
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from jiyi import Memory
from tests.talk import files_holding

SPACES = ["space a", "space A"]
"""Their ids are those of two users."""
OWNERS = st.sampled_from(["a", "A", "a%", *SPACES])
APPS = st.sampled_from([None, "shop", "support"])
DAYS = st.sampled_from([None, 1, 2, 3])
SESSIONS = st.sampled_from(["one", "two"])
CITIES = ["Leeds", "Cork", "Porto"]
THINGS = ["oolong", "jazz", "chess"]


@dataclass
class Said:
    id: str
    session: str
    text: str
    app: str | None = None
    day: int | None = None
    """In March 2025, or None for today."""


@dataclass
class Filter:
    session: str | None
    app: str | None
    since: int | None
    until: int | None

    def arguments(self):
        days = {name: day and date(2025, 3, day) for name, day in (("since", self.since), ("until", self.until))}
        return days | {"session": self.session, "where": self.app and {"app": self.app}}

    def picks(self, said):
        is_in_time = (self.since or 0) <= (said.day or 99) <= (self.until or 99)
        return is_in_time and self.session in (None, said.session) and self.app in (None, said.app)


FILTERS = st.builds(Filter, st.none() | SESSIONS, APPS, DAYS, DAYS).filter(lambda f: (f.since or 0) <= (f.until or 9))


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

    def owner(self, name):
        return self.memory.space(name.split()[1]) if name in SPACES else self.memory.user(name)

    def add(self, name, session, text, app=None, day=None):
        message = {"role": "user", "content": text, "at": day and f"2025-03-0{day}T23:30+08:00"}
        (id,) = self.owner(name).add([message], session, metadata=app and {"app": app})
        self.of(name).messages.append(Said(id, session, text, app, day))

    def of(self, name):
        return self.plain.setdefault(name, Plain())

    @rule(name=OWNERS, session=SESSIONS, app=APPS, day=DAYS)
    def remark(self, name, session, app, day):
        self.count += 1
        self.add(name, session, f"The parcel is marked zq{self.count}x.", app, day)

    @rule(name=st.sampled_from(SPACES), app=APPS)
    def replace_the_document(self, name, app):
        self.count += 1
        text, plain = f"A parcel is stamped zq{self.count}x.", self.of(name)
        (id,) = self.owner(name).add_document(text, "rules", metadata=app and {"app": app})
        plain.messages = [*(one for one in plain.messages if one.session != "rules"), Said(id, "rules", text, app)]

    @rule(name=OWNERS, spaces=st.lists(st.sampled_from(SPACES), unique=True), only=FILTERS)
    def search(self, name, spaces, only):
        ids = [self.owner(space).id for space in spaces]
        found = self.owner(name).search("parcel live", k=200, kind="message", spaces=ids, **only.arguments())
        assert {(hit.space, hit.id, hit.text) for hit in found} == {
            (self.owner(one).id if one in SPACES else None, said.id, said.text)
            for one in (name, *spaces)
            for said in filter(only.picks, self.of(one).messages)
        }

    @rule(name=st.sampled_from(["a", "A"]), spaces=st.lists(st.sampled_from(SPACES), unique=True))
    def take_a_turn(self, name, spaces):
        """The invariant then shows that it has written to no space, and that no space's fact has become the user's."""
        user, asked = self.owner(name), "How is the parcel marked?"
        with user.turn(asked, "chat", spaces=[self.owner(space).id for space in spaces]) as turn:
            shown = set(re.findall(r"zq\d+x", str(turn.messages())))
            turn.finish("I see.")
        reachable = " ".join(said.text for one in (name, *spaces) for said in self.of(one).messages)
        assert shown <= set(re.findall(r"zq\d+x", reachable)) and bool(shown) == ("zq" in reachable)
        assert [message.text for message in user.messages("chat")] == [asked, "I see."]
        user.forget(session="chat")

    @rule(name=OWNERS, only=FILTERS.filter(lambda only: only.app or only.until))
    def forget_by_filter(self, name, only):
        """Facts are all stated today and with no metadata, so none may go."""
        plain = self.of(name)
        gone = list(filter(only.picks, plain.messages))
        assert self.owner(name).forget(**only.arguments()).messages == len(gone)
        plain.messages = [said for said in plain.messages if said not in gone]
        assert not any(files_holding(self.folder, said.text) for said in gone)

    @rule(name=OWNERS, city=st.sampled_from(CITIES))
    def move(self, name, city):
        self.add(name, "facts", f"I live in {city}.")
        self.of(name).profile["city"] = city

    @rule(name=OWNERS, thing=st.sampled_from(THINGS), attitude=st.sampled_from(["likes", "dislikes"]))
    def remember(self, name, thing, attitude):
        self.owner(name).remember(f"I {attitude[:-1]} {thing}")
        self.of(name).profile[thing] = attitude

    @rule(name=OWNERS, city=st.sampled_from(CITIES))
    def correct(self, name, city):
        for fact in self.owner(name).facts():
            if fact.key == "city":
                self.owner(name).edit(fact.id, city)
                self.of(name).profile["city"] = city

    @rule(name=OWNERS, word=st.sampled_from(CITIES + THINGS))
    def forget_a_subject(self, name, word):
        self.owner(name).forget(about=word)
        self.of(name).erase(word)
        assert word not in repr(self.owner(name).facts(history=True))

    @rule(name=OWNERS, thing=st.sampled_from(THINGS))
    def forget_a_fact(self, name, thing):
        for fact in self.owner(name).facts():
            if fact.key == f"preference:{thing}":
                self.owner(name).forget(fact.id)
                self.of(name).erase(thing)

    @rule(name=OWNERS, data=st.data())
    def forget_a_message(self, name, data):
        if remarks := [message for message in self.of(name).messages if message.session != "facts"]:
            message = data.draw(st.sampled_from(remarks))
            self.owner(name).forget(message.id)
            self.of(name).messages.remove(message)
            assert files_holding(self.folder, message.text) == []

    @rule(name=OWNERS, session=SESSIONS)
    def forget_a_session(self, name, session):
        self.owner(name).forget(session=session)
        self.of(name).messages = [message for message in self.of(name).messages if message.session != session]

    @rule(name=OWNERS)
    def forget_a_user(self, name):
        self.owner(name).forget(everything=True)
        self.plain[name] = Plain()

    @rule()
    def reopen(self):
        self.memory.close()
        self.memory = Memory(self.folder)

    @invariant()
    def each_owner_has_their_own_and_nothing_else(self):
        assert {user.id for user in self.memory.users()} <= self.plain.keys() - set(SPACES)
        for name, plain in self.plain.items():
            user = self.owner(name)
            stored = [message for session in ("one", "two", "facts", "rules") for message in user.messages(session)]
            assert {(m.id, m.text) for m in stored} == {(m.id, m.text) for m in plain.messages}
            profile = user.profile()
            assert profile.pop("preferences", {}) | profile == plain.profile
            found = user.search("parcel live", k=100, kind="message")
            assert {(hit.id, hit.text) for hit in found} == {(m.id, m.text) for m in plain.messages}


TestMachine = Machine.TestCase
TestMachine.settings = settings(max_examples=20, stateful_step_count=25)
