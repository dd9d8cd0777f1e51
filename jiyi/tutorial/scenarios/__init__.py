"""Conversations with their expected results: running them on a scratch store, and reporting the outcome."""

import io
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from jiyi.agent.models import configured_model, name_of
from jiyi.errors import JiyiError
from jiyi.memory.secrets import Masker
from jiyi.printing import encodable, explain_escapes, localized, plain, say
from jiyi.settings import Settings
from jiyi.text.catalogue import Phrase, system_reason
from jiyi.tutorial.scenarios.format import Scenario, Step
from jiyi.tutorial.scenarios.player import Result, play, unanswered

_NOT_PLAYED = Phrase("Not played, because an earlier step ended in an error.")


def run_scenarios(scenarios: Sequence[Scenario], settings: Settings) -> list[dict[str, Any]]:
    """The report. The scenarios share one store, so a later one can check what an earlier one left."""
    model, report = name_of(configured_model(settings)), []
    with TemporaryDirectory(prefix="jiyi-verify-", ignore_cleanup_errors=True) as folder:
        for scenario in scenarios:
            steps = _run(scenario.addressed_steps(), folder, settings)
            status = "PASS" if all(step["status"] == "PASS" for step in steps) else "FAIL"
            report.append({"name": scenario.name, "model": model, "status": status, "steps": steps})
    return [Masker(bool(settings.mask_secrets)).within(case) for case in report]


def _run(steps: list[Step], folder: str, settings: Settings) -> list[Result]:
    results: list[Result] = []
    starts = [at for at, step in enumerate(steps) if at == 0 or step.restart]
    for start, end in pairwise([*starts, len(steps)]):
        results += (_play_in_new_process if steps[start].restart else play)(steps[start:end], folder, settings)
        if results[-1]["error"]:
            break
    return results + [unanswered(step, _NOT_PLAYED) for step in steps[len(results) :]]


def _play_in_new_process(steps: Sequence[Step], folder: str, settings: Settings) -> list[Result]:
    # The settings hold the key, so they go by a pipe and not on the command line.
    job = {
        "steps": [step.model_dump() for step in steps],
        "folder": folder,
        "settings": settings.model_dump(mode="json"),
    }
    command = [sys.executable, "-P", "-m", "jiyi.tutorial.scenarios.restarted"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    try:
        done = subprocess.run(command, input=json.dumps(job).encode(), capture_output=True, env=environment)
    except OSError as error:
        return [
            unanswered(steps[0], Phrase("The new process could not be started: {reason}.", reason=system_reason(error)))
        ]
    if done.returncode or not done.stdout:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return [
            unanswered(
                steps[0],
                Phrase(
                    "The new process ended with status {returncode}: {last_words}",
                    returncode=done.returncode,
                    last_words=last_words,
                ),
            )
        ]
    return list(json.loads(done.stdout.splitlines()[-1]))


# The outcome of the scenarios, as a file and as a table.

_CELL = 200


def publish(report: list[dict[str, Any]], path: Path) -> None:
    """Neither a closed pipe nor a folder that cannot be written costs both."""
    text = json.dumps(report, ensure_ascii=False, indent=2) + "\n"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise JiyiError(
            Phrase("The report cannot be written to {path}: {reason}.", path=path, reason=system_reason(error))
        ) from error
    finally:
        explain_escapes(text)
        _show(report)
    say(Phrase("Report: {path}", path=path))


def _show(report: list[dict[str, Any]]) -> None:
    table = Table(box=box.ASCII2)
    for title in (Phrase("Scenario"), Phrase("Input"), Phrase("Output")):
        table.add_column(localized(title), overflow="fold")
    table.add_column(localized(Phrase("Status")), no_wrap=True, min_width=6)
    failures: dict[str, list[str]] = {}
    for case in report:
        for number, step in enumerate(case["steps"], 1):
            cells = (case["name"] if number == 1 else "", step["input"], step["output"], step["status"])
            table.add_row(*map(_cell, cells), end_section=number == len(case["steps"]))
            for failure in step["failures"]:
                place = Phrase("{name}, step {number}", name=case["name"], number=number)
                failures.setdefault(failure, []).append(place)
    drawn = io.StringIO()
    width = max(shutil.get_terminal_size((120, 24)).columns - 1, 40)
    Console(file=drawn, width=width, color_system=None, force_jupyter=False, legacy_windows=False).print(table)
    say(drawn.getvalue().rstrip())
    for failure, (first, *others) in failures.items():
        more = Phrase(" and {count} more", count=len(others)) if others else ""
        say(Phrase("FAIL {place}{more}: {failure}", place=first, more=more, failure=failure))
    passed = sum(case["status"] == "PASS" for case in report)
    total, model = len(report), report[0]["model"]
    say(Phrase("{passed} of {total} scenarios passed. Model: {model}", passed=passed, total=total, model=model))


def _cell(text: str) -> Text:
    return Text(encodable(plain(text if len(text) <= _CELL else text[:_CELL] + "...")))
