"""A plan's parts as they may be stored."""

import json
from dataclasses import replace

from jiyi.memory.secrets import Masker
from jiyi.memory.tasks.records import Goal, Missing, Step

LONGEST_RESULT = 50_000
"""Characters of JSON."""
_PREVIEW = 500


def masked_goal(goal: Goal, masker: Masker) -> Goal:
    def missing(one: Missing) -> Missing:
        (default,) = masker.within({one.name: one.default}).values()  # Only its name says what it is.
        return Missing(masker.text(one.name), masker.text(one.question), default)

    return Goal(
        inputs=masker.within(goal.inputs),
        assumed=masker.within(goal.assumed),
        missing=tuple(map(missing, goal.missing)),
        answers=tuple((masker.text(asked), masker.text(said, asked)) for asked, said in goal.answers),
        request=masker.text(goal.request),
        task=masker.text(goal.task),
        output=masker.text(goal.output),
        constraints=tuple(map(masker.text, goal.constraints)),
    )


def masked_step(step: Step, masker: Masker) -> Step:
    args, result = masker.within(step.args), masker.within(step.result)
    step = replace(step, args=args, result=result, title=masker.text(step.title))
    written = json.dumps(result, ensure_ascii=False)
    return step if len(written) <= LONGEST_RESULT else replace(step, result=written[:_PREVIEW], kept=False)
