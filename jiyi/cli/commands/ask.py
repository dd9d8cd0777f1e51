"""`jiyi ask`: one turn, for scripts."""

from typing import Annotated

import typer

from jiyi.cli import options, terminal
from jiyi.cli.agents import McpFile, Modules, open_agent
from jiyi.cli.opening import ended_by_ctrl_c, open_memory


def ask(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What to say, or - to read it from stdin.")],
    user: options.User = options.DEFAULT,
    session: options.Session = options.DEFAULT,
    store: options.Store = None,
    as_json: options.Json = False,
    tools: Modules = None,
    mcp: McpFile = None,
) -> None:
    """Say one thing and print the answer."""
    from jiyi.cli.reading import message_from
    from jiyi.memory.checks import checked_text

    message = checked_text(message_from(text))
    with open_memory(store) as memory, ended_by_ctrl_c(), open_agent(memory, tools, mcp) as agent:
        reply = agent.ask(message, user, session)
        for warning in reply.warnings:
            terminal.note(warning)
        if as_json:
            terminal.say_json(reply)
        else:
            terminal.say(reply.text)


def register(app: typer.Typer) -> None:
    app.command()(ask)
