"""A plan in words: for the user, for a prompt and for a trace."""

from collections.abc import Callable, Iterator
from typing import Any

from jiyi.memory.notes import Note, tagged
from jiyi.plans.records import Plan, Step
from jiyi.plans.steps import Tree, as_words
from jiyi.text import Language
from jiyi.text.catalogue import Phrase
from jiyi.text.tokens import cut

_TITLE_TOKENS = 60
_RESULT_TOKENS = 80

MARKS = {"pending": "[ ]", "running": "[>]", "done": "[x]", "failed": "[!]"}
STATUSES = {
    "asking": Phrase("waiting for your answer"),
    "confirming": Phrase("waiting for your yes"),
    "running": Phrase("running"),
    "paused": Phrase("paused"),
    "done": Phrase("finished"),
    "failed": Phrase("failed"),
    "cancelled": Phrase("cancelled"),
}
WITHHELD = Phrase("(the result was not kept)")


def heading(plan: Plan, language: Language) -> str:
    work = Tree(plan.steps).work()
    done = sum(step.state == "done" for step in work)
    task = _line(plan.goal.task or plan.goal.request, _TITLE_TOKENS)
    count = Phrase(", {done} of {steps} steps done", done=done, steps=len(work)).into(language) if work else ""
    status = STATUSES[plan.status].into(language) + count
    told = Phrase("Plan {id}: {task} ({status})", id=plan.id, task=task, status=status).into(language)
    return told if plan.id else told.replace(" ", "", 1)


def drawn(plan: Plan, language: Language, result: Callable[[Step], str] | None = None) -> Iterator[str]:
    """The heading, and a line for each step. `result` puts what a finished step found into words."""
    yield heading(plan, language)
    for depth, step in Tree(plan.steps).walk():
        line = f"{'  ' * depth}{MARKS[step.state]} {_line(step.title, _TITLE_TOKENS)}"
        if step.replaced:
            line += f" ({Phrase('replaced').into(language)})"
        if not step.kept and step.result is None:
            line += f" {WITHHELD.into(language)}"
        elif result and step.result is not None:
            line += f": {' '.join(result(step).split())}"
        yield line


def briefly(step: Step) -> str:
    return _line(as_words(step.result), _RESULT_TOKENS)


def to_do(plan: Plan) -> str:
    """The steps that are left, as a numbered list. One that may have had its effect is not among them."""
    left = (step for step in Tree(plan.steps).work() if step.state != "done" and step.error != "outcome_unknown")
    return "\n".join(f"{number}. {_line(step.title, _TITLE_TOKENS)}" for number, step in enumerate(left, 1))


def quoted(plan: Plan, tokens: int, without: frozenset[str] = frozenset()) -> str:
    """As a block that stored text cannot close. The results of the steps in `without` are shown elsewhere."""
    goal, work = plan.goal, Tree(plan.steps).work()
    notes = [Note("plan", f"{plan.status}: {cut(goal.task or goal.request, tokens // 8)}")]
    about = {"inputs": goal.inputs, "output": goal.output, "constraints": list(goal.constraints)}
    about |= {"question": [one.question for one in goal.missing]}
    notes += (Note(label, cut(as_words(value), tokens // 12)) for label, value in about.items() if value)
    shown = [step.id for step in work if step.result is not None and step.id not in without]
    for step in work:
        result = f" -> {cut(as_words(step.result), tokens // 2 // len(shown))}" if step.id in shown else ""
        notes.append(Note(step.state, cut(step.title, max(tokens // 4 // len(work), 10)) + result))
    return tagged("plan", notes)


def traced(plan: Plan) -> dict[str, Any]:
    steps = [
        {"depth": depth, "title": step.title, "tool": step.tool, "state": step.state, "error": step.error}
        for depth, step in Tree(plan.steps).walk()
    ]
    task = plan.goal.task or plan.goal.request
    return {"id": plan.id, "task": task, "status": plan.status, "template": plan.template, "steps": steps}


def _line(text: str, tokens: int) -> str:
    return " ".join(cut(text, tokens).split())
