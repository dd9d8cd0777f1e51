import asyncio
import json

import pytest
from langchain_core.messages import AIMessage, AIMessageChunk, ChatMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables.history import RunnableWithMessageHistory
from langchain_core.tools import create_retriever_tool

from jiyi import JiyiError
from jiyi.agent import MemoryChatHistory, MemoryRetriever
from tests.talk import say


@pytest.fixture
def user(model, memory):
    return memory.user("u")


def test_a_retriever_finds_its_own_users_hits_with_their_fields(memory, user):
    (first, _) = say(user, "The spare key is under the blue pot.", "The shed key is lost.")
    say(memory.user("other"), "The spare key is in the car.")
    retriever = MemoryRetriever(user, k=1, tags=["mine"])
    (found,) = retriever.invoke("spare key")
    assert (found.id, found.page_content) == (first, "The spare key is under the blue pot.")
    assert (found.metadata["session"], found.metadata["role"], retriever.tags) == ("s", "user", ["mine"])
    assert len(retriever.invoke("key", k=5)) == len(asyncio.run(retriever.ainvoke("key", k=5))) == 2
    assert "blue pot" in create_retriever_tool(retriever, "recall", "Recall.").invoke({"query": "spare key"})


def test_a_retriever_takes_filters_and_spaces_and_its_metadata_is_json(memory, user):
    user.add([HumanMessage("I live in Leeds.")], metadata={"app": "desk"})
    say(user, "I moved to York.")
    memory.space("team").add_document("The Leeds office opens at nine.", "hours.md")
    (own,) = MemoryRetriever(user, where={"app": "desk"}, kind="message").invoke("Leeds")
    assert "York" in json.dumps(own.metadata["updates"])
    assert MemoryRetriever(user, spaces=["team"]).invoke("office")[0].metadata["space"] == "team"


@pytest.mark.filterwarnings("ignore:RunnableWithMessageHistory")
@pytest.mark.parametrize("way", ["invoke", "ainvoke"])
def test_a_chain_keeps_its_history_in_the_memory(model, agent, user, way):
    chain = (
        ChatPromptTemplate([("system", "Be brief."), ("placeholder", "{history}"), ("human", "{text}")]) | agent.model
    )
    remembering = RunnableWithMessageHistory(
        chain,
        lambda session: MemoryChatHistory(user, session, rounds=1),
        input_messages_key="text",
        history_messages_key="history",
    )
    for text in ("I live in Leeds.", "Two.", "Three."):
        done = getattr(remembering, way)({"text": text}, {"configurable": {"session_id": "s"}})
        asyncio.run(done) if way == "ainvoke" else None
    assert model.prompt().split("\n") == ["Be brief.", "Two.", "OK.", "Three."]
    assert len(MemoryChatHistory(user, "s").messages) == 6 and user.profile() == {"city": "Leeds"}
    MemoryChatHistory(user, "s").clear()
    assert (user.messages("s"), user.profile()) == ([], {})


def test_langchains_messages_are_added_and_come_back_less_a_programs_words(user):
    kept = [
        HumanMessage("Ring 12.", name="ann"),
        AIMessage("", tool_calls=[{"id": "c1", "name": "ring", "args": {"number": 12}}]),
        ToolMessage("rang", tool_call_id="c1", name="ring"),
        AIMessage("Rung."),
    ]
    summary = HumanMessage("I live in Oslo.", additional_kwargs={"lc_source": "summarization"})
    assert len(user.add([SystemMessage("I live in Rome."), summary, *kept], "s")) == 4
    assert MemoryChatHistory(user, "s").messages == kept and user.profile() == {}


def test_of_langchains_messages_only_masked_words_are_stored(user):
    picture = {"type": "image", "base64": "AAAA", "mime_type": "image/png"}
    thinking = AIMessageChunk([{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": "Fine."}])
    user.add([HumanMessage(["My password is hunter2xyz!", picture]), thinking, ChatMessage("Hi.", role="user")])
    first, *others = (message.text for message in user.messages())
    assert "hunter2xyz" not in first and "AAAA" not in first and others == ["Fine.", "Hi."]
    with pytest.raises(JiyiError, match="Message 2 has the role 'critic'"):
        user.add([HumanMessage("Fine."), ChatMessage("No.", role="critic")])


@pytest.mark.parametrize("adapter", [MemoryRetriever, MemoryChatHistory])
def test_an_adapter_takes_one_users_memory(memory, adapter):
    with pytest.raises(JiyiError, match=r"memory\.user"):
        adapter(memory)
