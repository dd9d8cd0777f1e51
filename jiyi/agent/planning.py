"""What all of an agent's turns share of planning."""

import re
from typing import Literal, get_args

from jiyi.agent.plan_inputs import said_in
from jiyi.agent.toolbox import Toolbox
from jiyi.errors import InputError
from jiyi.memory.summary import Writer
from jiyi.plans.templates import Template, usable_templates
from jiyi.settings import Settings
from jiyi.tools.guard import Guard, hidden_arguments

Planning = Literal["auto", "always", "never"]


def checked_planning(planning: Planning | None, default: Planning) -> Planning:
    if planning is not None and planning not in get_args(Planning):
        raise InputError(f"planning must be 'auto', 'always' or 'never', not {planning!r:.40}.")
    return planning or default


class PlanKit:
    def __init__(self, box: Toolbox, settings: Settings, writer: Writer | None, model_name: str) -> None:
        self.box, self.writer, self.model_name = box, writer, model_name
        # Steps run outside the graph, which alone can give a tool its runtime or state.
        tools = [tool for tool in box.given.values() if hidden_arguments(tool) <= {"tool_call_id"}]
        self.guard = Guard(tools, settings.tool_timeout)
        self.templates = {one.name: one for one in usable_templates(settings.templates, self.guard, bool(writer))}
        self.verbs = frozenset(
            found[0].lower() for name in self.guard.tools if (found := re.match("[A-Za-z]+(?=_)", name))
        )

    def template_for(self, text: str) -> Template | None:
        def matches(template: Template) -> bool:
            shaped = [one for one in template.inputs.values() if one.pattern or one.kind in ("sums", "currency")]
            return template.matches(text, lambda clause: any(said_in(wanted, clause) for wanted in shaped))

        return next(filter(matches, self.templates.values()), None)
