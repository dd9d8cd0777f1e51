"""Give your own LangChain agent a memory. It needs no key: with none set, the offline model answers."""

from langchain.agents import create_agent

from jiyi import Agent, Memory, MemoryMiddleware

with Memory("agent_memory") as memory:
    model = Agent(memory).model  # or any LangChain chat model
    agent = create_agent(model, [], middleware=[MemoryMiddleware(memory)])

    for thread, text in [("monday", "I'm allergic to peanuts."), ("friday", "What am I allergic to?")]:
        state = agent.invoke(
            {"messages": [{"role": "user", "content": text}]},
            {"configurable": {"user_id": "ada", "thread_id": thread}},
        )
        print(f"{thread}: {text} -> {state['messages'][-1].text}")
