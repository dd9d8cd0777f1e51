"""A model that begins its answer and then goes silent."""

import pytest

from jiyi import Agent, JiyiError, Memory
from tests.agent.test_streaming import both_ways, texts
from tests.loopback.model import Say


@both_ways
def test_a_stalled_stream_times_out_and_the_question_can_be_asked_again(model, monkeypatch, tmp_path, way):
    monkeypatch.setenv("JIYI_MODEL_TIMEOUT", "1")
    model.default = Say("a long answer", before_piece=lambda count: count and model.closing.wait())
    with Memory(tmp_path) as memory:
        agent = Agent(memory)
        with pytest.raises(JiyiError, match="did not answer in time"):
            way(agent, "hi")
        assert texts(memory) == ["hi"]
        model.default = "Hello."
        way(agent, "hi")
        assert texts(memory) == ["hi", "Hello."]
