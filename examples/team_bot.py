"""A bot for a team: everyone can draw on the handbook, and what each person tells it stays their own."""

from jiyi import Agent, Memory

HANDBOOK = """\
# Leave
Annual leave is 28 days. Book it two weeks ahead.

# Expenses
The limit for a hotel is 140 pounds a night.
"""

with Memory("agent_memory") as memory:
    team, bot = memory.space("team"), Agent(memory)
    team.add_document(HANDBOOK, name="handbook.md")
    team.add([{"role": "user", "name": "Bo", "content": "The release is on Friday."}], session="stand-up")

    for user, text in [
        ("ada", "I live in Leeds."),
        ("ada", "What is the limit for a hotel?"),
        ("ming", "When is the release?"),
        ("ming", "Where do I live?"),
    ]:
        reply = bot.ask(text, user=user, spaces=["team"], metadata={"channel": "general"})
        print(f"{user}: {text}\nbot: {reply.text}")
        print("  sources:", [f"{hit.space}/{hit.session}" for hit in reply.recalled if hit.space])
