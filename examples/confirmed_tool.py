"""A tool that runs only after the user's yes. This one needs a model: set OPENAI_API_KEY or MODEL_BASE_URL."""

import sys
from pathlib import Path

from langchain_core.tools import StructuredTool

from jiyi import Agent, Memory

SHOPPING = Path("shopping.txt")


def add_to_shopping_list(item: str) -> str:
    """Put one item on the user's shopping list."""
    with SHOPPING.open("a", encoding="utf-8") as file:
        print(item, file=file)
    return f"Added {item}."


with Memory("agent_memory") as memory:
    if memory.settings.offline:
        sys.exit("This example needs a model. Set OPENAI_API_KEY or MODEL_BASE_URL.")
    agent = Agent(memory, tools=[StructuredTool.from_function(add_to_shopping_list, metadata={"confirm": True})])

    reply = agent.ask("Put oat milk on my shopping list.", user="ada")
    print(reply.text)
    if reply.pending:  # It is stored, so the yes could as well come after a restart.
        print(agent.confirm(input("Run it? [y/N] ").strip().lower() == "y", user="ada").text)
