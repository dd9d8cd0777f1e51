"""Memory inside a node of your own StateGraph. It needs no key: with none set, the offline model answers."""

from typing import TypedDict

from langchain_core.messages import AIMessage, HumanMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import Runtime

from jiyi import Agent, Memory


class Caller(TypedDict):
    user_id: str
    session: str


def chat(state: MessagesState, runtime: Runtime[Caller]) -> dict[str, list[AIMessage]]:
    user = memory.user(runtime.context["user_id"])
    with user.turn(state["messages"][-1].text, runtime.context["session"]) as turn:
        if turn.answer is None:  # Else memory has answered, as it does a request to forget.
            turn.finish(model.invoke(turn.messages(system="Be brief.")))
    return {"messages": [AIMessage(turn.answer or "")]}


with Memory("agent_memory") as memory:
    model = Agent(memory).model  # or any LangChain chat model
    graph = StateGraph(MessagesState, Caller).add_node(chat).add_edge(START, "chat").compile()

    for session, text in [("monday", "I live in Leeds."), ("friday", "Where do I live?")]:
        state = graph.invoke({"messages": [HumanMessage(text)]}, context={"user_id": "ada", "session": session})
        print(f"{session}: {text} -> {state['messages'][-1].text}")
