import json

from hypothesis import given, settings
from hypothesis import strategies as st

from jiyi.memory.files.contents import session_key, session_of, user_key, user_of
from jiyi.memory.files.disk import encoded
from jiyi.store import Owner

PARTS = ["@", "/", "%", "%2F", "%ED", "session:", "user:", "a", "明", "\0", "\n", "\ud83d", "\ude00"]
ids = st.lists(st.sampled_from(PARTS), min_size=1, max_size=4).map("".join)


@settings(max_examples=600)
@given(ids, ids, st.booleans())
def test_any_id_comes_back_from_a_file(user, session, guest):
    owner = Owner(user, guest)
    keys = json.loads(encoded([user_key(owner), session_key(owner, session), session_key(owner, user)]))
    assert (user_of(keys[0]), session_of(keys[1]), session_of(keys[2])) == (owner, (owner, session), (owner, user))


def test_ordinary_ids_stand_as_they_are():
    assert [session_key(Owner(id, guest=True), id) for id in ("../x", "u%", "@me")] == ["../x", "u%", "@me"]
    assert session_key(Owner("ming"), "monday") == "@ming/monday"
    assert (user_key(Owner("u%")), user_key(Owner("a", guest=True))) == ("u%", "session:a")
