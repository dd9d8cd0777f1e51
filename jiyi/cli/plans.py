"""`jiyi plans`: the jobs of several steps that the agent has taken on."""

from typing import Annotated

import typer

from jiyi.cli import options, terminal
from jiyi.cli.opening import ended_by_ctrl_c, is_new, open_agent, open_existing, open_memory
from jiyi.errors import InputError
from jiyi.text.catalogue import Phrase

group = typer.Typer(rich_markup_mode=None, help="List, show, resume and cancel plans.")

PlanId = Annotated[str, typer.Argument(metavar="PLAN", help="Its id, such as p3.")]
Last = Annotated[int, typer.Option("--last", "-n", min=1, metavar="N", help="How many plans to list.")]


@group.callback(invoke_without_command=True)
def _without_command(
    context: typer.Context,
    user: options.User = options.DEFAULT,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    if context.invoked_subcommand is None:
        list_(user, store=store, as_json=as_json)
    elif (user, store, as_json) != (options.DEFAULT, None, False):
        raise InputError(Phrase("Put the options after `{command}`.", command=context.invoked_subcommand))


@group.command("list")
def list_(
    user: options.User = options.DEFAULT, last: Last = 20, store: options.Store = None, as_json: options.Json = False
) -> None:
    """List the user's plans, the most recently changed first."""
    from jiyi.memory.user import handle_of
    from jiyi.plans import list_plans
    from jiyi.plans.telling import heading

    with open_memory(store) as memory:
        own = memory.user(user)
        found = [] if is_new(memory) else list_plans(own, last)
    if as_json:
        terminal.say_json([plan.as_json() for plan in found])
        return
    zone = handle_of(own).now().tzinfo
    for plan in found:
        terminal.say(f"{plan.updated_at.astimezone(zone):%Y-%m-%d %H:%M}  {heading(plan, plan.language)}")
    if not found:
        terminal.note(Phrase("There are no plans."))


@group.command()
def show(
    plan: PlanId, user: options.User = options.DEFAULT, store: options.Store = None, as_json: options.Json = False
) -> None:
    """Show a plan's steps and their results."""
    _show(plan, user, store, as_json, cancelling=False)


@group.command()
def cancel(
    plan: PlanId, user: options.User = options.DEFAULT, store: options.Store = None, as_json: options.Json = False
) -> None:
    """Cancel a plan. No further step of it starts, in any process."""
    _show(plan, user, store, as_json, cancelling=True)


@group.command()
def resume(
    plan: PlanId,
    user: options.User = options.DEFAULT,
    store: options.Store = None,
    tools: options.Modules = None,
    mcp: options.McpFile = None,
) -> None:
    """Go on with a plan, in the session that it was made in."""
    from jiyi.cli.chat import show_answer
    from jiyi.plans import get_plan

    with open_existing(store) as memory, ended_by_ctrl_c():
        found = get_plan(memory.user(user), plan)
        with open_agent(memory, tools, mcp) as agent:
            request = Phrase("Continue plan {id}", id=found.id).into(found.language)
            reply = show_answer(agent.stream(request, user, found.session))
    if reply.plan and reply.plan.status in ("asking", "confirming"):
        advice = Phrase(
            "Answer it in that session: jiyi chat --user {user} --session {session}", user=user, session=found.session
        )
        terminal.note(advice.into(found.language))


def _show(id: str, user: str, store: str | None, as_json: bool, *, cancelling: bool) -> None:
    from jiyi.plans import cancel_plan, get_plan
    from jiyi.plans.telling import briefly, drawn

    with open_existing(store) as memory:
        plan = (cancel_plan if cancelling else get_plan)(memory.user(user), id)
    if as_json:
        terminal.say_json(plan.as_json())
    else:
        terminal.say("\n".join([*drawn(plan, plan.language, briefly), *(one.question for one in plan.goal.missing)]))
