import pytest
from langchain_core.tools import StructuredTool

from benchmarks.tool_picking.__main__ import catalogue, missed
from jiyi.memory.recall.embeddings import Embedding
from jiyi.tools.picking import SHOWN, Picker


@pytest.fixture(scope="module")
def picker():
    return Picker(catalogue())


def test_keywords_alone_find_most_tools_of_the_tuning_requests(picker):
    assert len(missed(picker, "tuning")) <= 22


def test_embeddings_find_more_of_the_held_out_requests(picker, real_embedder):
    assert len(missed(Picker(catalogue(), lambda: real_embedder), "held_out")) < len(missed(picker, "held_out"))


def test_a_tool_outside_the_glossary_is_found_by_its_own_words():
    own = StructuredTool.from_function(lambda: 1, name="feedAxolotl", description="给蝾螈喂食。")
    picker = Picker([*catalogue(), own])
    assert picker.pick("has the axolotl been fed?")[0] == picker.pick("该喂蝾螈了")[0] == "feedAxolotl"


@pytest.mark.parametrize("request_", ["", "?", "天气" * 100_000], ids=len)
def test_any_request_gets_five_tools(picker, request_):
    assert len(set(picker.pick(request_))) == SHOWN


def test_a_failing_embedder_leaves_the_keywords(picker):
    def broken():
        raise OSError

    assert Picker(catalogue(), broken).pick("订酒店") == picker.pick("订酒店")


def described(**descriptions):
    return [StructuredTool.from_function(lambda: 1, name=name, description=text) for name, text in descriptions.items()]


def test_a_chinese_word_outside_the_glossary_finds_an_english_tool_by_a_shared_character():
    tools = described(first="Feed the axolotl.", second="Apply for a mortgage.")
    assert Picker(tools).pick("想贷三十万")[0] == "second"


def test_a_passing_mention_in_a_long_description_counts_less():
    tools = described(
        first="Clean a tank. Scrubs glass, gravel, filters and pumps, sparing any axolotl.", second="Feed an axolotl."
    )
    assert Picker(tools).pick("axolotl")[0] == "second"


class Plane:
    """Puts a text where its first word says."""

    def __init__(self, **places):
        self.places = places

    def embed(self, texts):
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        return Embedding.of(self.places[text.split(":")[0]])


def test_meaning_outweighs_a_stray_word_though_the_tools_embed_close_together():
    embedder = Plane(west=[1, -0.05], east=[1, 0.05], asked=[1, 0.05])
    assert Picker(described(west="Asked.", east="Bb."), lambda: embedder).pick("asked")[0] == "east"


def test_tools_that_embed_alike_are_told_apart_by_keywords():
    embedder = Plane(first=[1, 0], second=[1, 0], axolotl=[1, 1])
    assert Picker(described(first="Aa.", second="An axolotl."), lambda: embedder).pick("axolotl")[0] == "second"
