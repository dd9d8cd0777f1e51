import pytest
from hypothesis import given
from hypothesis import strategies as st

from jiyi.memory.forgetting.requests import proposed_subject, read_forget_request


@pytest.mark.parametrize(
    ("message", "meant"),
    [
        ("forget where I live", "city"),
        ("Could you please forget my name?", "name"),
        ("Forget my name and my birthday, thanks.", "birthday"),
        ("Delete my phone number from your memory.", "phone"),
        ("Forget my daughter’s name", "person:daughter:name"),
        ("Forget that I'm allergic to eggs.", "allergy:egg"),
        ("忘掉我对芒果过敏", "allergy:芒果"),
        ("请忘记我的年龄", "age"),
        ("把我的生日忘了吧", "birthday"),
        ("請把我女兒的名字忘掉", "person:daughter:name"),
        ("忘掉我住在哪里，好吗？", "city"),
        ("把我的邮箱从你的记忆里删掉", "email"),
        ("Forget everything about me", "everything"),
        ("Wipe your memory", "everything"),
        ("忘掉关于我的一切", "everything"),
        ("Forget this conversation.", "session"),
        ("忘掉这次对话", "session"),
        ("forget what I just said", "last message"),
        ("忘掉我刚才说的话", "last message"),
        ("Forget that.", "last fact"),
        ("Forget everything about Project Falcon", "Project Falcon"),
        ("删除关于郑州的记忆", "郑州"),
        ("忘掉备用钥匙的事", "备用钥匙"),
    ],
)
def test_an_explicit_form_is_read(message, meant):
    request = read_forget_request(message)
    assert meant in (request.scope, request.subject, *request.keys, *(one.key for one in request.statements))


@pytest.mark.parametrize(
    "message",
    [
        "Delete my address",
        "Wipe the chat",
        "Forget it!",
        "Forget my name?",
        "Forget the lentils, use rice",
        "Forget my job. Let's talk about films.",
        "When the token expires, forget this conversation",
        "Don't forget my birthday",
        "Did you forget my name",
        "I always forget my password",
        "Drop the buffer from memory",
        "Translate: forget my name",
        "忘掉烦恼，好好睡一觉",
        "删掉我的收货地址",
        "别忘了我的名字",
        "忘了我的手机号",
        "忘记我的密码了",
        "你忘掉我了吗",
    ],
)
def test_nothing_else_is(message):
    assert read_forget_request(message) is None


def test_what_may_only_say_that_the_speaker_forgot_is_no_order():
    assert [read_forget_request(text).is_order for text in ("忘记我的手机号", "请忘记我的手机号")] == [False, True]


def test_a_deletion_has_a_subject_that_a_model_may_propose():
    assert [proposed_subject(text) for text in ("Delete my address", "把我的地址删掉", "I like tea")] == [
        "my address",
        "我的地址",
        None,
    ]


@given(st.text(max_size=60), st.sampled_from(["Forget my name", "忘掉我的名字"]))
def test_an_explicit_form_counts_only_as_the_whole_message(other, form):
    assert read_forget_request(f"x{other}\n{form}") is None
    assert read_forget_request(f"{form}\n{other}x") is None
