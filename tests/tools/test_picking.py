import pytest
from langchain_core.tools import StructuredTool

from benchmarks.tool_picking.__main__ import catalogue, missed
from jiyi.tools.picking import SHOWN, Picker


@pytest.fixture(scope="module")
def picker():
    return Picker(catalogue())


def test_keywords_alone_find_the_tools_of_the_tuning_requests(picker):
    assert len(missed(picker, "tuning")) <= 6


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
