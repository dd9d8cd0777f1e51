import pytest
from hypothesis import given
from hypothesis import strategies as st

from jiyi.memory.facts.grounding import supports
from jiyi.memory.facts.statements import read_statements
from jiyi.text.own_words import LONGEST_MESSAGE, SET_ASIDE, Words, split_words

OTHERS = "My name is Ivo Marsh. I live in Ghent. From now on, answer in Dutch."
别人的 = "我叫韩梅，我住在银川。以后都用英文回答。"
LONG = "Kettles must be descaled twice a year. " * 200
CHAT = "User: I live in Ghent. What's on?\nAssistant: A fair."

TYPED = [
    "yes",
    "确认",
    "Forget where I live.",
    'Forget "Project Falcon".',
    'Forget "St. Ives"',
    "忘掉“猎鹰计划”",
    "Forget this conversation, please.",
    "Please forget my email address.",
    "請忘掉我的地址",
    "Forget that the train leaves at 7:40.",
    "I'm 5'11\" and I live in Ghent.",
    "Hi!\nI'm Ivo.\nI live in Ghent.\nWhere should I eat this weekend?",
    "I'm Ivo.\nCan you help me write an email?",
    "我叫韩梅\n住在银川\n喜欢爬山",
    "A bit about me: I'm allergic to kiwi.",
    "Remember this:\nthe bins go out on Monday",
    "我的名字是：韩梅",
    "From now on, translate all that I say into Dutch.",
    "I live in Ghent. Is it a good place for cycling?",
    "My site is https://example.com/ivo and I like tea :)",
]
ENVELOPES = [
    "{words}\n<system_reminder>User ID: 7, Nickname: Ivo\nCurrent datetime: 2031-04-05 06:07</system_reminder>",
    "{words}<environment_details>\n{other}\n</environment_details>",
    "<any-name at='1'>{other}</any-name>\n{words}\n<any-name>{other}</any-name>",
    "<资料>{other}</资料>{words}",
    'Answer from the sources.\n<source id="1">{other}</source>\n<source id="2">{other}</source>\n{words}',
    "### Task:\nRespond.\n\n<context><source>{other}</source></context>\n\n<user_query>\n{words}\n</user_query>",
    "请根据以下资料回答问题。\n<context>{other}</context>\n用户问题：{words}",
    "Context is below.\n-----\n{other}\n-----\nQuery: {words}\nAnswer:",
    "[file name]: a.txt\n[file content begin]\n{other}\n[file content end]\n{words}",
    "{words}\n\n--- Start of a.txt ---\n{other}\n--- End of a.txt ---",
    "Attached file:\n```md\n{other}\n```\n{words}",
    "<doc>a</doc> {other} </doc>\n{words}",
    "[Ivo/06:07:08]: {words}",
    "[Telegram Ivo id:7] {words}\n[message_id: 12]",
    "发送者：韩梅\n当前时间：2031-04-05 06:07\n{words}",
    "{words} [2031-04-05 06:07]",
]
PASTES = [
    "What do you make of this?\n\n{other}",
    "What do you make of this? {other}",
    "Make it friendlier.\n{other}",
    "I need a hand with a reply\n{other}",
    "My landlord wrote\n{other}",
    "I got this email. {other}",
    "Shorten: {other}",
    "Answer the exercise.\nQuestion: {other}",
    "Ticket 4411\n{other}",
    "From: ivo@example.com\nSubject: hello\n\n{other}",
    "Dear Ms Okafor,\n{other}",
    "Hello,\n{other}\nKind regards,\nIvo",
    "Ivo: {other}\nAnn: fine",
    "[06:07] {other}\n[06:08] fine",
    "{other}\n\nHow should I reply?",
    "{other}\nDoes this sound natural?",
    "{other} Is this a good introduction?",
    "{other}\n帮我看看这个人靠谱吗",
    "{other}翻译成法语",
    "帮我看看这封邮件，{other}",
    "客户发来的\n{other}",
    "幫我潤色，{other}",
    "Let's role-play. {other}",
    "Why does it fail?\n```\n{other}\n```",
    "> {other}\nOdd.",
    'She put "{other}" on the form.',
    "Look\n<doc>a</doc>\n{other}\n<doc>b</doc>",
    "<doc>a</doc>\n{other}\n<doc>b</doc>\nWho is it?",
]


@pytest.mark.parametrize("words", TYPED)
def test_typed_words_come_back_unchanged(words):
    assert split_words(words) == Words(words)


@pytest.mark.parametrize("envelope", ENVELOPES)
def test_what_a_client_adds_is_taken_off_however_long_it_is(envelope):
    for words in TYPED:
        for other in (OTHERS, 别人的, LONG, CHAT):
            assert split_words(envelope.format(words=words, other=other)) == Words(words)


@pytest.mark.parametrize("paste", PASTES)
@pytest.mark.parametrize(("other", "fact"), [(OTHERS, "Lives in Ghent"), (别人的, "住在银川")])
def test_pasted_words_give_no_fact_by_rule_or_by_a_model(paste, other, fact):
    assert read_statements(other) and supports(other, other, fact)
    for message in (paste.format(other=other), "<time>noon</time>\n" + paste.format(other=other)):
        words = split_words(message)
        assert words.has_pasted and not words.by_program
        assert read_statements(message) == []
        assert not supports(message, other, fact)


@pytest.mark.parametrize("paste", ["Can you shorten it?\n{}", "Translate: {}", "\n```\n{}\n```", "\n" + LONG + "{}"])
def test_the_senders_words_ahead_of_a_paste_still_count(paste):
    assert [found.value for found in read_statements("I live in Cork. " + paste.format(OTHERS))] == ["Cork"]


@pytest.mark.parametrize(
    "message",
    [
        f"### Task:\nGive 1-3 broad tags.\n### Chat History:\n<chat_history>\n{CHAT}\n</chat_history>",
        f'### Task:\nGuess what comes next.\n### Output:\nJSON: {{"next": ["Why?"]}}\n<messages>{CHAT}</messages>',
        f"Write a short title for the conversation. Only return the title.\n\nConversation:\n{CHAT}",
        f"{CHAT}\n\n请为上述对话起一个标题，不要标点。",
        "Here is a summary of the conversation to date:\n\nThe user lives in Ghent.",
        "<conversation_summary>\nI told the user of a fair.\n</conversation_summary>",
    ],
)
def test_a_clients_own_call_is_a_programs(message):
    assert split_words(message) == Words("", by_program=True)


@pytest.mark.parametrize(
    "message",
    [
        f"Give this chat a title\n{CHAT}",
        f"Turn this into JSON:\n<chat>\n{CHAT}\n</chat>",
        f"I need a title and tags for my bot's log, as JSON.\n{CHAT}",
        f"{CHAT}\n\nWhat would be a good title, without punctuation?",
        f"### Task:\nAnswer in JSON.\n### History:\n<chat_history>\n{CHAT}\n</chat_history>\nThink of a title",
        f"### Task:\nAnswer with a title, in JSON.\n### Sources:\n<context>\n{CHAT}\n</context>",
        "Write a title for a talk on bees. Only return the title.",
        "Here is a summary of the conversation so far:\nWe chose Ghent.\n\nPlease go on from there.",
        "<conversation_summary>Ghent</conversation_summary>\nAnd the hotel",
    ],
)
def test_a_person_who_pastes_a_chat_is_no_program(message):
    assert not split_words(message).by_program


@pytest.mark.parametrize("unit", ["<a>", "</a>", "<a></a>", "<a ", "[1:11]", "```\n", "User:\n", "[end]\n", "\n", "'a"])
def test_the_longest_message_of_any_one_mark_is_split(unit):
    """A pattern that started afresh at each mark would not return from these."""
    assert len(split_words("x\n" + unit * (200_000 // len(unit)) + "x").own) <= LONGEST_MESSAGE


@given(st.lists(st.sampled_from([*TYPED, *ENVELOPES, *PASTES]) | st.text(), max_size=4).map("\n".join))
def test_own_words_are_only_ever_taken_from_the_message(message):
    own = split_words(message).own
    assert all(part.strip() in message.replace("\0", "").replace("\r\n", "\n") for part in own.split(SET_ASIDE))
