"""Memory around OpenAI's own client, with no LangChain. It needs OPENAI_API_KEY or MODEL_BASE_URL."""

import sys

from openai import OpenAI

from jiyi import Memory

with Memory("agent_memory") as memory:
    settings = memory.settings
    if settings.offline:
        sys.exit("This example needs a model. Set OPENAI_API_KEY or MODEL_BASE_URL.")
    client = OpenAI(api_key=settings.api_key or "none", base_url=settings.base_url)

    for session, text in [("monday", "I'm allergic to peanuts."), ("friday", "Suggest a snack.")]:
        with memory.user("ada").turn(text, session) as turn:
            if turn.answer is None:  # Else memory has answered, as it does a request to forget.
                messages = turn.messages(system="Be brief.")
                turn.finish(client.chat.completions.create(model=settings.model_name, messages=messages))
        print(f"{session}: {text} -> {turn.answer}")
