from pathlib import Path

import pytest

from jiyi import Agent, Memory
from jiyi.errors import ModelError
from tests.loopback.model import call, refusal


@pytest.mark.embedded
def test_a_turns_warning_quotes_the_stores_error_in_the_turns_language():
    Path("{file}").touch()
    with Memory("{file}") as memory:
        chinese, english = (Agent(memory).ask(text).warnings[0] for text in ("你好", "Hello"))
    assert "{file} 无法使用：这个路径或它的上级是文件。请指定一个文件夹。" in chinese
    assert "{file} cannot be used: it is a file, or lies under one. Name a folder." in english


def test_a_failed_chinese_turn_raises_english_and_is_traced_in_chinese(model, agent):
    model.default = refusal(404, "gone")
    with pytest.raises(ModelError, match=r"was not found \(404: gone\)"):
        agent.ask("你好", user="ming")
    assert agent.memory.user("ming").traces()[0].details["error"].startswith("找不到位于")


def test_a_tools_error_reaches_the_model_in_english(model, agent):
    model.script += [call("retrieve_from_memory", query="长" * 200_001), "好的。"]
    assert "The query has 200,001 characters" in agent.ask("我以前说过什么？").tool_calls[0].result
