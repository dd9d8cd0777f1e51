import asyncio
import threading

import pytest
from langchain_core.language_models import BaseChatModel, FakeMessagesListChatModel
from langchain_core.messages import AIMessage

from jiyi import Agent, JiyiError
from tests.loopback.model import Say, call

WHO = {"user": "u", "session": "s"}


def read(agent, text):
    stream = agent.stream(text, **WHO)
    return list(stream), stream.reply


def aread(agent, text):
    async def run():
        stream = agent.astream(text, **WHO)
        return [piece async for piece in stream], stream.reply

    return asyncio.run(run())


both_ways = pytest.mark.parametrize("way", [read, aread])


def texts(memory):
    return [message.text for message in memory.user("u").messages("s")]


@both_ways
def test_the_pieces_add_up_to_the_saved_answer(model, agent, memory, way):
    model.script += [call("calculate", expression="6*7"), "<think>hm</think>\n 答案是  42。\n好。\n"]
    pieces, reply = way(agent, "6*7?")
    assert len(pieces) > 2
    assert "".join(pieces) == reply.text == texts(memory)[-1] == "答案是  42。\n好。"
    assert reply.tool_calls[0].name == "calculate"


def test_a_piece_arrives_before_the_model_has_written_the_next(model, agent):
    seen = threading.Event()
    model.script.append(Say("onetwo", before_piece=lambda count: count and seen.wait()))
    stream = agent.stream("hi")
    assert next(stream) == "one"
    seen.set()
    assert list(stream) == ["two"]


@both_ways
def test_words_before_a_tool_call_are_a_paragraph_of_their_own(model, agent, way):
    model.script += [Say("Let me see.", [("calculate", {"expression": "1"})]), "One."]
    assert "".join(way(agent, "hi")[0]) == "Let me see.\n\nOne."


@both_ways
def test_a_stream_that_breaks_off_is_an_error_and_half_an_answer_is_not_saved(model, agent, memory, way):
    model.default = Say("a long answer", break_after=2)
    with pytest.raises(JiyiError, match="broke off"):
        way(agent, "hi")
    assert texts(memory) == ["hi"]


def test_closing_a_stream_leaves_the_turn_unanswered_and_it_can_be_asked_again(model, agent, memory):
    closed = threading.Event()
    model.script.append(Say("onetwo", before_piece=lambda count: count and closed.wait()))
    stream = agent.stream("hi", **WHO)
    next(stream)
    stream.close()
    closed.set()
    for thread in threading.enumerate():
        if thread.name == "jiyi-turn":
            thread.join()
    assert texts(memory) == ["hi"]
    agent.ask("hi", **WHO)
    assert texts(memory) == ["hi", "OK."]


@both_ways
def test_a_model_that_cannot_stream_gives_one_piece(memory, way):
    whole: BaseChatModel = FakeMessagesListChatModel(responses=[AIMessage("All at once.")])
    assert way(Agent(memory, model=whole, tools=[]), "hi")[0] == ["All at once."]


@both_ways
def test_a_model_inside_a_tool_is_not_heard(model, agent, memory, way):
    def consult() -> str:
        """Ask another model."""
        return agent.model.invoke("inner").text

    model.script += [call("consult"), "inner words", "Outer."]
    assert "".join(way(Agent(memory, tools=[consult]), "hi")[0]) == "Outer."


@both_ways
def test_the_step_limits_message_is_streamed(model, agent, way):
    model.default = call("calculate", expression="1")
    pieces, reply = way(agent, "hi")
    assert "".join(pieces) == reply.text != ""
