import random
import zlib
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jiyi.errors import InputError
from jiyi.memory.recall.embeddings import Embedding
from jiyi.memory.recall.ranking import Index
from jiyi.memory.recall.ranking.matching import Query
from jiyi.memory.recall.ranking.rows import analyse
from jiyi.memory.recall.selection import THRESHOLD
from jiyi.records import Message
from jiyi.text.words import terms

ZONE = ZoneInfo("Asia/Shanghai")
NOW = datetime(2025, 6, 18, 12, tzinfo=ZONE)
CHATTER = [
    "I really love hiking, and I went up a hill with my sister.",
    "My boss wants the slides finished soon.",
    "Can you explain how tides work?",
    "I prefer tea to coffee.",
    "We painted the kitchen green.",
    "我最近在学吉他，手指很疼。",
    "地铁上人太多了。",
    "帮我写一封请假邮件。",
]


def bag_of_words(text):
    """A stand-in for a model: texts are alike as far as they share terms."""
    vectors = [np.random.default_rng(zlib.crc32(term.encode())).normal(size=384) for term in terms(text) or [""]]
    return Embedding.of(np.sum(vectors, axis=0))


@pytest.fixture(params=["keywords", "vectors", "model"])
def embed(request):
    if request.param == "model":
        return request.getfixturevalue("real_embedder").embed_query
    return bag_of_words if request.param == "vectors" else lambda text: None


def said(text, days_ago=1.0, role="user", **fields):
    return Message(role, text, NOW - timedelta(days_ago), **fields)


def chatter(count):
    return [said(CHATTER[n % len(CHATTER)], 60 - n * 50 / count, session=f"chat{n // 4}") for n in range(count)]


class History:
    def __init__(self, messages, embed=lambda text: None):
        self.messages = [replace(m, id=str(n), session=m.session or f"s{n}") for n, m in enumerate(messages)]
        self.embed, self.index = embed, Index(ZONE)
        self.index.add(self.messages)
        made = {text: embed(text) for text in {m.text for m in self.messages}}
        self.index.set_embeddings({m.id: made[m.text] for m in self.messages if made[m.text]})

    def search(self, text, k=10, **options):
        return self.index.search(Query.read(text, NOW), self.embed(self.index.to_embed(text)), k, **options)

    def first(self, text):
        return self.messages[int(self.search(text, k=1)[0].id)]


@pytest.mark.parametrize("others", [0, 3, 19, 200])
@pytest.mark.parametrize(
    ("query", "text", "role"),
    [
        ("Where is my passport?", "The passport is in the blue drawer.", "user"),
        ("what was that about sourdough", "Sourdough needs a long, cold rise.", "assistant"),
        ("我的护照放在哪里", "護照放在藍色的抽屜裡。", "user"),
        ("護照", "护照在抽屉里", "user"),
    ],
)
def test_the_only_match_comes_first_however_old(embed, others, query, text, role):
    assert History([said(text, 3000, role), *chatter(others)], embed).first(query).text == text


@pytest.mark.parametrize(
    ("query", "exact", "near"),
    [
        ("what is in my report_v2.xlsx file?", "Saved as report_v2.xlsx.", "My report file is v2 of report_v3.xlsx"),
        ("the status of my order AB-1234", "AB-1234 shipped", "I checked the status of my order AB-1243"),
        ("我的订单88231到哪了", "88231已发货", "我的订单88213到哪了，我很着急"),
        ("What did I discuss with Okafor at lunch?", "Okafor called.", "I discussed a lot at lunch with my team."),
        ("王小明的电话是多少", "王小明换工作了", "王大明的电话是13800001111"),
        ("open notes-2024-05-07.md", "See notes-2024-05-07.md", "I open notes-2024-05-08.md daily"),
    ],
)
def test_an_exact_name_or_code_comes_first(embed, query, exact, near):
    history = History([said(exact, 900, "assistant"), *chatter(200), *[said(near, n) for n in range(8)]], embed)
    assert history.first(query).text == exact


@pytest.mark.parametrize("others", [0, 300])
@pytest.mark.parametrize("query", ["Kyoto", "kyoto", "京都", "adapters"])
def test_the_one_message_with_a_word_beats_facts_that_lack_it_and_is_relevant(embed, others, query):
    text = "Pack an umbrella and two adapters. The train to Kyoto takes 75 minutes, 京都的秋天很美. Anything else?"
    facts = ["I live in Osaka.", "I love Japanese food.", "My sister lives in Tokyo.", "我喜欢旅行。"]
    (hit,) = History([said(text, 90, "assistant"), *map(said, facts), *chatter(others)], embed).search(query, k=1)
    assert (hit.id, hit.relevance > THRESHOLD) == ("0", True)


def test_what_lies_far_behind_a_clear_answer_does_not_seem_as_sure(embed):
    others = ["I went hiking at Malham Cove.", "My locker code is 4471.", "The mechanic said the clutch is worn."]
    told = [said(text, 50 + n, session=text) for n, text in enumerate(["The spare key is under the pot.", *others])]
    best, *rest = History([*told, *chatter(300)], embed).search("Where is the spare key?")
    assert best.relevance > 0.8 and max(hit.relevance for hit in rest) < 0.5


@pytest.mark.parametrize("copies", [2, 150])
def test_of_equal_messages_the_newest_comes_first(embed, copies):
    messages = [said("My locker is by the pool.", 400 - n, session="gym") for n in range(copies)]
    hits = History([*messages, *chatter(30)], embed).search("where is my locker", k=2)
    assert [hit.id for hit in hits] == [str(copies - 1), str(copies - 2)]


def test_a_newer_message_that_is_only_as_long_does_not_take_a_better_ones_place():
    messages = [said("My locker is by the pool.", 9), said("Is your locker in the hall?", 8)]
    (hit,) = History([*messages, *chatter(30)]).search("where is my locker", k=1)
    assert (hit.id, "recency.among_equals" in hit.explain(detailed=True)) == ("0", False)


def test_a_name_that_a_long_query_drops_in_passing_lifts_nothing():
    talk = " ".join(CHATTER[:5]) + " The garden, the garage, the roof, the cellar, the fence and the gate need repairs."
    history = History([said("Okafor called.", 900, "assistant"), *chatter(40)])
    assert history.first("Did I go hiking with Okafor?").id == "0"
    assert history.first(f"{talk} Even Okafor agrees.").id != "0"


def test_newer_means_said_later_not_added_later(embed):
    history = History([said("My locker code is 5678.", 2), *chatter(20), said("My locker code is 1234.", 90)], embed)
    assert history.first("What is my locker code?").text == "My locker code is 5678."


@pytest.mark.parametrize(
    ("when", "days_ago"),
    [("yesterday", 1), ("上周", 7), ("two weeks ago", 14), ("on 7 May", 42), ("去年三月", 460), ("in December", 190)],
)
def test_a_date_in_the_query_picks_among_like_messages(embed, when, days_ago):
    dinners = [said("Dinner was noodles. 晚饭吃了面。", days) for days in (460, 190, 100, 42, 14, 7, 1, 0)]
    query = f"What was dinner {when}?" if when.isascii() else f"{when}晚饭吃了什么"
    assert History([*dinners, *chatter(16)], embed).first(query).at == NOW - timedelta(days_ago)


def test_days_are_those_of_the_users_time_zone(embed):
    times = [datetime(2025, 6, day, 17, tzinfo=UTC) for day in (15, 16, 17)]  # 01:00 on the next day in Shanghai
    assert (
        History([Message("user", "I went for a run.", at) for at in times], embed).first("my run yesterday").id == "1"
    )


def test_a_date_in_a_message_counts_from_when_it_was_said(embed):
    messages = [said("I saw the dentist last Friday.", days) for days in (70, 36, 8)]  # the second means 9 May
    assert History([*messages, *chatter(16)], embed).first("Who did I see on 9 May?").id == "1"


def test_a_named_speakers_own_words_win(embed):
    messages = [said("I play the cello.", 9, name="Ana"), said("Ana, I play the drums.", 3, name="Bo")]
    assert History([*messages, *chatter(16)], embed).first("What does Ana play?").name == "Ana"


def test_speakers_names_are_not_embedded_unless_they_are_the_whole_query():
    index = History([said("Hi.", name="Ana"), said("你好", name="小明")]).index
    texts = ["Ana's Anatomy book", "小明住在哪里", "Who is Ana?"]
    assert [index.to_embed(text).strip() for text in texts] == ["Anatomy book", "住在哪里", "Who is Ana?"]


def test_the_assistants_words_win_only_when_asked_for(embed):
    messages = [said("The hotel Lumen in Porto is quiet.", 5, role) for role in ("user", "assistant")]
    history = History([*messages, *chatter(16)], embed)
    assert history.first("Which hotel is quiet?").role == "user"
    assert history.first("Which hotel did you say is quiet?").role == "assistant"


def test_an_answer_is_found_through_its_question(embed):
    talk = [said("What breed is your puppy?", 5, "assistant", session="a"), said("A beagle.", 5, session="a")]
    hits = History([*chatter(200), talk[0], said("Unrelated.", 5), talk[1]], embed).search("my puppy's breed", k=2)
    assert {(hit.id, hit.previous, hit.next) for hit in hits} == {("200", None, "202"), ("202", "200", None)}


@pytest.mark.parametrize("others", [3, 200])
@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("我对什么食物过敏？", "I am allergic to peanuts."),
        ("我的狗叫什么名字", "My dog is called Biscuit."),
        ("Which city do I live in?", "我住在郑州。"),
    ],
)
def test_a_question_finds_a_memory_in_the_other_language(real_embedder, others, query, text):
    assert History([said(text, 200), *chatter(others)], real_embedder.embed_query).first(query).text == text


def test_a_long_message_is_found_by_the_meaning_of_its_last_passage_alone():
    history = History([said("A long report.", 200), *chatter(600)], bag_of_words)
    parts = [bag_of_words(text).vector for text in ("tides", "slides", "beagle")]
    asked = Query.read("我的狗", NOW), bag_of_words("beagle")
    history.index.set_embeddings({"0": Embedding.of(parts[0])})
    assert history.index.search(*asked, k=1)[0].id != "0"
    history.index.set_embeddings({"0": Embedding.of(parts[0], parts)})
    (hit,) = history.index.search(*asked, k=1)
    assert (hit.id, hit.passage) == ("0", 2)


def test_a_message_is_found_before_its_vector_arrives(embed):
    history = History(chatter(300), embed)
    history.index.add([said("The spare key is under the flowerpot.", 0, id="new", session="now")])
    (hit,) = history.search("where do I keep the spare key", k=1)
    assert (hit.id, hit.relevance > 0.5) == ("new", True)
    assert sum(hit.explain().values()) == pytest.approx(hit.score)


@pytest.mark.parametrize("others", [0, 5, 200])
def test_relevance_tells_a_match_from_the_best_of_nothing(embed, others):
    history = History([said("Thanks! My passport is in the blue drawer."), *chatter(others)], embed)
    assert history.search("Where is my passport?")[0].relevance > 2 * THRESHOLD
    assert max(hit.relevance for hit in history.search("Who composed the opera Carmen?")) < 0.25


def test_an_explanation_adds_up_to_the_score_and_names_the_cause():
    (hit,) = History([*chatter(40), said("Nothing much.", 1)]).search("what happened yesterday", k=1)
    assert next(iter(hit.explain())) == "date"
    assert sum(hit.explain(detailed=True).values()) == pytest.approx(hit.score)


def test_excluded_messages_are_never_returned(embed):
    history = History(chatter(3), embed)
    assert {hit.id for hit in history.search("hiking", exclude=["0", "unknown"])} == {"1", "2"}
    assert history.search("hiking", exclude=["0", "1", "2"]) == []


def test_any_number_of_hits_can_be_asked_for(embed):
    history = History(chatter(300), embed)
    assert [len({hit.id for hit in history.search("tea", k)}) for k in (0, 200, 999)] == [0, 200, 300]
    assert History([], embed).search("tea") == []


def test_an_index_grown_piecemeal_from_stored_parts_ranks_like_one_built_at_once():
    chance = random.Random(1)
    words = [f"word{number}" for number in range(300)]
    messages = [said(" ".join(chance.choices(words, k=30)), 9 - n / 100, session=f"s{n % 7}") for n in range(400)]
    whole, grown = History(messages, bag_of_words), Index(ZONE)
    for message in whole.messages:
        grown.add([replace(message, text="")], [analyse(message, ZONE)])
        grown.set_embeddings({message.id: Embedding.from_bytes(bag_of_words(message.text).to_bytes())})
    text = "word7 word8 word250"
    hits = grown.search(Query.read(text, NOW), bag_of_words(text))
    assert {hit.id: hit.score for hit in hits} == pytest.approx({h.id: h.score for h in whole.search(text)}, abs=1e-3)


def test_a_repeated_id_and_another_embedders_vectors_are_refused():
    history = History(chatter(3), bag_of_words)
    with pytest.raises(InputError, match="id of its own"):
        history.index.add([said("new", id="fresh"), said("again", id="1")])
    with pytest.raises(InputError, match="different embedders"):
        history.index.set_embeddings({"0": Embedding.of([1, 2, 3])})
    assert len(history.search("tea")) == 3


def test_a_word_at_the_end_of_a_very_long_message_is_found_by_a_very_long_query():
    history = History([said("a-" * 50_000 + "上周1" * 30_000 + " zeppelin"), *chatter(9)])
    assert history.first("hm " * 60_000 + "zeppelin").id == "0"


TEXTS = st.lists(st.sampled_from(["tea", "茶叶", "?", " ", "A-1", "昨天", "Bo", "the", "\0", "\ud800"])).map("".join)


@pytest.mark.filterwarnings("error")
@given(st.lists(TEXTS, min_size=1, max_size=6), TEXTS, st.sets(st.integers(0, 5)))
def test_every_search_gives_ordered_finite_scores(texts, query, embedded):
    history = History([said(text, n, session="s", name="Bo" if n % 2 else None) for n, text in enumerate(texts)])
    history.index.set_embeddings({str(n): bag_of_words(text) for n, text in enumerate(texts) if n in embedded})
    hits = history.index.search(Query.read(query, NOW), bag_of_words(query))
    scores = [hit.score for hit in hits]
    assert len(hits) == len(texts)
    assert np.isfinite(scores).all()
    assert scores == sorted(scores, reverse=True)
    assert all(0 <= hit.relevance <= 1 for hit in hits)
